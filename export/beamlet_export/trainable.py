"""How the graphs hold each matrix of a Firefox model, so that training can read it back."""

import numpy as np

from beamlet.bundle import Precision
from beamlet.marian.bundle import Stored, write_network
from beamlet.marian.folder import FirefoxModel
from beamlet_export.families.description import Linear
from beamlet_export.graph.builder import WeightFile
from beamlet_export.graph.fixed_scales import quantise_expansion
from beamlet_export.graph.matrices import quantise
from beamlet_export.graph.tables import make_table


def describe_weights(model: FirefoxModel, precision: Precision, weights: WeightFile) -> bytes:
    """The contents of `network.npz`, once the graphs have filled `weights`."""
    stored = {
        name: _stored(model, name.removesuffix(".weight"), precision)
        for name, array in model.weights.items()
        if array.ndim == 2 and name != "projection.weight"
    }
    return write_network(model, stored, weights.find)


def _stored(model: FirefoxModel, layer: str, precision: Precision) -> Stored:
    weight = model.weights[f"{layer}.weight"]
    if layer.endswith("embedding"):
        return make_table(weight, precision).stored()
    scale = 1.0
    if layer.endswith("key"):  # see `layers.scaled_key`
        scale = float(1 / np.sqrt(model.shape.width // model.shape.heads))
    if precision == "float32":
        return Stored(weight * scale, True, scales=1 / scale)
    if layer.endswith("expand") and layer in model.input_ranges:
        expand = Linear(weight, model.weights[f"{layer}.bias"], model.input_ranges[layer])
        values, row_scales = quantise_expansion(expand)
        return Stored(values, False, row_scales)
    values, row_scales = quantise(weight * scale)
    return Stored(values, True, row_scales, 1 / scale)
