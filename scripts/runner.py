"""Makes a figure who runs in a ring, jumps and spins, in Blender 4.2 or later.

assets/runner.glb wears a cape and a skirt, dancer.glb a skirt of three layers, and scout.glb a ponytail and a skirt that are
rigged with chains of bones. hero.glb has a cape that is not yet cloth. Name those to make, or none for all:

    blender --background --factory-startup --python scripts/runner.py -- scout
    python scripts/runner.py -- scout    # with Blender's `bpy` from PyPI

It takes the steps of docs/characters.md. The cape's `_PIN` is a number, and the skirts' a colour.
"""

import sys
from collections.abc import Callable
from itertools import pairwise
from math import cos, floor, pi, sin, tau
from pathlib import Path

import bpy

# isort: split
# As a Python module, Blender has this only once `bpy` is imported.
from mathutils import Euler, Matrix, Quaternion, Vector

# Blender does not look beside the script that it runs.
sys.path.append(str(Path(__file__).parent))
from figure import BONES, CRIMSON, HAIR, Clay, Point, Weights, model_body, model_trim

FRAMES = 120
RING_RADIUS = 1.4
STRIDES = 6
PONYTAIL_BONES = 5
SKIRT_CHAINS = 8
SKIRT_BONES = 4


def add_object(name: str, data: bpy.types.ID) -> bpy.types.Object:
    made = bpy.data.objects.new(name, data)
    bpy.context.collection.objects.link(made)
    return made


def make_material(name: str, color: Point) -> bpy.types.Material:
    material = bpy.data.materials.new(name)
    # From 5.0 every material has nodes.
    if material.node_tree is None:
        material.use_nodes = True
    inputs = material.node_tree.nodes["Principled BSDF"].inputs
    inputs["Base Color"].default_value, inputs["Roughness"].default_value = (*color, 1.0), 0.7
    return material


def make_rig() -> bpy.types.Object:
    rig = add_object("Rig", bpy.data.armatures.new("Rig"))
    bpy.context.view_layer.objects.active = rig
    bpy.ops.object.mode_set(mode="EDIT")
    for name, (parent, head, tail) in BONES.items():
        bone = rig.data.edit_bones.new(name)
        bone.head, bone.tail = head, tail
        bone.parent = rig.data.edit_bones[parent] if parent else None
    bpy.ops.object.mode_set(mode="OBJECT")
    return rig


def add_chain(rig: bpy.types.Object, name: str, parent: str, joints: list[Point]) -> list[str]:
    """Gives the names of the bones between `joints`, after that of their parent."""
    bpy.ops.object.mode_set(mode="EDIT")
    names = [parent]
    for index, (head, tail) in enumerate(pairwise(joints)):
        bone = rig.data.edit_bones.new(f"{name}.{index}")
        bone.head, bone.tail, bone.parent = head, tail, rig.data.edit_bones[names[-1]]
        names.append(bone.name)
    bpy.ops.object.mode_set(mode="OBJECT")
    return names


def weights_along(chain: list[str], share: float) -> Weights:
    """Blends the two bones of `chain` whose middles are nearest to a `share` of its length. Its start is the parent's alone."""
    along = share * (len(chain) - 1)
    place = min(2 * along, along + 0.5, len(chain) - 1)
    first = min(floor(place), len(chain) - 2)
    return {chain[first]: first + 1 - place, chain[first + 1]: place - first}


def add_skinned(rig: bpy.types.Object, mesh: bpy.types.Mesh, weights: list[Weights], color: Point) -> bpy.types.Object:
    """`weights` has an entry for each vertex."""
    made = add_object(mesh.name, mesh)
    made.parent = rig
    made.modifiers.new("Rig", "ARMATURE").object = rig
    groups = {name: made.vertex_groups.new(name=name) for name in sorted({name for it in weights for name in it})}
    for vertex, shares in enumerate(weights):
        for name, share in shares.items():
            groups[name].add([vertex], share, "REPLACE")
    mesh.materials.append(make_material(mesh.name, color))
    for face in mesh.polygons:
        face.use_smooth = True
    return made


def add_clay(rig: bpy.types.Object, name: str, clay: Clay) -> bpy.types.Object:
    made = add_skinned(rig, clay.mesh(name), clay.weights, (1.0, 1.0, 1.0))
    made.data.set_sharp_from_angle(angle=1.1)
    # Only colours that the material reads are exported as such.
    tree = made.data.materials[0].node_tree
    colors = tree.nodes.new("ShaderNodeVertexColor")
    tree.links.new(colors.outputs["Color"], tree.nodes["Principled BSDF"].inputs["Base Color"])
    return made


def make_body(rig: bpy.types.Object) -> None:
    add_clay(rig, "Body", model_body())["cloth_collider"] = "body"


def make_trim(rig: bpy.types.Object) -> None:
    add_clay(rig, "Trim", model_trim(has_cowl="Cape" in bpy.data.objects))


def grid_uvs(columns: int, rows: int) -> list[tuple[float, float]]:
    return [(column / columns, row / rows) for row in range(rows + 1) for column in range(columns + 1)]


def make_grid(name: str, columns: int, rows: int, place: Callable[[float, float], Point]) -> tuple[bpy.types.Mesh, list[float]]:
    """Also gives each vertex's paint, which is white on the top row."""
    uvs = grid_uvs(columns, rows)
    corners = [row * (columns + 1) + column for row in range(rows) for column in range(columns)]
    mesh = bpy.data.meshes.new(name)
    mesh.from_pydata([place(*uv) for uv in uvs], [], [(it, it + columns + 1, it + columns + 2, it + 1) for it in corners])
    for loop, corner in zip(mesh.loops, mesh.uv_layers.new().data):
        corner.uv = uvs[loop.vertex_index]
    return mesh, [float(v == 0) for _, v in uvs]


def on_cape(u: float, v: float) -> Point:
    angle, radius = (u - 0.5) * 2.1, 0.13 + 0.13 * v**0.5 + 0.26 * v
    return (-radius * sin(angle), radius * cos(angle), 1.47 - 1.0 * v)


def make_cape(rig: bpy.types.Object) -> None:
    mesh, paint = make_grid("Cape", 14, 24, on_cape)
    mesh.attributes.new("_PIN", "FLOAT", "POINT").data.foreach_set("value", paint)
    cape = add_skinned(rig, mesh, [{"Chest": 1.0}] * len(paint), CRIMSON)
    cape["cloth"], cape["cloth_settle_seconds"], cape["cloth_thickness"] = "denim", 1.0, 0.008


def make_unprepared(rig: bpy.types.Object) -> None:
    """A body and a coarse cape with no property and no paint, as a bought model has them."""
    add_clay(rig, "Body", model_body())
    mesh, paint = make_grid("Cape", 6, 8, on_cape)
    add_skinned(rig, mesh, [{"Chest": 1.0}] * len(paint), CRIMSON)


def on_skirt(around: float, down: float, widening: float = 0.0) -> Point:
    """`around` is in turns, `down` a share of the longest skirt, and `widening` in m."""
    radius = 0.125 + widening + 0.08 * down**0.5 + 0.15 * down
    return (radius * cos(tau * around), radius * sin(tau * around), 1.05 - 0.44 * down)


def add_skirt(rig: bpy.types.Object, name: str, widening: float, length: float, color: Point) -> bpy.types.Object:
    """`widening` is in m, and `length` a share of the longest."""
    mesh, paint = make_grid(name, 40, round(13 * length), lambda u, v: on_skirt(u, v * length, widening))
    colors = mesh.color_attributes.new("_PIN", "FLOAT_COLOR", "POINT")
    colors.data.foreach_set("color", [part for it in paint for part in (it, it, it, 1.0)])
    mesh.color_attributes.active_color, mesh.color_attributes.render_color_index = colors, 0
    skirt = add_skinned(rig, mesh, [{"Hips": 1.0}] * len(paint), color)
    skirt["cloth"], skirt["cloth_settle_seconds"], skirt["cloth_thickness"] = "denim", 1.0, 0.012
    skirt["cloth_max_distance"] = 0.3
    return skirt


def make_skirt(rig: bpy.types.Object) -> None:
    add_skirt(rig, "Skirt", 0.0, 1.0, (0.85, 0.34, 0.01))


def make_layers(rig: bpy.types.Object) -> None:
    colors: list[Point] = [(0.8, 0.75, 0.62), (0.85, 0.34, 0.01), CRIMSON]
    for layer, color in enumerate(colors):
        skirt = add_skirt(rig, f"Layer{layer}", 0.009 * layer, 1.0 - 0.2 * layer, color)
        skirt["cloth_self_collision"], skirt["cloth_thickness"] = "surface", 0.007
        skirt["cloth_settle_seconds"] = 0.0


def make_ponytail(rig: bpy.types.Object) -> None:
    def middle(v: float) -> Point:
        return (0.0, 0.11 + 0.15 * (1 - (1 - v) ** 3), 1.74 - 0.06 * v - 0.42 * v**1.5)

    def place(u: float, v: float) -> Point:
        radius = (0.02 * (1 - v) + 0.036 * sin(pi * v**0.7)) * (1 + 0.12 * cos(5 * tau * u)) + 0.002
        along = (Vector(middle(v + 0.01)) - Vector(middle(v))).normalized()
        across = Vector((1, 0, 0))
        x, y, z = Vector(middle(v)) + radius * (across * cos(tau * u) + across.cross(along) * sin(tau * u))
        return (x, y, z)

    chain = add_chain(rig, "Ponytail", "Head", [middle(it / PONYTAIL_BONES) for it in range(PONYTAIL_BONES + 1)])
    mesh, _ = make_grid("Hair", 10, 20, place)
    hair = add_skinned(rig, mesh, [weights_along(chain, v) for _, v in grid_uvs(10, 20)], HAIR)
    hair["cloth_chains"] = chain[1]


def make_bone_skirt(rig: bpy.types.Object) -> None:
    downs = [it / SKIRT_BONES for it in range(SKIRT_BONES + 1)]
    chains = [
        add_chain(rig, f"Skirt.{it}", "Hips", [on_skirt(it / SKIRT_CHAINS, down) for down in downs]) for it in range(SKIRT_CHAINS)
    ]

    def weigh(u: float, v: float) -> Weights:
        first, past = divmod(u * SKIRT_CHAINS, 1.0)
        weights: Weights = {}
        for chain, nearness in ((int(first), 1 - past), (int(first) + 1, past)):
            for bone, share in weights_along(chains[chain % SKIRT_CHAINS], v).items():
                weights[bone] = weights.get(bone, 0.0) + nearness * share
        return weights

    mesh, _ = make_grid("Skirt", 40, 16, on_skirt)
    skirt = add_skinned(rig, mesh, [weigh(u, v) for u, v in grid_uvs(40, 16)], (0.85, 0.34, 0.01))
    skirt["cloth_chains"], skirt["cloth_chain_join"] = ", ".join(it[1] for it in chains), "ring"


def animate(rig: bpy.types.Object) -> None:
    for frame in range(FRAMES + 1):
        lap = frame / FRAMES
        # It jumps at 0.3 of the lap, and spins as it jumps again at 0.7.
        leaps = [min(max((lap - start) / 0.17, 0.0), 1.0) for start in (0.3, 0.7)]
        height = sum(1.8 * it * (1 - it) for it in leaps)
        stride = tau * STRIDES * lap
        spin = tau * leaps[1] ** 2 * (3 - 2 * leaps[1])
        turns = {"Hips": Euler((0.12, 0, tau * lap + pi + spin)), "Chest": Euler((0.1, 0, 0.15 * sin(stride)))}
        turns["Head"] = Euler((-0.16, 0, 0.15 - 0.15 * sin(stride)))
        for side, phase in (("L", stride), ("R", stride + pi)):
            turns |= {
                f"Arm.{side}": Euler((0.5 * sin(phase) - 0.1, 0, 0)),
                f"Forearm.{side}": Euler((-1.3, 0, 0)),
                f"Thigh.{side}": Euler((-0.3 - 0.55 * sin(phase), 0, 0)),
                f"Shin.{side}": Euler((0.7 + 0.6 * cos(phase), 0, 0)),
                f"Foot.{side}": Euler((-0.05 - 0.2 * sin(phase) + 0.25 * cos(phase), 0, 0)),
            }
        travel = Vector((RING_RADIUS * cos(tau * lap), RING_RADIUS * sin(tau * lap), height - 0.03 * cos(2 * stride) - 0.03))
        for name, turn in turns.items():
            bone = rig.pose.bones[name]
            rest: Matrix = bone.bone.matrix_local.to_3x3()
            rotation: Quaternion = (rest.inverted() @ turn.to_matrix() @ rest).to_quaternion()
            rotation.make_compatible(bone.rotation_quaternion)
            bone.rotation_quaternion = rotation
            bone.keyframe_insert("rotation_quaternion", frame=frame)
            if name == "Hips":
                bone.location = rest.inverted() @ travel
                bone.keyframe_insert("location", frame=frame)
    rig.animation_data.action.name = "Run"


def export(path: Path) -> None:
    """With Blender's defaults, but for the two boxes that the manual says to tick."""
    # The last option leaves out the bones that have no keyframes.
    bpy.ops.export_scene.gltf(
        filepath=str(path), export_extras=True, export_attributes=True, export_optimize_animation_keep_anim_armature=False
    )


FIGURES: dict[str, list[Callable[[bpy.types.Object], None]]] = {
    "runner": [make_body, make_cape, make_skirt],
    "dancer": [make_body, make_layers],
    "scout": [make_body, make_ponytail, make_bone_skirt],
    "hero": [make_unprepared],
}


def main() -> None:
    names = sys.argv[sys.argv.index("--") + 1 :] if "--" in sys.argv else []
    for name in set(names) - set(FIGURES):
        sys.exit(f'There is no figure "{name}"; name any of {", ".join(FIGURES)}.')
    for name in names or FIGURES:
        bpy.ops.wm.read_factory_settings(use_empty=True)
        scene = bpy.context.scene
        scene.render.fps, scene.frame_start, scene.frame_end = 30, 0, FRAMES
        rig = make_rig()
        for make in (*FIGURES[name], make_trim, animate):
            make(rig)
        export(Path(__file__).resolve().parent.parent / "assets" / f"{name}.glb")


if __name__ == "__main__":
    main()
