"""Makes the files in tests/exports for this version of Blender: a small banner for each way of painting one.

    blender --background --factory-startup --python scripts/paint_samples.py
    python scripts/paint_samples.py    # with Blender's `bpy` from PyPI

One file is exported as docs/characters.md says, and the other without *Attributes* ticked.
"""

import sys
from dataclasses import dataclass
from pathlib import Path

import bpy

sys.dont_write_bytecode = True
sys.path.append(str(Path(__file__).parent))
from runner import add_object, export, grid_uvs, make_grid, make_material

COLUMNS, ROWS = 2, 4
# The paint of each row, from the top.
PINS = (1.0, 0.5, 0.0, 0.0, 0.0)
HEM = (0.0, 0.0, 0.0, 0.5, 1.0)
WHITE = (1.0,) * 5


@dataclass
class Layer:
    name: str
    rows: tuple[float, ...] = PINS
    kind: str = "FLOAT_COLOR"
    domain: str = "POINT"
    hue: tuple[float, float, float] = (1.0, 1.0, 1.0)


@dataclass
class Sample:
    name: str
    layers: list[Layer]
    materials: int = 1
    # The layer that is the material's base colour.
    shown: str | None = None


TINT = Layer("Tint", (1.0, 0.8, 0.6, 0.4, 0.2), hue=(1.0, 0.5, 0.1))
OTHERS = ["_MAX_DISTANCE", "_STIFFNESS", "_MASS"]
SAMPLES = [
    Sample("Points", [Layer("_PIN")]),
    Sample("Corners", [Layer("_PIN", kind="BYTE_COLOR", domain="CORNER")]),
    Sample("Number", [Layer("_PIN", kind="FLOAT")]),
    Sample("Shown", [Layer("_PIN")], shown="_PIN"),
    Sample("NoMaterial", [Layer("_PIN")], materials=0),
    Sample("TwoMaterials", [Layer("_PIN")], materials=2),
    Sample("Unnamed", [Layer("Color")]),
    Sample("UnnamedRed", [Layer("Color", kind="BYTE_COLOR", domain="CORNER", hue=(1.0, 0.0, 0.0))]),
    Sample("Tinted", [TINT, Layer("_PIN")], shown="Tint"),
    Sample("TintedUnnamed", [TINT, Layer("Color")], shown="Tint"),
    Sample("White", [Layer("_PIN", WHITE)]),
    Sample("Colours", [Layer("_PIN"), *(Layer(it, HEM) for it in OTHERS)]),
    Sample("Numbers", [Layer("_PIN"), *(Layer(it, HEM, "FLOAT") for it in OTHERS)]),
    Sample("MassAlone", [Layer("_MASS", HEM)], materials=0),
]


def paint(mesh: bpy.types.Mesh, layer: Layer) -> None:
    vertices = range(len(mesh.vertices)) if layer.domain == "POINT" else [it.vertex_index for it in mesh.loops]
    values = [layer.rows[it // (COLUMNS + 1)] for it in vertices]
    data = mesh.attributes.new(layer.name, layer.kind, layer.domain).data
    if layer.kind == "FLOAT":
        data.foreach_set("value", values)
    else:
        data.foreach_set("color", [part for it in values for part in (*(it * share for share in layer.hue), 1.0)])
        mesh.color_attributes.active_color_index = mesh.color_attributes.render_color_index = 0


def make_banner(sample: Sample, x: float) -> bpy.types.Object:
    mesh, _ = make_grid(sample.name, COLUMNS, ROWS, lambda u, v: (0.5 * u, 0.0, -v))
    for layer in sample.layers:
        paint(mesh, layer)
    for _ in range(sample.materials):
        material = make_material(sample.name, (0.8, 0.8, 0.8))
        mesh.materials.append(material)
        if sample.shown:
            tree = material.node_tree
            colors = tree.nodes.new("ShaderNodeVertexColor")
            colors.layer_name = sample.shown
            tree.links.new(colors.outputs["Color"], tree.nodes["Principled BSDF"].inputs["Base Color"])
    for face in mesh.polygons:
        face.use_smooth, face.material_index = True, int(sample.materials > 1 and face.index >= COLUMNS)
    banner = add_object(sample.name, mesh)
    banner.location.x, banner["cloth"] = x, "cotton"
    return banner


def main() -> None:
    bpy.ops.wm.read_factory_settings(use_empty=True)
    first, *_ = [make_banner(sample, float(index)) for index, sample in enumerate(SAMPLES)]
    first.shape_key_add(name="Basis")
    billow = first.shape_key_add(name="Billow")
    billow.value = 0.0
    for vertex, (_, v) in zip(billow.data, grid_uvs(COLUMNS, ROWS)):
        vertex.co.y = 0.2 * v * v

    folder = Path(__file__).resolve().parent.parent / "tests" / "exports"
    folder.mkdir(exist_ok=True)
    name = "blender-{}.{}".format(*bpy.app.version)
    export(folder / f"{name}.glb")
    bpy.ops.export_scene.gltf(filepath=str(folder / f"{name}-no-attributes.glb"), export_extras=True, export_attributes=False)


if __name__ == "__main__":
    main()
