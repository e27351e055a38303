from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from radiomap import RadioMap, RadioMapError, training
from radiomap.models.recipes import METHODS, PAPER, Stage
from radiomap.recipe_files import load_recipe


@pytest.fixture
def site(tmp_path):
    with RadioMap(tmp_path / "site.db") as site:
        yield site


def mean_error(fixes, truth):
    return np.linalg.norm(
        [(fix.x, fix.y) for fix in fixes] - truth.select("x", "y").to_numpy(), axis=1
    ).mean()


def test_every_method_trains_and_locates(site, survey, walk, quick_recipe):
    site.ingest(survey)
    for trained in training.train(
        site.snapshots.load(), training.plan(METHODS, quick_recipe), validate=False
    ):
        # Answering with the middle of the office would be 9.6 m out.
        assert mean_error(trained.model.locate(walk), walk) < 3.5, trained.lineage["method"]


def test_the_better_of_the_two_default_methods_becomes_active(site, survey, quick_recipe, monkeypatch):
    monkeypatch.setattr(training, "DEFAULT", load_recipe(quick_recipe))
    site.ingest(survey)
    best, other = site.train(recipe=quick_recipe)
    assert {best.method, other.method} == {"sisae-rnn", "posterior"}
    assert (best.active, other.active) == (True, False)
    assert best.validation["mean_m"] <= other.validation["mean_m"]
    assert best.validation["wknn_mean_m"] == other.validation["wknn_mean_m"]


@pytest.mark.parametrize("method", ["sisae-rnn", "posterior"])
def test_a_seed_repeats_a_run(site, walk, quick_recipe, method):
    site.ingest(walk)
    runs = [site.train(method=method, recipe=quick_recipe, seed=seed)[0] for seed in (1, 1, 2)]
    assert runs[0].weights_hash == runs[1].weights_hash != runs[2].weights_hash
    assert not any("simulated" in note for note in runs[0].notes)


@pytest.mark.parametrize("method", ["sisae-rnn", "posterior"])
def test_floors_and_far_off_coordinates(site, survey, quick_recipe, method):
    upstairs = survey.rename(lambda name: name.replace("02:", "06:", 1) if ":" in name else name)
    floors = pl.concat([survey.with_columns(floor=-1), upstairs.with_columns(floor=3)], how="diagonal")
    floors = floors.with_columns(pl.col("x") + 650_000, pl.col("y") + 5_400_000)
    site.ingest(floors)
    site.train(method=method, recipe=quick_recipe)
    fixes = site.locate(floors[::9])
    assert [fix.floor for fix in fixes] == floors["floor"][::9].to_list()
    assert mean_error(fixes, floors[::9]) < 4


@pytest.mark.parametrize("method", ["sisae-rnn", "posterior", "wknn"])
@pytest.mark.parametrize("has_coordinates", [False, True])
def test_rooms(site, office, quick_recipe, method, has_coordinates):
    def rooms(seed):
        points = [(x + step, 6) for x in (3, 12, 37) for step in range(3)]
        return office(points, 6, seed, place=np.repeat(["hall", "=kitchen", "attic"], 18))

    site.ingest(rooms(0) if has_coordinates else rooms(0).drop("x", "y"))
    site.train(method=method, recipe=quick_recipe)
    fixes = site.locate(rooms(1))
    assert [fix.place for fix in fixes] == rooms(1)["place"].to_list()
    assert all(0.5 < fix.place_probability <= 1 and (fix.x is not None) == has_coordinates for fix in fixes)


@pytest.mark.parametrize("method", ["sisae-rnn", "posterior"])
@pytest.mark.parametrize("points", [[(5, 5), (35, 5)], [(5, 5), (15, 5), (25, 5), (35, 5)]])
def test_a_survey_of_a_few_points(site, office, quick_recipe, method, points):
    site.ingest(office(points, 10))
    site.train(method=method, recipe=quick_recipe)
    test = office(points, 5, seed=1)
    assert mean_error(site.locate(test), test) < 3


def test_one_position_is_no_survey(site, office):
    site.ingest(office([(5, 5)], 10))
    with pytest.raises(RadioMapError, match="two or more positions"):
        site.train()


def test_rooms_of_one_name_on_two_floors_stay_apart(site, office):
    rooms = office([(3, 6), (37, 6)], 10, place="kitchen", floor=[1] * 10 + [2] * 10).drop("x", "y")
    site.ingest(rooms)
    site.train(method="wknn")
    assert [(fix.place, fix.floor) for fix in site.locate(rooms[::10])] == [("kitchen", 1), ("kitchen", 2)]


def test_unlabelled_scans_are_left_out(site, survey, walk):
    site.ingest(survey)
    site.train(method="wknn")
    site.ingest(walk.drop("x", "y").with_columns(**{"00:00:00:00:00:01": pl.lit(-30)}))
    assert site.train(method="wknn")[0].weights_hash == site.models.show("m1").weights_hash


def test_training_without_labels_says_what_to_do(site, survey):
    site.ingest(survey.drop("x", "y"))
    with pytest.raises(RadioMapError, match="--at"):
        site.train()


def test_the_paper_recipe_trains_stores_and_locates(site, survey, walk):
    site.ingest(survey)
    brief = {name: replace(getattr(PAPER, name), epochs=2) for name in ("pretrain", "rnn")}
    site.train(recipe=replace(PAPER, **brief, finetune=replace(PAPER.finetune, epochs=30)))
    assert mean_error(site.models.load().locate(walk), walk) < 5


def test_a_run_that_diverges_stores_no_model(site, survey):
    site.ingest(survey)
    with pytest.raises(RadioMapError, match="diverged"):
        site.train(method="mlp", recipe=replace(PAPER, finetune=Stage(rate=1e30, batch=128, steps=8)))
    assert site.models.list() == []


def test_a_recipe_file_changes_its_base(tmp_path):
    (path := tmp_path / "mine.toml").write_text('base = "paper"\ndropout = 0\npretrain.steps = 9\n')
    assert load_recipe(path) == replace(
        PAPER, name="mine.toml", dropout=0, pretrain=Stage(0.001, 128, steps=9)
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("dropuot = 0.1", "no setting dropuot"),
        ("hidden = [10]", "one value for each layer"),
        ("finetune.rate = 'fast'", "rate cannot be"),
        ("rnn.batch = 0", "at least 1"),
        ("base = 'mine'", "default or paper"),
        ("hidden = [", "mine.toml"),
    ],
)
def test_a_bad_recipe_names_its_fault(tmp_path, text, cause):
    (path := tmp_path / "mine.toml").write_text(text)
    with pytest.raises(RadioMapError, match=cause):
        load_recipe(path)
