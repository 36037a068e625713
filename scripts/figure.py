"""Models the figure of `runner.py`: a courier in a tunic, gloves and boots, 1.8 m tall, who faces -Y."""

from dataclasses import dataclass, field
from itertools import pairwise
from math import cos, pi, sin, tau

import bpy

# isort: split
# As a Python module, Blender has these only once `bpy` is imported.
from mathutils import Vector

Point = tuple[float, float, float]
# The share of each bone in a vertex.
Weights = dict[str, float]
# A cross-section: its middle, its radius across the figure and the other way, and the colour from it to the next.
Ring = tuple[Point, float, float, Point]

# Name: parent, head and tail.
BONES: dict[str, tuple[str | None, Point, Point]] = {
    "Hips": (None, (0, 0, 0.95), (0, 0, 1.06)),
    "Chest": ("Hips", (0, 0, 1.1), (0, 0, 1.35)),
    "Head": ("Chest", (0, 0, 1.52), (0, 0, 1.7)),
}
SIDES = {"L": 1, "R": -1}
for side, x in SIDES.items():
    BONES |= {
        f"Arm.{side}": ("Chest", (0.18 * x, 0, 1.38), (0.25 * x, 0, 1.14)),
        f"Forearm.{side}": (f"Arm.{side}", (0.25 * x, 0, 1.14), (0.27 * x, 0, 0.9)),
        f"Thigh.{side}": ("Hips", (0.07 * x, 0, 0.88), (0.09 * x, 0, 0.5)),
        f"Shin.{side}": (f"Thigh.{side}", (0.09 * x, 0, 0.5), (0.09 * x, 0, 0.09)),
        f"Foot.{side}": (f"Shin.{side}", (0.09 * x, 0, 0.09), (0.09 * x, -0.15, 0.04)),
    }

# In linear RGB.
SKIN: Point = (0.72, 0.36, 0.2)
BLUSH: Point = (0.72, 0.25, 0.15)
HAIR: Point = (0.16, 0.035, 0.012)
TUNIC: Point = (0.01, 0.17, 0.2)
LINEN: Point = (0.85, 0.78, 0.62)
LEATHER: Point = (0.17, 0.06, 0.02)
TAN: Point = (0.42, 0.19, 0.06)
INK: Point = (0.015, 0.02, 0.04)
GOLD: Point = (0.9, 0.52, 0.07)
CRIMSON: Point = (0.48, 0.01, 0.014)
WHITE: Point = (0.9, 0.9, 0.9)

SKULL = Vector((0, -0.005, 1.645))
SKULL_RADII = Vector((0.122, 0.122, 0.132))


def point(vector: Vector) -> Point:
    return (vector.x, vector.y, vector.z)


@dataclass
class Clay:
    """Closed shapes, each on one bone, that add up to a mesh with a colour on each face."""

    points: list[Point] = field(default_factory=list)
    weights: list[Weights] = field(default_factory=list)
    faces: list[list[int]] = field(default_factory=list)
    colors: list[Point] = field(default_factory=list)

    def tube(self, bone: str, rings: list[Ring], sides: int = 14, across: Point = (1, 0, 0)) -> None:
        """A skin over `rings`, with flat ends. Their first radius lies as near to `across` as their path allows."""
        first = len(self.points)
        for index, (middle, width, depth, _) in enumerate(rings):
            along = (Vector(rings[min(index + 1, len(rings) - 1)][0]) - Vector(rings[max(index - 1, 0)][0])).normalized()
            other = along.cross(Vector(across)).normalized()
            for angle in (tau * it / sides for it in range(sides)):
                self.points.append(point(Vector(middle) + width * cos(angle) * other.cross(along) + depth * sin(angle) * other))
        self.weights += [{bone: 1.0}] * (len(self.points) - first)
        loops = [[first + sides * row + it for it in range(sides)] for row in range(len(rings))]
        for (near, far), (*_, color) in zip(pairwise(loops), rings):
            self.faces += [[near[it - 1], near[it], far[it], far[it - 1]] for it in range(sides)]
            self.colors += [color] * sides
        self.faces += [loops[0][::-1], loops[-1]]
        self.colors += [rings[0][3], rings[-1][3]]

    def ball(self, bone: str, middle: Point, radii: Point, color: Point, sides: int = 10) -> None:
        angles = [pi * (it + 0.3) / (sides * 3 // 4 + 0.6) for it in range(sides * 3 // 4 + 1)]
        x, y, z = middle
        self.tube(bone, [((x, y, z - radii[2] * cos(it)), radii[0] * sin(it), radii[1] * sin(it), color) for it in angles], sides)

    def limb(self, bone: str, profile: list[tuple[float, float, Point]]) -> None:
        """`profile` has a share of the bone's length, the radius there in m, and the colour from there on."""
        head, tail = (Vector(it) for it in BONES[bone][1:])
        self.tube(bone, [(point(head.lerp(tail, share)), radius, radius, color) for share, radius, color in profile])

    def stroke(self, path: list[Vector], width: float, depth: float, color: Point, across: Point) -> None:
        """A lock of hair or a brow, pointed at both ends. `path` has the three points of a Bézier curve."""
        rings: list[Ring] = []
        for share in (it / 8 for it in range(9)):
            middle = path[0].lerp(path[1], share).lerp(path[1].lerp(path[2], share), share)
            fullness = 0.05 + sin(pi * share**0.75) ** 0.8 if share < 1 else 0.05
            rings.append((point(middle), width * fullness, depth * fullness, color))
        self.tube("Head", rings, 6, across)

    def mesh(self, name: str) -> bpy.types.Mesh:
        mesh = bpy.data.meshes.new(name)
        mesh.from_pydata(self.points, [], self.faces)
        colors = mesh.color_attributes.new("Color", "BYTE_COLOR", "CORNER")
        colors.data.foreach_set("color", [it for face, color in zip(self.faces, self.colors) for _ in face for it in (*color, 1)])
        return mesh


def on_skull(azimuth: float, elevation: float, lift: float = 0.0) -> Vector:
    """The angles are in radians from the middle of the face, and `lift` in m from the skin."""
    direction = Vector((sin(azimuth) * cos(elevation), -cos(azimuth) * cos(elevation), sin(elevation)))
    return SKULL + direction * SKULL_RADII + lift * direction


def upright(profile: list[tuple[float, float, float, Point]]) -> list[Ring]:
    """`profile` has heights, half widths, half depths and colours."""
    return [((0, 0, z), width, depth, color) for z, width, depth, color in profile]


def model_body() -> Clay:
    """What cloth collides with."""
    clay = Clay()
    hips = [(0.82, 0.05, 0.04), (0.86, 0.11, 0.085), (0.94, 0.135, 0.11), (1.04, 0.116, 0.106), (1.12, 0.09, 0.085)]
    clay.tube("Hips", upright([(*it, TUNIC) for it in hips]), 18)
    chest = [(1.04, 0.09, 0.085), (1.11, 0.11, 0.1), (1.2, 0.124, 0.108), (1.3, 0.148, 0.122), (1.38, 0.155, 0.115)]
    clay.tube("Chest", upright([(*it, TUNIC) for it in (*chest, (1.44, 0.125, 0.09), (1.475, 0.05, 0.05))]), 18)
    clay.tube("Head", upright([(1.45, 0.045, 0.045, SKIN), (1.56, 0.042, 0.042, SKIN)]))
    clay.ball("Head", point(SKULL), point(SKULL_RADII), SKIN, 24)
    for side, x in SIDES.items():
        shoulder = [(-0.24, 0.015, TUNIC), (-0.16, 0.046, TUNIC), (0.02, 0.064, TUNIC), (0.3, 0.066, GOLD), (0.38, 0.066, GOLD)]
        sleeve = [(0.39, 0.052, LINEN), (0.7, 0.055, LINEN), (1.0, 0.047, LINEN), (1.12, 0.035, LINEN), (1.18, 0.01, LINEN)]
        clay.limb(f"Arm.{side}", shoulder + sleeve)
        cuff = [(-0.1, 0.03, LINEN), (0.05, 0.046, LINEN), (0.34, 0.04, TAN), (0.35, 0.053, TAN), (0.46, 0.05, LEATHER)]
        fist = [(0.78, 0.032, LEATHER), (0.9, 0.044, LEATHER), (1.06, 0.049, LEATHER), (1.17, 0.038, LEATHER)]
        clay.limb(f"Forearm.{side}", [*cuff, *fist, (1.22, 0.012, LEATHER)])
        clay.ball(f"Forearm.{side}", (0.255 * x, -0.04, 0.895), (0.019, 0.019, 0.032), LEATHER)
        thigh = [(-0.14, 0.04), (0.0, 0.073), (0.3, 0.074), (0.75, 0.059), (1.0, 0.053), (1.09, 0.04), (1.13, 0.015)]
        clay.limb(f"Thigh.{side}", [(*it, INK) for it in thigh])
        top = [(-0.06, 0.04, INK), (0.04, 0.052, INK), (0.17, 0.052, TAN), (0.175, 0.069, TAN), (0.34, 0.063, TAN)]
        boot = [(0.345, 0.057, LEATHER), (0.5, 0.056, LEATHER), (0.8, 0.044, GOLD), (0.85, 0.044, LEATHER)]
        clay.limb(f"Shin.{side}", [*top, *boot, (1.0, 0.046, LEATHER), (1.1, 0.03, LEATHER)])
        # From the heel to the toe: the place, the height of the middle, and the radii.
        foot = [(0.062, 0.05, 0.012, 0.015), (0.045, 0.055, 0.038, 0.043), (0, 0.06, 0.048, 0.052), (-0.06, 0.05, 0.05, 0.042)]
        foot += [(-0.12, 0.042, 0.051, 0.035), (-0.16, 0.042, 0.036, 0.028), (-0.182, 0.047, 0.008, 0.008)]
        clay.tube(f"Foot.{side}", [((0.09 * x, y, z - 0.008), width, depth, LEATHER) for y, z, width, depth in foot])
    return clay


def add_face(clay: Clay) -> None:
    clay.ball("Head", point(on_skull(0, -0.22)), (0.014, 0.014, 0.012), BLUSH)
    clay.stroke([on_skull(-0.2, -0.43), on_skull(0, -0.58, 0.004), on_skull(0.2, -0.43)], 0.005, 0.003, HAIR, (0, 0, 1))
    for x in SIDES.values():
        clay.ball("Head", point(on_skull(0.39 * x, -0.04, -0.004)), (0.015, 0.01, 0.024), INK)
        clay.ball("Head", point(on_skull(0.39 * x + 0.03, 0.03, 0.004)), (0.005, 0.003, 0.006), WHITE, 8)
        brow = [on_skull(0.2 * x, 0.19), on_skull(0.42 * x, 0.29, 0.006), on_skull(0.62 * x, 0.2)]
        clay.stroke(brow, 0.006, 0.004, HAIR, (0, 0, 1))
        clay.ball("Head", point(on_skull(1.5 * x, -0.15)), (0.016, 0.02, 0.029), SKIN)


def add_hair(clay: Clay) -> None:
    clay.ball("Head", point(SKULL + Vector((0, 0.022, 0.02))), (0.131, 0.126, 0.131), HAIR, 20)
    # A fringe that is parted on one side, and a lock before each ear: the azimuth and elevation of the tips.
    for azimuth, elevation in ((-1.25, -0.55), (-0.95, 0.05), (-0.55, 0.27), (-0.1, 0.36), (0.8, 0.3), (1.25, -0.55)):
        bend = on_skull(0.1 + 0.85 * azimuth, 0.75, 0.055) if elevation > 0 else on_skull(azimuth, 0.5, 0.09)
        path = [on_skull(0.5, 1.15, 0.005), bend, on_skull(azimuth, elevation, 0.008)]
        clay.stroke(path, 0.036, 0.017, HAIR, (cos(azimuth), sin(azimuth), 0))
    for azimuth in (pi + 0.42 * it for it in range(-3, 4)):
        path = [on_skull(azimuth, 0.7, 0.025), on_skull(azimuth, -0.25, 0.05), on_skull(azimuth, -0.72, 0.045)]
        clay.stroke(path, 0.036, 0.018, HAIR, (cos(azimuth), sin(azimuth), 0))


def model_trim(has_cowl: bool) -> Clay:
    """What cloth passes through: the face, the hair, and a belt and a cowl that hide the garments' pins."""
    clay = Clay()
    add_face(clay)
    add_hair(clay)
    belt = [(1.025, 0.14, 0.14), (1.03, 0.153, 0.153), (1.085, 0.136, 0.133), (1.09, 0.1, 0.09)]
    clay.tube("Hips", upright([(*it, LEATHER) for it in belt]), 20)
    clay.ball("Hips", (0, -0.143, 1.058), (0.036, 0.012, 0.034), GOLD)
    for z, y in ((1.16, -0.104), (1.23, -0.112), (1.3, -0.121)):
        clay.ball("Chest", (0, y, z), (0.011, 0.007, 0.011), GOLD, 8)
    color = CRIMSON if has_cowl else LINEN
    for height, radius, thickness in ((1.462, 0.105, 0.04), (1.5, 0.075, 0.03)) if has_cowl else ((1.47, 0.06, 0.024),):
        # It dips at the front.
        path = [
            (radius * sin(it), -radius * cos(it), height - 0.3 * radius * cos(it / 2) ** 4)
            for it in (tau * it / 18 for it in range(19))
        ]
        clay.tube("Chest", [(it, 0.85 * thickness, thickness, color) for it in path], 8, (0, 0, 1))
    clay.ball("Chest", (0, -0.14, 1.43) if has_cowl else (0, -0.082, 1.452), (0.026, 0.012, 0.026), GOLD)
    return clay
