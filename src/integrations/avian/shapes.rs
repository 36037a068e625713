//! Turns one of Avian's shapes into cloth colliders.

use avian3d::{
    collision::collider::trimesh_builder::TrimeshBuilder,
    math::{AsF32, Vector},
    parry::shape::{SharedShape, TypedShape},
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
/// In m: the radius of the capsule which stands in for a segment.
const WIRE_RADIUS: f32 = 1e-3;

/// One cloth collider of a shape, in that shape's space.
pub(super) struct Piece {
    pub collider: ClothCollider,
    pub place: Transform,
    pub mesh: Option<Mesh>,
}

/// Appends the pieces of `shape`, which is at `place`. A custom shape has none.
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
        TypedShape::RoundCuboid(it) => {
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
            let Ok(triangles) =
                TrimeshBuilder::new(shape.clone()).fallback_subdivisions(SIDES).build()
            else {
                return warn_once!(
                    "Cloth passes through a custom Avian shape; give its entity a `ClothCollider`"
                );
            };
            let positions: Vec<Vec3> = triangles.vertices.iter().map(AsF32::f32).collect();
            let mesh = Mesh::new(PrimitiveTopology::TriangleList, RenderAssetUsages::MAIN_WORLD)
                .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, positions)
                .with_inserted_indices(Indices::U32(triangles.indices.into_flattened()));
            pieces.push(Piece { collider: ClothCollider::mesh(), place, mesh: Some(mesh) });
        }
    }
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
