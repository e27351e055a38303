import polars as pl
import pytest

from radiomap import NotFoundError, RadioMap
from radiomap.store import schema

TINY = pl.DataFrame(
    {
        "x": [0, 1, None],
        "y": [0, 0, None],
        "AP2": [-50, -70, -20],
        "AP1": [-61.5, None, None],
        "AP3": [None, None, -80],
    }
)


def test_aps_are_ordered_and_bounded_by_the_labelled_scans(site):
    site.ingest(TINY)
    aps = site.snapshots.load(site.snapshots.create().name).aps
    assert aps.drop("ssid").rows() == [("AP1", -110, -61.5), ("AP2", -70, -50), ("AP3", -110, -80)]


def test_the_hash_is_the_same_on_every_back_end_and_in_every_release(site):
    site.ingest(TINY)
    assert (
        site.snapshots.create().content_hash
        == "947c94ee4cdae71968102d36520be80a1e7947534a23049d4d7d3b5abc973328"
    )


def test_the_hash_follows_the_data_and_not_its_order(tmp_path, survey, walk):
    def content_hash(name, *logs):
        with RadioMap(tmp_path / name) as site:
            for log in logs:
                site.ingest(log)
            return site.snapshots.create().content_hash

    original = content_hash("a", survey, walk)
    assert content_hash("b", walk, survey.reverse()) == original
    assert content_hash("c", survey.with_columns(pl.col("x") + 0.001), walk) != original


def test_later_ingests_leave_a_snapshot_as_it_was(site, survey, walk):
    site.ingest(survey)
    first = site.snapshots.create()
    before = site.snapshots.load("v1")
    site.ingest(walk.with_columns(**{"00:00:00:00:00:01": pl.lit(-30)}))
    second = site.snapshots.create()
    after = site.snapshots.load("v1")
    assert (first.name, second.name, second.aps) == ("v1", "v2", first.aps + 1)
    assert all(getattr(after, part).equals(getattr(before, part)) for part in ("table", "readings", "aps"))
    assert site.snapshots.verify("v1")


def test_current_reuses_a_snapshot_of_the_same_data(site, survey, walk):
    site.ingest(survey)
    assert [site.snapshots.current().name for _ in range(2)] == ["v1", "v1"]
    site.ingest(walk)
    assert site.snapshots.current().name == "v2"


def test_verify_notices_a_changed_reading(site):
    site.ingest(TINY)
    site.snapshots.create()
    with site.database.write() as connection:
        connection.execute(
            schema.readings.update().where(schema.readings.c.rss_dbm == -70).values(rss_dbm=-69)
        )
    assert not site.snapshots.verify("v1")


@pytest.mark.parametrize("name", ["v2", "m1", "1; DROP TABLE scans", "v99999999999999999999"])
def test_an_unknown_snapshot_is_named(site, name):
    site.ingest(TINY)
    site.snapshots.create()
    with pytest.raises(NotFoundError, match="no snapshot"):
        site.snapshots.show(name)
