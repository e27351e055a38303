import polars as pl
import pytest

from radiomap import LogError, NotFoundError, RadioMapError, ReadOptions


def timed(office, xy, start=0, **columns):
    return office(
        [xy], each=4, seed=start, timestamp=range(1_700_000_001 + start, 1_700_000_005 + start), **columns
    )


def test_retracting_gives_the_content_from_before_and_restoring_that_from_after(site, office):
    site.ingest(timed(office, (1, 1)))
    before = site.snapshots.create(), site.aps.list()
    site.ingest(timed(office, (40, 4), 10))
    after = site.snapshots.create(), site.aps.list()
    site.imports.retract(2)
    assert (site.snapshots.current(), site.aps.list()) == before
    assert [each.retracted for each in site.imports.list()] == [False, True]
    site.imports.restore(2)
    assert (site.snapshots.current(), site.aps.list()) == after


def test_a_scan_stays_while_another_import_holds_it_and_the_user_is_told(site, office):
    site.ingest(timed(office, (1, 1)))
    site.ingest(pl.concat([timed(office, (1, 1)), timed(office, (5, 1), 10)]))
    assert "4 of its scans stay, as part of import 2" in site.imports.retract(1).description
    assert site.info().scans == 8
    site.imports.retract(2)
    assert (site.info().scans, site.points.list(), site.aps.list()) == (0, [], [])


def test_retracting_a_relabelling_brings_the_old_label_back(site, office):
    site.ingest(timed(office, (1, 1)))
    site.ingest(timed(office, (1, 1)), ReadOptions(at=(7, 2)))
    assert [point.x for point in site.points.list()] == [7]
    site.imports.retract(2)
    assert [point.x for point in site.points.list()] == [1]


def test_restoring_does_not_mix_metres_with_degrees(site, office):
    site.ingest(timed(office, (1, 1)))
    site.imports.retract(1)
    site.ingest(timed(office, (2.1234, 41.1234), 10), ReadOptions(degrees=True))
    for bring_back in (lambda: site.imports.restore(1), site.history.undo):
        with pytest.raises(LogError, match="cannot be aligned"):
            bring_back()
    assert site.imports.list()[0].retracted
    assert [change.undone for change in site.history.list()] == [None]


def test_mistakes_are_refused(site, office):
    site.ingest(timed(office, (1, 1)))
    for number in (0, 2, 10**30):
        with pytest.raises(NotFoundError):
            site.imports.retract(number)
    with pytest.raises(RadioMapError, match="change nothing"):
        site.imports.restore(1)
