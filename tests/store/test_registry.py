import pytest

from radiomap import NotFoundError, RadioMap, RadioMapError


def test_models_are_versioned_with_their_lineage(site, survey, quick_recipe):
    site.ingest(survey)
    (first,) = site.train(recipe=quick_recipe, seed=7)
    assert (first.name, first.method, first.seed, first.recipe["hidden"]) == (
        "m1",
        "sisae-rnn",
        7,
        [32, 32, 48],
    )
    assert first.snapshot_hash == site.snapshots.show("v1").content_hash
    assert first.validation["mean_m"] > 0
    assert "simulated" in first.notes[0]

    site.train(method="wknn")
    assert [(model.name, model.active) for model in site.models.list()] == [("m1", False), ("m2", True)]
    with pytest.raises(RadioMapError, match="active"):
        site.models.delete("m2")
    site.models.use("m1")
    assert (
        site.locate(survey[:3]) == site.locate(survey[:3], model="m1") != site.locate(survey[:3], model="m2")
    )
    site.models.delete("m2")
    with pytest.raises(NotFoundError):
        site.locate(survey[:3], model="m2")
    assert site.train(method="knn")[0].name == "m3"


def test_interrupted_training_leaves_no_model(db, survey, quick_recipe):
    def interrupt(stage, done, total):
        if stage == "Final fit: RNN":
            raise KeyboardInterrupt

    with RadioMap(db, progress=interrupt) as site:
        site.ingest(survey)
        with pytest.raises(KeyboardInterrupt):
            site.train(recipe=quick_recipe)
        assert site.models.list() == []
