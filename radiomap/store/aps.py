"""Access points: listing, excluding and merging them."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import Any

import sqlalchemy as sa

from radiomap.addresses import ap_key
from radiomap.errors import NotFoundError, RadioMapError
from radiomap.records import ApInfo, Change
from radiomap.store import changes
from radiomap.store import schema as db

_NAMES_SHOWN = 3


def listing(connection: sa.Connection, ssid: str | None) -> list[ApInfo]:
    """The most heard first. APs that only retracted scans heard are left out."""
    rows = _rows(connection)
    names = {row.id: row.name for row in rows}
    return [
        ApInfo(row.name, row.ssid, row.band_ghz, row.readings, row.is_excluded, names.get(row.merged_into_id))
        for row in rows
        if row.readings and (ssid is None or _matches(row.ssid, ssid))
    ]


def set_excluded(connection: sa.Connection, names: Sequence[str], ssid: str | None, excluded: bool) -> Change:
    if not names and ssid is None:
        raise RadioMapError("Name some APs by address, or by network with --ssid PATTERN.")
    rows = _rows(connection)
    chosen = [row for name in names for row in _found(rows, "name", ap_key(name))]
    chosen += [] if ssid is None else _found(rows, "ssid", ssid)
    edits = {row.id: {"is_excluded": excluded} for row in chosen}
    listed = list(dict.fromkeys(row.name for row in chosen))
    more = f" and {len(listed) - _NAMES_SHOWN:,} more" * (len(listed) > _NAMES_SHOWN)
    description = f"{'exclude' if excluded else 'include'} {', '.join(listed[:_NAMES_SHOWN])}{more}"
    return changes.apply(connection, description, db.aps, edits)


def merge(connection: sa.Connection, old: str, new: str) -> Change:
    """Merges stay one level deep: whatever stood for `old` now stands for what `new` does."""
    rows = _rows(connection)
    by_name = {row.name: row for row in rows}
    for name in (old, new):
        if ap_key(name) not in by_name:
            raise NotFoundError(
                f"There is no AP {name}. Ingest a scan that heard it, or see `radiomap aps list`."
            )
    source, target = by_name[ap_key(old)], by_name[ap_key(new)]
    if source.is_excluded or target.is_excluded:
        raise RadioMapError("An excluded AP cannot be merged. Bring it back with `radiomap aps include`.")
    old_id, new_id = (row.merged_into_id or row.id for row in (source, target))
    edits = {
        row.id: {"merged_into_id": new_id}
        for row in rows
        if old_id != new_id and old_id in (row.id, row.merged_into_id)
    }
    return changes.apply(connection, f"merge {source.name} into {target.name}", db.aps, edits)


def _rows(connection: sa.Connection) -> list[Any]:
    # Sorted here, since the back ends collate text differently.
    return sorted(connection.execute(sa.select(db.aps)), key=lambda row: (-row.readings, row.name))


def _matches(text: str | None, pattern: str) -> bool:
    # Brackets are common in networks' names, so only * and ? are special.
    return text is not None and fnmatchcase(text.casefold(), pattern.casefold().replace("[", "[[]"))


def _found(rows: Sequence[Any], column: str, pattern: str) -> list[Any]:
    found = [row for row in rows if column == "name" and row.name == pattern]
    found = found or [row for row in rows if _matches(getattr(row, column), pattern)]
    if not found:
        raise NotFoundError(f"No AP's {column} matches {pattern}. See `radiomap aps list`.")
    return found
