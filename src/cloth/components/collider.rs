//! Colliders, their shapes, and the request to fit capsules to a skeleton.

use bevy::prelude::*;

use super::problem::{ClothProblem, check_not_negative, check_positive};
use crate::util::builders::builders;

/// A shape that cloth collides with. It follows the entity's global transform, scale included, and carries cloth along
/// by friction as it moves and turns.
#[derive(Component, Reflect, Debug, Clone, Copy, Default, PartialEq)]
#[reflect(Component, Default, Clone)]
#[type_path = "bevy_drape"]
#[require(Transform)]
#[non_exhaustive]
pub struct ClothCollider {
    /// The shape, centred on the entity.
    pub shape: ClothColliderShape,
    /// Coefficient of friction against cloth, or `None` to use each fabric's own.
    pub friction: Option<f32>,
}

builders!(ClothCollider { ; with_friction(friction: f32) });

/// Covers the skinned meshes on and under this entity with tapered capsules, apart from what is simulated as
/// cloth, and makes their skeleton a [`ClothWearer`](super::ClothWearer). Add it once they are spawned.
///
/// Each capsule is a new child of its bone, with this entity's [`ClothLayers`](super::ClothLayers),
/// and yours to edit. The plugin then removes this component.
#[derive(Component, Reflect, Debug, Clone, Copy, PartialEq)]
#[reflect(Component, Default, Clone)]
#[type_path = "bevy_drape"]
#[non_exhaustive]
pub struct FitClothColliders {
    /// The capsules' coefficient. It is low by default, so that cloth slides out from between limbs.
    pub friction: f32,
}

builders!(FitClothColliders { with_friction(friction: f32) });

impl Default for FitClothColliders {
    fn default() -> Self {
        Self { friction: 0.15 }
    }
}

/// The shape of a [`ClothCollider`], in m. Under uneven scale a radius takes the largest factor.
///
/// In a scene file a radius that is left out is 0.5 m, and a length or a size 1 m, as in Bevy's own shapes.
#[derive(bevy::ecs::VariantDefaults, Reflect, Debug, Clone, Copy, Default, PartialEq)]
#[reflect(Default, Clone)]
#[type_path = "bevy_drape"]
#[non_exhaustive]
pub enum ClothColliderShape {
    /// Everything below the entity's XZ plane.
    #[default]
    Plane,
    /// A ball.
    Sphere {
        /// The radius, in m.
        #[reflect(default = "default_radius")]
        radius: f32,
    },
    /// A capsule along the entity's Y axis, measured as Bevy's `Capsule3d::new` is.
    Capsule {
        /// The radius, in m.
        #[reflect(default = "default_radius")]
        radius: f32,
        /// The length between the centres of its two ends, in m.
        #[reflect(default = "default_length")]
        length: f32,
    },
    /// A capsule along the entity's Y axis whose ends differ, as a limb's do.
    TaperedCapsule {
        /// The radius of the end at -Y, in m.
        #[reflect(default = "default_radius")]
        bottom_radius: f32,
        /// The radius of the end at +Y, in m.
        #[reflect(default = "default_radius")]
        top_radius: f32,
        /// The length between the centres of its two ends, in m.
        #[reflect(default = "default_length")]
        length: f32,
    },
    /// A box.
    Cuboid {
        /// The full width, height and depth, in m.
        #[reflect(default = "default_size")]
        size: Vec3,
    },
    /// The triangles of the entity's `Mesh3d`, as a rigid body. With no material it is not drawn,
    /// so a child can hold a simpler mesh than its parent shows.
    ///
    /// A closed mesh that faces outwards is solid. Any other stops cloth from both sides.
    Mesh,
    /// The triangles of the entity's `Mesh3d`, where its skin and its morph targets put them. Their own motion pushes
    /// and carries cloth. It costs several times what capsules do, so keep it for close-ups.
    ///
    /// The mesh may be open and may overlap itself. Its faces stop cloth from the front, and bring back cloth that
    /// is just behind them.
    DeformingMesh,
}

// Without these, reflection fails on a shape that lacks a field, and its collider silently takes the default shape.
fn default_radius() -> f32 {
    0.5
}

fn default_length() -> f32 {
    1.0
}

fn default_size() -> Vec3 {
    Vec3::ONE
}

impl ClothColliderShape {
    /// Whether the shape is that of the entity's `Mesh3d`.
    pub(crate) fn is_mesh(self) -> bool {
        matches!(self, Self::Mesh | Self::DeformingMesh)
    }
}

impl ClothCollider {
    /// A [`ClothColliderShape::Plane`].
    pub fn plane() -> Self {
        Self::default()
    }

    /// A [`ClothColliderShape::Sphere`].
    pub fn sphere(radius: f32) -> Self {
        Self { shape: ClothColliderShape::Sphere { radius }, friction: None }
    }

    /// A [`ClothColliderShape::Capsule`].
    pub fn capsule(radius: f32, length: f32) -> Self {
        Self { shape: ClothColliderShape::Capsule { radius, length }, friction: None }
    }

    /// A [`ClothColliderShape::TaperedCapsule`].
    pub fn tapered_capsule(bottom_radius: f32, top_radius: f32, length: f32) -> Self {
        let shape = ClothColliderShape::TaperedCapsule { bottom_radius, top_radius, length };
        Self { shape, friction: None }
    }

    /// A [`ClothColliderShape::Cuboid`].
    pub fn cuboid(size: Vec3) -> Self {
        Self { shape: ClothColliderShape::Cuboid { size }, friction: None }
    }

    /// A [`ClothColliderShape::Mesh`].
    pub fn mesh() -> Self {
        Self { shape: ClothColliderShape::Mesh, friction: None }
    }

    /// A [`ClothColliderShape::DeformingMesh`].
    pub fn deforming_mesh() -> Self {
        Self { shape: ClothColliderShape::DeformingMesh, friction: None }
    }

    pub(crate) fn check(&self) -> Result<(), ClothProblem> {
        check_not_negative("ClothCollider::friction", self.friction.unwrap_or(0.0))?;
        match self.shape {
            ClothColliderShape::Plane
            | ClothColliderShape::Mesh
            | ClothColliderShape::DeformingMesh => Ok(()),
            ClothColliderShape::Sphere { radius } => check_positive("Sphere::radius", radius),
            ClothColliderShape::Capsule { radius, length } => {
                check_positive("Capsule::radius", radius)?;
                check_not_negative("Capsule::length", length)
            }
            ClothColliderShape::TaperedCapsule { bottom_radius, top_radius, length } => {
                check_positive("TaperedCapsule::bottom_radius", bottom_radius)?;
                check_positive("TaperedCapsule::top_radius", top_radius)?;
                check_not_negative("TaperedCapsule::length", length)
            }
            ClothColliderShape::Cuboid { size } => size
                .to_array()
                .into_iter()
                .try_for_each(|it| check_not_negative("Cuboid::size", it)),
        }
    }
}

impl From<Sphere> for ClothCollider {
    fn from(shape: Sphere) -> Self {
        Self::sphere(shape.radius)
    }
}

impl From<Capsule3d> for ClothCollider {
    fn from(shape: Capsule3d) -> Self {
        Self::capsule(shape.radius, 2.0 * shape.half_length)
    }
}

impl From<Cuboid> for ClothCollider {
    fn from(shape: Cuboid) -> Self {
        Self::cuboid(shape.size())
    }
}
