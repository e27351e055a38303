import numpy as np

from radiomap.models import splits


def folds_of(survey):
    return splits.folds(splits.groups(survey), np.random.default_rng(0))


def test_every_scan_is_held_out_once_and_with_its_whole_point(arrays_of, survey):
    arrays = arrays_of(survey)
    folds = folds_of(arrays)
    assert (np.sum(folds, 0) == 1).all()
    for fold in folds:
        assert not {*map(tuple, arrays.xy[fold])} & {*map(tuple, arrays.xy[~fold])}


def test_walks_are_held_out_whole(arrays_of, office):
    arrays = arrays_of(*(office([(x, y) for x in range(9)], seed=y, trajectory=f"w{y}") for y in range(10)))
    assert all(not set(arrays.walk[fold]) & set(arrays.walk[~fold]) for fold in folds_of(arrays))


def test_passes_over_the_same_points_go_together(arrays_of, survey, office):
    arrays = arrays_of(survey, office([(x + 0.5, 3) for x in range(9)], each=6, trajectory="standing"))
    assert len(set(splits.groups(arrays)[arrays.walk >= 0])) == 1


def test_a_lone_walk_is_cut_into_stretches(arrays_of, walk):
    assert [np.ptp(np.flatnonzero(fold)) for fold in folds_of(arrays_of(walk))] == [11] * 5


def test_points_deep_in_a_held_out_stretch_are_not_judged(arrays_of, office):
    arrays = arrays_of(office([(x, 1) for x in range(40)]))
    fold = (arrays.xy[:, 0] >= 10) & (arrays.xy[:, 0] < 20)
    assert arrays.xy[splits.is_stranded(arrays, fold), 0].tolist() == list(range(12, 18))
