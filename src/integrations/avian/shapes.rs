//! Turns one of Avian's shapes into cloth colliders.

use std::f32::consts::TAU;

use avian3d::{
    collision::collider::trimesh_builder::TrimeshBuilder,
    math::{AdjustPrecision, AsF32, Scalar, Vector},
    parry::{
        shape::{SharedShape, TypedShape},
        transformation::try_convex_hull,
    },
};
use bevy::{
    asset::RenderAssetUsages,
    mesh::{Indices, PrimitiveTopology},
    prelude::*,
};

use super::precision::narrow;
use crate::{ClothCollider, cloth::colliders::LARGEST_INDEXED_AT_ONCE};

/// A cylinder or a cone gets this many sides, which keeps within 0.5% of its radius.
const SIDES: u32 = 32;
/// The steps from pole to pole of a rounded border, which keep within 2.5% of its radius.
const BORDER_STEPS: u32 = 8;
/// In m: a box whose border is no wider gets sharp edges, and so costs less than a mesh. They stand out by under 4 mm.
const LEAST_BORDER: Scalar = 0.005;
/// In m: the radius of the capsule which stands in for a segment.
const WIRE_RADIUS: f32 = 1e-3;

/// One cloth collider of a shape, in that shape's space.
pub(super) struct Piece {
    pub collider: ClothCollider,
    pub place: Transform,
    pub mesh: Option<Mesh>,
}

/// Appends the pieces of `shape`, which is at `place`. A custom shape that is not convex has none.
pub(super) fn add_pieces(shape: &SharedShape, place: Transform, pieces: &mut Vec<Piece>) {
    let mut add = |collider: ClothCollider, within: Transform| {
        pieces.push(Piece { collider, place: place * within, mesh: None });
    };
    let upright = |way: Vec3| {
        Transform::from_rotation(Quat::from_rotation_arc(Vec3::Y, way.normalize_or(Vec3::Y)))
    };
    let mut add_capsule = |radius: f32, start: Vector, end: Vector| {
        let (start, end) = (start.f32(), end.f32());
        let within = upright(end - start).with_translation(start.midpoint(end));
        add(ClothCollider::capsule(radius, start.distance(end)), within);
    };
    match shape.as_typed_shape() {
        TypedShape::Capsule(it) => add_capsule(narrow(it.radius), it.segment.a, it.segment.b),
        TypedShape::Segment(it) => add_capsule(WIRE_RADIUS, it.a, it.b),
        TypedShape::Polyline(it) => {
            it.segments().for_each(|it| add_capsule(WIRE_RADIUS, it.a, it.b))
        }
        TypedShape::Ball(it) => add(ClothCollider::sphere(narrow(it.radius)), default()),
        TypedShape::Cuboid(it) => {
            add(ClothCollider::cuboid(2.0 * it.half_extents.f32()), default())
        }
        TypedShape::RoundCuboid(it) if it.border_radius <= LEAST_BORDER => {
            let half_size = it.inner_shape.half_extents + it.border_radius;
            add(ClothCollider::cuboid(2.0 * half_size.f32()), default());
        }
        TypedShape::HalfSpace(it) => add(ClothCollider::plane(), upright(it.normal.f32())),
        TypedShape::Compound(it) => {
            for (pose, part) in it.shapes() {
                let within = Transform::from_translation(pose.translation.f32())
                    .with_rotation(pose.rotation.f32());
                add_pieces(part, place * within, pieces);
            }
        }
        _ => {
            let Some((vertices, triangles)) = surface_of(shape) else {
                return warn_once!(
                    "Cloth passes through a custom Avian shape that has no support map; give its entity a `ClothCollider`"
                );
            };
            let positions: Vec<Vec3> = vertices.iter().map(AsF32::f32).collect();
            let mesh = Mesh::new(PrimitiveTopology::TriangleList, RenderAssetUsages::MAIN_WORLD)
                .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, positions)
                .with_inserted_indices(Indices::U32(triangles.into_flattened()));
            pieces.push(Piece { collider: ClothCollider::mesh(), place, mesh: Some(mesh) });
        }
    }
}

/// The vertices and triangles of a shape. Avian's own leave out a rounded border, and a custom shape has none, so those get the
/// hull of their furthest points in many directions.
fn surface_of(shape: &SharedShape) -> Option<(Vec<Vector>, Vec<[u32; 3]>)> {
    let border = match shape.as_typed_shape() {
        TypedShape::RoundCuboid(it) => it.border_radius,
        TypedShape::RoundTriangle(it) => it.border_radius,
        TypedShape::RoundCylinder(it) => it.border_radius,
        TypedShape::RoundCone(it) => it.border_radius,
        TypedShape::RoundConvexPolyhedron(it) => it.border_radius,
        _ => 0.0,
    };
    let mut points = Vec::new();
    if let Ok(inner) = TrimeshBuilder::new(shape.clone()).fallback_subdivisions(SIDES).build() {
        if border == 0.0 {
            return Some((inner.vertices, inner.indices));
        }
        // No direction would find all the corners of a flat face.
        for [a, b, c] in inner.indices.iter().map(|it| it.map(|it| inner.vertices[it as usize])) {
            let rise = border * (b - a).cross(c - a).normalize_or_zero();
            points.extend([a, b, c].iter().flat_map(|&it| [it + rise, it - rise]));
        }
    }
    let convex = shape.as_support_map()?;
    let directions = (0..SIDES * (BORDER_STEPS + 1)).map(|it| {
        let around = Quat::from_rotation_y(TAU * (it % SIDES) as f32 / SIDES as f32);
        let down = Quat::from_rotation_z(0.5 * TAU * (it / SIDES) as f32 / BORDER_STEPS as f32);
        around * down * Vec3::Y
    });
    points.extend(directions.map(|it| convex.local_support_point(it.adjust_precision())));
    try_convex_hull(&points).ok()
}

/// Whether the shape has a mesh that will be indexed in the background.
pub(super) fn is_large_mesh(shape: &SharedShape) -> bool {
    match shape.as_typed_shape() {
        TypedShape::TriMesh(it) => it.num_triangles() > LARGEST_INDEXED_AT_ONCE,
        TypedShape::HeightField(it) => 2 * it.nrows() * it.ncols() > LARGEST_INDEXED_AT_ONCE,
        _ => false,
    }
}

/// Whether a shape is one that Avian's constructors make from a mesh: its triangles, its hull, a decomposition or voxels.
pub(super) fn is_made_from_mesh(shape: &SharedShape) -> bool {
    match shape.as_typed_shape() {
        TypedShape::TriMesh(_) | TypedShape::ConvexPolyhedron(_) | TypedShape::Voxels(_) => true,
        TypedShape::Compound(it) => it.shapes().iter().all(|it| is_made_from_mesh(&it.1)),
        _ => false,
    }
}
