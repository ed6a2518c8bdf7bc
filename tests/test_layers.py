"""Each layer imports only those below it, and the tree holds nothing but the layers."""

import ast
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]

# From the bottom up. A module belongs to the longest name that it starts with.
RUNTIME = [
    "errors",
    "ranges languages",
    "results",
    "io",
    "search",
    "bundle",
    "inference",
    "engine",
    "models marian",
    "text",
    "options",
    "translator classifier",
    "documents explanation",
    "resources",
    "driver evaluation",
    "project",
    "server",
    "cli",
]
LAYERS = [
    *([f"beamlet.{name}" for name in names.split()] for names in RUNTIME),
    ["beamlet", "beamlet.__main__"],
    ["beamlet_training"],
    ["beamlet_export"],
]
HEIGHTS = {name: height for height, names in enumerate(LAYERS) for name in names}
# Where a heavy library may be imported.
HOMES = {
    "onnxruntime": ("beamlet.inference",),
    "onnx": ("beamlet_export",),
    "torch": ("beamlet_training", "beamlet_export.sources", "beamlet_export.selfcheck"),
    "transformers": ("beamlet_export.sources",),
}


def layer_of(module):
    names = [name for name in HEIGHTS if f"{module}.".startswith(f"{name}.")]
    return max(names, key=len, default=None)


def imports():
    for root in ("runtime", "training", "export"):
        for path in (ROOT / root).rglob("*.py"):
            module = ".".join(path.relative_to(ROOT / root).with_suffix("").parts)
            for node in ast.walk(ast.parse(path.read_bytes())):
                if isinstance(node, ast.Import):
                    yield from ((module, alias.name) for alias in node.names)
                elif isinstance(node, ast.ImportFrom):
                    yield from ((module, f"{node.module}.{alias.name}") for alias in node.names)


IMPORTS = list(imports())


def test_imports_only_go_down():
    pairs = [(module, imported) for module, imported in IMPORTS if layer_of(imported)]
    upward = [
        (module, imported)
        for module, imported in pairs
        if layer_of(module) != layer_of(imported)
        and HEIGHTS[layer_of(imported)] > HEIGHTS[layer_of(module)]
    ]
    assert len(pairs) > 500
    assert upward == []


@pytest.mark.parametrize("library", HOMES)
def test_heavy_libraries_stay_in_their_layers(library):
    users = {module for module, imported in IMPORTS if imported.partition(".")[0] == library}
    assert users
    assert [module for module in users if not module.startswith(HOMES[library])] == []


def test_only_the_public_api_lies_loose_in_the_runtime():
    loose = {path.stem for path in (ROOT / "runtime" / "beamlet").glob("[!_]*.py")}
    assert loose == {"translator", "classifier", "options", "results", "ranges", "errors"}
    packages = (ROOT / "runtime" / "beamlet").glob("[!_]*/__init__.py")
    assert all(f"beamlet.{path.parent.name}" in HEIGHTS for path in packages)
