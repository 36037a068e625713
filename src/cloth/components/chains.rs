//! Chains of bones that move as cloth does.

use std::f32::consts::{FRAC_PI_2, PI};

use bevy::{
    ecs::template::{EntityTemplate, SpecializeFromTemplate, TemplateContext},
    prelude::*,
};

use super::{
    fabric::Fabric,
    problem::{ClothProblem, check_not_negative, check_value},
};
use crate::util::builders::builders;

/// Swings the bones of hair, a tail, a ribbon or a skirt. Changes apply at once.
///
/// Each root turns about its own origin, and so does every bone under it. They meet the colliders and the wind that cloth
/// does. This entity's [`Fabric`], [`ClothMotion`](super::ClothMotion), [`ClothLayers`](super::ClothLayers),
/// [`ClothSubsteps`](super::ClothSubsteps), [`ClothGravityScale`](super::ClothGravityScale) and
/// [`ClothTimeScale`](super::ClothTimeScale) apply. Without the component, the bones return to their animation.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_drape::{ChainJoin, prelude::*};
/// fn dress(mut commands: Commands, hips: Entity, tail: Entity, pleats: Vec<Entity>) {
///     commands.entity(tail).insert(ClothChains::default());
///     commands.entity(hips).insert(ClothChains::new(pleats).with_join(ChainJoin::Ring));
/// }
/// ```
#[derive(Component, Reflect, Debug, Clone, PartialEq)]
#[reflect(Component, Default, Clone)]
#[type_path = "bevy_drape"]
#[non_exhaustive]
pub struct ClothChains {
    /// The first bone of each chain. With none, that is this entity.
    #[entities]
    pub roots: Vec<Entity>,
    /// How far the bones keep from colliders, in m. `None` gives each a fifth of its length.
    pub radius: Option<f32>,
    /// The furthest that a bone turns from its animated direction, in radians from 0 to π.
    pub max_angle: f32,
    /// Draws each bone along its animated direction as gravity draws it down, in m/s². At 9.81 a level chain droops by
    /// 45°, and at 0 it hangs like a rope.
    pub pull: f32,
    /// Whether neighbouring chains hold on to each other.
    pub join: ChainJoin,
}

/// How the chains of one [`ClothChains`] are joined. Neighbours are found by where they are, so the roots may come in
/// any order.
#[derive(Reflect, Debug, Clone, Copy, Default, PartialEq, Eq)]
#[reflect(Default, Clone)]
#[type_path = "bevy_drape"]
#[non_exhaustive]
pub enum ChainJoin {
    /// Each swings by itself, like locks of hair.
    #[default]
    None,
    /// They make a sheet with two free sides, like a cape. Limbs do not pass between them.
    Sheet,
    /// They make a sheet that closes on itself, like a skirt.
    Ring,
}

builders!(ClothChains {
    with_max_angle(max_angle: f32),
    with_pull(pull: f32),
    with_join(join: ChainJoin);
    with_radius(radius: f32),
});

impl ClothChains {
    /// What chains without a [`Fabric`] are made of: a bundle of hair is heavier for its area than a sheet, and comes to
    /// rest sooner. Chains read only the density, friction, damping and drag.
    pub const FABRIC: Fabric =
        Fabric::COTTON.with_density(1.0).with_friction(0.2).with_damping(4.0);

    /// A chain under each of these bones.
    pub fn new(roots: impl IntoIterator<Item = Entity>) -> Self {
        Self { roots: roots.into_iter().collect(), ..default() }
    }

    /// One chain, under this bone.
    pub fn from_root(root: Entity) -> Self {
        Self::new([root])
    }

    /// The roots, given the `entity` that has this component.
    pub(crate) fn roots_on<'a>(&'a self, entity: &'a Entity) -> &'a [Entity] {
        if self.roots.is_empty() { std::slice::from_ref(entity) } else { &self.roots }
    }

    pub(crate) fn check(&self) -> Result<(), ClothProblem> {
        check_not_negative("ClothChains::radius", self.radius.unwrap_or(0.0))?;
        let is_in_range = (0.0..=PI).contains(&self.max_angle);
        let range = "0 to π radians, which is 180°";
        check_value("ClothChains::max_angle", self.max_angle, is_in_range, range)?;
        check_not_negative("ClothChains::pull", self.pull)
    }
}

impl Default for ClothChains {
    fn default() -> Self {
        Self { roots: Vec::new(), radius: None, max_angle: FRAC_PI_2, pull: 15.0, join: default() }
    }
}

/// [`ClothChains`] in `bsn!`, where `ClothChains::from_root(#Tail)` takes a named entity.
// Written out because the derived template would have zeros for its defaults.
#[doc(hidden)]
#[non_exhaustive]
pub struct ClothChainsTemplate {
    /// See [`ClothChains::roots`].
    pub roots: Vec<EntityTemplate>,
    /// See [`ClothChains::radius`].
    pub radius: Option<f32>,
    /// See [`ClothChains::max_angle`].
    pub max_angle: f32,
    /// See [`ClothChains::pull`].
    pub pull: f32,
    /// See [`ClothChains::join`].
    pub join: ChainJoin,
}

impl ClothChainsTemplate {
    /// [`ClothChains::new`].
    pub fn new(roots: impl IntoIterator<Item = impl Into<EntityTemplate>>) -> Self {
        Self { roots: roots.into_iter().map(Into::into).collect(), ..default() }
    }

    /// [`ClothChains::from_root`].
    pub fn from_root(root: impl Into<EntityTemplate>) -> Self {
        Self::new([root])
    }
}

impl Default for ClothChainsTemplate {
    fn default() -> Self {
        let ClothChains { radius, max_angle, pull, join, .. } = default();
        Self { roots: Vec::new(), radius, max_angle, pull, join }
    }
}

impl Template for ClothChainsTemplate {
    type Output = ClothChains;

    fn build_template(&self, context: &mut TemplateContext) -> Result<ClothChains> {
        let Self { ref roots, radius, max_angle, pull, join } = *self;
        let roots = roots.iter().map(|it| it.build_template(context)).collect::<Result<_>>()?;
        Ok(ClothChains { roots, radius, max_angle, pull, join })
    }

    fn clone_template(&self) -> Self {
        Self { roots: self.roots.clone(), ..*self }
    }
}

impl FromTemplate for ClothChains {
    type Template = ClothChainsTemplate;
}

// Bevy's way to opt out of the template that every `Clone + Default` type gets.
impl Unpin for ClothChains where for<'a> [()]: SpecializeFromTemplate {}
