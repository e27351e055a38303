from dataclasses import replace

import numpy as np
import pytest

from radiomap import sample
from radiomap.models.cells import Cells
from radiomap.models.radio_map import fit_field
from radiomap.models.training.blend import USUAL_WEIGHTS, fit_weights
from radiomap.models.training.tables import likelihood_tables


def test_cells_cover_the_survey_and_little_else(arrays_of, office):
    survey = arrays_of(office([(x, 1) for x in [*range(8), *range(30, 38)]], each=2))
    cells = Cells.covering(survey, 2.0, 1000)
    assert np.abs(cells.xy[cells.nearest(survey.xy, survey.floor)] - survey.xy).max() <= cells.size_m / 2
    assert not ((cells.xy[:, 0] > 10) & (cells.xy[:, 0] < 27)).any()
    assert len(Cells.covering(survey, 2.0, 40)) <= 40


def test_the_map_recovers_the_levels_between_points(arrays_of, survey):
    arrays = arrays_of(survey)
    cells = Cells.covering(arrays, 2.0, 1000)
    field, truth = fit_field(arrays, cells), sample.OFFICE.mean_dbm(cells.xy)
    assert np.abs(field.level_dbm - truth)[truth > -85].mean() < 2.5
    assert field.chance[truth > -80].mean() > 0.9
    assert field.chance[truth < -100].mean() < 0.2


def test_a_stale_reading_counts_where_it_was_heard(arrays_of, walk):
    arrays = arrays_of(walk)
    scans, cells = arrays.fingerprints, Cells.covering(arrays, 1.0, 1000)
    stale = replace(arrays, fingerprints=replace(scans, age_s=np.where(scans.ap == 1, 8.0, 0)))
    peaks = [cells.xy[fit_field(each, cells).level_dbm[:, 1].argmax(), 0] for each in (arrays, stale)]
    assert peaks[0] - peaks[1] == pytest.approx(8 * 0.6, abs=0.7)


def test_bssids_of_one_radio_share_their_weight(arrays_of, survey):
    arrays = arrays_of(survey.with_columns(**{f"ff:00:00:00:00:0{twin}": survey[:, 1] for twin in range(3)}))
    weights = likelihood_tables(arrays, fit_field(arrays, Cells.covering(arrays, 2.0, 300)))["ap_weight"]
    assert weights[[1, 7, 8, 9]].tolist() == [0.5] * 4


def test_the_blend_believes_the_evidence_that_is_right():
    rng = np.random.default_rng(0)
    labels = np.eye(20, dtype=np.float32)[rng.integers(20, size=400)]
    evidence = rng.normal(0, 2, (len(USUAL_WEIGHTS), 400, 20)).astype(np.float32)
    evidence[2] += 4 * labels
    weights = fit_weights(evidence, labels, 400)
    assert weights[2] == pytest.approx(1, abs=0.2)
    assert np.delete(weights, 2).max() < 0.15
