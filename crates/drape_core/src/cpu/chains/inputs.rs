//! What the solver is given.

use bevy_math::prelude::*;

use super::cone::Cone;
use crate::{
    abi::{Eddy, Pose, SweptCollider, Zone},
    frame::Bvhs,
};

/// The settings of one set of chains, in its own time.
#[derive(Clone, Copy)]
pub struct ChainParams {
    /// In m, or `None` to go by each bone's length.
    pub radius: Option<f32>,
    /// The directions that a bone may take, around its animated one.
    pub cone: Cone,
    /// In m/s², along the animated direction.
    pub pull: f32,
    /// In m/s².
    pub gravity: Vec3,
    /// In 1/m: the air's acceleration of a particle, over the square of their relative speed.
    pub drag: f32,
    /// In 1/s.
    pub damping: f32,
    pub friction: f32,
    pub time_scale: f32,
    /// `None` to go by the chains' load.
    pub substeps: Option<u32>,
    /// In m: a pivot that goes further in a step has jumped.
    pub teleport_distance: f32,
}

/// What moves during one step.
pub struct ChainStep<'a> {
    pub seconds: f32,
    /// The wearer's pose as the step ends.
    pub wearer: Pose,
    /// Two fields of velocity: that which carries the air along, and the kick that the particles get as it changes.
    pub fields: [Pose; 2],
    /// The share of the way to this frame's animated pose that the step covers.
    pub goal_share: f32,
    /// In m/s, with its gusts.
    pub wind: Vec3,
    pub zones: &'a [Zone],
    pub eddies: &'a [Eddy],
    pub colliders: &'a [SweptCollider],
    pub bvhs: &'a Bvhs,
    /// Whether these chains meet the collider of this index.
    pub meets: &'a dyn Fn(usize) -> bool,
}

/// The moment that a frame shows.
pub struct ChainView<'a> {
    /// How far through the last step it lies, from 0 to 1.
    pub blend: f32,
    /// The wearer's pose at that moment, and now.
    pub wearer: [Pose; 2],
    /// The last step's colliders, swept from that moment to now. It is empty if they are no longer the same ones.
    pub colliders: &'a [SweptCollider],
}
