import json

import numpy as np
import onnx
import onnxruntime
import pytest

from radiomap import RadioMapError


@pytest.mark.parametrize("variant", ["default", "previous position as published", "no rnn"])
def test_onnxruntime_follows_a_walk_as_locate_does(trained, walk, quick_recipe, tmp_path, variant):
    name = "m1"
    if variant != "default":
        (recipe := tmp_path / "recipe.toml").write_text(
            f"online_previous = false\n{quick_recipe.read_text()}"
        )
        name = trained.train(method="sisae" if variant == "no rnn" else "sisae-rnn", recipe=recipe)[0].name
    trained.models.export(name, path := tmp_path / "office.onnx")
    onnx.checker.check_model(path, full_check=True)
    session = onnxruntime.InferenceSession(path)
    aps = json.loads(session.get_modelmeta().custom_metadata_map["aps"])
    state, gap_s, found = np.zeros((1, 2), np.float32), np.inf, []
    for levels in walk.select(aps).to_numpy().astype(np.float32):
        inputs = {"rss_dbm": levels[None], "previous": state, "gap_s": np.float32([gap_s])}
        (xy, state, chances, radius_m), gap_s = session.run(None, inputs), 1
        found.append([*xy[0], radius_m[0, 0], chances.sum()])
    expected = [[fix.x, fix.y, fix.radius, 1] for fix in trained.locate(walk, model=name)]
    np.testing.assert_allclose(found, expected, atol=0.011)


def test_other_methods_are_refused(trained, tmp_path):
    with pytest.raises(RadioMapError, match="m2 is posterior"):
        trained.models.export("m2", tmp_path / "office.onnx")
