"""A network as an ONNX graph that takes one scan at a time.

The graph is recorded by running the forward pass of `models.network` on stand-ins for arrays, so that pass
keeps its one definition.
"""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from radiomap import __version__
from radiomap.errors import RadioMapError
from radiomap.model import Model
from radiomap.models import network
from radiomap.models.data import UNHEARD_DBM, Arrays
from radiomap.models.tracking import MAX_GAP_S

_OPSET, _IR_VERSION = 13, 7  # old enough for the runtimes that phones ship


@dataclass
class _Graph:
    nodes: list[tuple[str, list[str], list[str], dict[str, Any]]] = field(default_factory=list)
    constants: dict[str, Any] = field(default_factory=dict)

    def add(self, operator: str, *inputs: Any, name: str = "", **attributes: Any) -> _Value:
        names = [each.name if isinstance(each, _Value) else self._constant(each) for each in inputs]
        name = name or f"t{len(self.nodes)}"
        self.nodes.append((operator, names, [name], attributes))
        return _Value(self, name)

    def _constant(self, value: Any) -> str:
        """Lists are axes, and everything else is float32."""
        name = f"c{len(self.constants)}"
        self.constants[name] = np.array(value, np.int64 if isinstance(value, list) else np.float32)
        return name


def _operator(name: str, *, reflected: bool = False) -> Any:
    return lambda self, other: self.graph.add(name, *((other, self) if reflected else (self, other)))


@dataclass(frozen=True)
class _Value:
    graph: _Graph
    name: str

    __array_ufunc__ = None  # so that `array + value` comes here
    __add__, __radd__ = _operator("Add"), _operator("Add", reflected=True)
    __sub__, __rsub__ = _operator("Sub"), _operator("Sub", reflected=True)
    __mul__, __rmul__ = _operator("Mul"), _operator("Mul", reflected=True)
    __truediv__, __rtruediv__ = _operator("Div"), _operator("Div", reflected=True)
    __matmul__, __pow__ = _operator("MatMul"), _operator("Pow")

    def __getitem__(self, index: tuple[slice | None, ...]) -> _Value:
        return self.graph.add("Unsqueeze", self, [index.index(None)])

    def clip(self, min: float = -np.inf, max: float = np.inf) -> _Value:
        return self.graph.add("Clip", self, min, max)

    def sum(self, axis: int) -> _Value:
        return self.graph.add("ReduceSum", self, [axis], keepdims=0)

    def relu(self) -> _Value:
        return self.graph.add("Relu", self)


def to_onnx(model: Model) -> bytes:
    """Inputs are `rss_dbm`, `previous` and `gap_s`; outputs `xy`, `state`, `floor_chances` and `radius_m`."""
    locator = model.locators.get("position")
    if locator is None or not isinstance(locator.estimator, network.Network):
        raise RadioMapError(
            f"ONNX is for networks that give positions, and {model.name} is {model.legend.method}"
            f"{' for places' * (locator is None)}. Train one with `radiomap train --method sisae-rnn`."
        )
    graph, weights = _Graph(), locator.estimator.arrays
    _record_step(graph, weights, model.arrays["position.calibration"])
    inputs = {"rss_dbm": [1, len(model.legend.aps)], "previous": [1, 2], "gap_s": [1]}
    outputs = {
        "xy": [1, 2],
        "state": [1, 2],
        "floor_chances": [1, len(model.legend.floors)],
        "radius_m": [1, 1],
    }
    max_age_s = float(weights["max_age_s"][0]) if "max_age_s" in weights else None
    about = asdict(model.legend) | {"max_age_s": max_age_s}
    return _serialised(graph, inputs, outputs, about)


def _record_step(graph: _Graph, weights: Arrays, calibration: Any) -> None:
    """`Network.recur` for one scan."""
    rss_dbm, previous, gap_s = (_Value(graph, name) for name in ("rss_dbm", "previous", "gap_s"))
    unit_m, centre_m = weights["unit_m"], weights["centre_m"]
    rss_dbm = graph.add("Where", graph.add("IsNaN", rss_dbm), UNHEARD_DBM, rss_dbm)
    total = network.last_layer_input(weights, network.normalise(rss_dbm, weights["bounds_dbm"]), _Value.relu)
    hidden = total.relu()
    xy = alone = network.output(weights, "xy", hidden) * unit_m + centre_m
    if "v" in weights:
        if "reach" in weights:
            fed = network.trusted_offset((previous - alone) / unit_m, gap_s, weights["reach"])
        else:
            fed = (previous - centre_m) / unit_m
        joined = network.with_previous(weights, total, fed, _Value.relu)
        tracked = network.output(weights, "xy", joined) * unit_m + centre_m
        xy = graph.add("Where", graph.add("Greater", gap_s, MAX_GAP_S), alone, tracked)
    spread_m = graph.add("Exp", network.output(weights, "spread", hidden).clip(-7, 7)) * unit_m
    slope, least_m, to_radius = calibration
    graph.add("Identity", xy, name="xy")
    graph.add("Identity", alone, name="state")
    graph.add("Softmax", network.output(weights, "floor", hidden), name="floor_chances")
    graph.add("Mul", spread_m * slope + least_m, to_radius, name="radius_m")


def _serialised(
    graph: _Graph, inputs: dict[str, Any], outputs: dict[str, Any], about: dict[str, Any]
) -> bytes:
    try:
        from onnx import TensorProto, helper, numpy_helper
    except ImportError:
        raise RadioMapError('ONNX needs an extra: run pip install ".[onnx]" in radiomap\'s folder.') from None

    def described(shapes: dict[str, Any]) -> list[Any]:
        return [
            helper.make_tensor_value_info(name, TensorProto.FLOAT, shape) for name, shape in shapes.items()
        ]

    nodes = [
        helper.make_node(kind, given, made, **attributes) for kind, given, made, attributes in graph.nodes
    ]
    constants = [numpy_helper.from_array(value, name) for name, value in graph.constants.items()]
    proto = helper.make_model(
        helper.make_graph(nodes, "radiomap", described(inputs), described(outputs), constants),
        opset_imports=[helper.make_opsetid("", _OPSET)],
        ir_version=_IR_VERSION,
        producer_name="radiomap",
        producer_version=__version__,
    )
    helper.set_model_props(proto, {name: json.dumps(value) for name, value in about.items()})
    return bytes(proto.SerializeToString())
