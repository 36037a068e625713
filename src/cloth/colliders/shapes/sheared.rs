//! The meshes of sheared colliders. The solvers only scale and turn a shape, so a sheared box or mesh is indexed with its
//! shear, apart from all others.

use bevy::{
    ecs::{entity_disabling::Disabled, system::SystemParam},
    prelude::*,
};

use super::mesh_source::bare_copy;
use crate::cloth::runtime::{LEAST_SHEAR, ShearedPose, is_usable};

/// What a sheared collider's mesh is made from.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Unsheared {
    Mesh(AssetId<Mesh>),
    /// With its size.
    Cuboid(Vec3),
}

#[derive(Clone, Copy)]
pub(super) struct ShearedForm {
    pub source: Unsheared,
    pub shear: Mat3,
}

impl ShearedForm {
    pub fn is_like(&self, other: &Self) -> bool {
        self.source == other.source && self.shear.abs_diff_eq(other.shear, LEAST_SHEAR)
    }

    /// The sheared copy of the `source`'s mesh, unless that cannot be read.
    pub fn apply(&self, source: &Mesh) -> Option<Mesh> {
        let positions = source.try_attribute(Mesh::ATTRIBUTE_POSITION).ok()?.as_float3()?;
        let sheared = Vec::from_iter(positions.iter().map(|&it| self.shear * Vec3::from(it)));
        Some(bare_copy(source)?.0.with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, sheared))
    }
}

/// `TransformHelper` does not see a disabled collider, whose mesh is indexed too.
#[derive(SystemParam)]
pub(crate) struct Shears<'w, 's> {
    places: Query<'w, 's, (&'static Transform, Option<&'static ChildOf>), Allow<Disabled>>,
}

impl Shears<'_, '_> {
    /// The shear of an entity's pose, which is the identity if that is of no use.
    pub(super) fn of(&self, entity: Entity) -> Mat3 {
        let lineage = || {
            std::iter::successors(self.places.get(entity).ok(), |it| {
                self.places.get(it.1?.parent()).ok()
            })
            .map(|it| *it.0)
        };
        let is_uneven = |it: Transform| it.scale != Vec3::splat(it.scale.x);
        let pose = (lineage().skip(1).any(is_uneven))
            .then(|| lineage().fold(GlobalTransform::IDENTITY, |inner, it| it * inner));
        pose.filter(is_usable).map_or(Mat3::IDENTITY, |it| ShearedPose::new(&it).shear)
    }
}
