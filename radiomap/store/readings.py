"""The readings table, and the APs that it refers to."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import polars as pl
import sqlalchemy as sa

from radiomap.digests import row_digests, signed
from radiomap.store import schema as db
from radiomap.store.frames import ids_for, insert_frame

_SCANS_PER_QUERY = 8192
_RSS_OFFSET = 30_000


def add(connection: sa.Connection, readings: pl.DataFrame) -> None:
    """Store readings that have a `scan_id`."""
    frequency = pl.col("frequency_mhz").max()
    band = (
        pl.when(frequency < 3000).then(2.4).when(frequency < 5925).then(5.0).when(frequency < 7200).then(6.0)
    )
    aps = (
        readings.group_by("ap")
        .agg(pl.col("ssid").first(ignore_nulls=True).cast(pl.String), band_ghz=band, heard=pl.len())
        .with_columns(name=pl.col("ap").cast(pl.String))
        .sort("name")
    )
    new = aps.select("name", signed(row_digests([aps["name"]])), readings=0, is_excluded=False)
    aps = aps.with_columns(ap_id=ids_for(connection, db.aps, new))
    stored = db.aps.c
    update = sa.update(db.aps).where(stored.id == sa.bindparam("ap_id"))
    connection.execute(
        update.values(
            readings=stored.readings + sa.bindparam("heard"),
            ssid=sa.func.coalesce(stored.ssid, sa.bindparam("new_ssid")),
            band_ghz=sa.func.coalesce(stored.band_ghz, sa.bindparam("band")),
        ),
        aps.select("ap_id", "heard", new_ssid="ssid", band="band_ghz").to_dicts(),
    )
    rows = readings.join(aps.select("ap", "ap_id"), on="ap").select(
        "scan_id", "ap_id", pl.col("rss_dbm").cast(pl.Float64).round(2), "frequency_mhz", "age_ms"
    )
    insert_frame(connection, db.readings, rows.sort(pl.col("scan_id") * 2**31 + pl.col("ap_id")))


def recount(connection: sa.Connection, scan_ids: pl.Series, sign: int) -> None:
    """Keep each AP's count of readings true when scans become active (+1) or stop being so (-1)."""
    stored = db.aps.c
    update = sa.update(db.aps).where(stored.id == sa.bindparam("ap_id"))
    for readings in load(connection, scan_ids.sort()):
        counts = readings["ap_id"].value_counts().to_dicts()
        connection.execute(update.values(readings=stored.readings + sign * sa.bindparam("count")), counts)


def load(connection: sa.Connection, scan_ids: pl.Series) -> Iterator[pl.DataFrame]:
    """The readings of scans, a batch at a time. `scan_ids` ascend, and `scan` is the place among them."""
    ids = scan_ids.to_numpy()
    start = 0
    while start < len(ids):
        first = int(ids[start])
        end = int(np.searchsorted(ids, first + _SCANS_PER_QUERY))
        rows = np.full(_SCANS_PER_QUERY, -1, np.int32)
        rows[ids[start:end] - first] = np.arange(start, end)
        keys, extras = _integers(connection.execute(_packed(first, int(ids[end - 1]))).one())
        if len(keys):
            yield _unpacked(keys, extras, rows)
        start = end


def _packed(first: int, last: int) -> sa.Select[str, str]:
    """Each reading as two integers, and all of them as two strings: a third of the time of fetching rows."""
    readings = db.readings.c

    def whole(value: Any) -> sa.ColumnElement[int]:
        return sa.cast(value, sa.BigInteger)

    level = whole(readings.rss_dbm * 100 + _RSS_OFFSET + 0.25)  # right whether the cast rounds or truncates
    key = whole(readings.scan_id - first) * 2**47 + whole(readings.ap_id) * 2**16 + level
    age = sa.func.coalesce(whole(readings.age_ms) + 2**31, 0)
    extra = whole(sa.func.coalesce(readings.frequency_mhz, 0)) * 2**32 + age
    keys, extras = (sa.func.aggregate_strings(sa.cast(value, sa.Text), ",") for value in (key, extra))
    return sa.select(keys, extras).where(readings.scan_id.between(first, last))


def _integers(texts: Iterable[str | None]) -> list[Any]:
    return [np.fromstring(text or "", np.int64, sep=",") for text in texts]


def _unpacked(keys: Any, extras: Any, rows: Any) -> pl.DataFrame:
    order = np.argsort(keys, kind="stable")
    order = order[rows[keys[order] >> 47] >= 0]
    keys, extras = keys[order], extras[order]
    frequency, age = pl.col("extra") // 2**32, pl.col("extra") % 2**32
    return pl.DataFrame({"extra": extras}).select(
        scan=pl.Series(rows[keys >> 47], dtype=pl.UInt32),
        ap_id=pl.Series((keys >> 16) & (2**31 - 1), dtype=pl.Int32),
        rss_dbm=pl.Series(((keys & 0xFFFF) - _RSS_OFFSET) / 100, dtype=pl.Float32),
        frequency_mhz=pl.when(frequency != 0).then(frequency).cast(pl.Int32),
        age_ms=pl.when(age != 0).then(age - 2**31).cast(pl.Int32),
    )
