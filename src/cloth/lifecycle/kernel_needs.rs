//! Matches what a scene uses with the kernels that the GPU has compiled.
//!
//! A new cloth waits for all that it may need. One that is running goes on without a feature that
//! turns up later, for as long as that compiles, since stopping would show more.

use bevy::{ecs::system::SystemParam, prelude::*};
use drape_core::frame::SolverFrame;

use super::{Backend, authored::AuthoredItem};
use crate::cloth::{
    components::{ClothCollider, ClothColliderShape, ClothSettings, SelfCollision, WindZone},
    solver::KernelGroup,
};

/// What any cloth in the world may meet.
#[derive(SystemParam)]
pub(crate) struct Environment<'w, 's> {
    settings: Res<'w, ClothSettings>,
    zones: Query<'w, 's, (), With<WindZone>>,
    colliders: Query<'w, 's, &'static ClothCollider>,
}

impl Backend {
    /// Requests every group that a cloth may need from its first step, and says whether all are there.
    pub(super) fn can_start(&self, cloth: &AuthoredItem, environment: &Environment) -> bool {
        let Environment { settings, zones, colliders } = environment;
        let mode = cloth.self_collision.copied().unwrap_or_default();
        let is_needed = |group: &KernelGroup| match group {
            KernelGroup::Base => true,
            KernelGroup::Contacts => mode == SelfCollision::Particles,
            KernelGroup::Surface => mode == SelfCollision::Surface,
            KernelGroup::Gas => cloth.has_pressure,
            KernelGroup::Wind => settings.turbulence > 0.0 || !zones.is_empty(),
            KernelGroup::FeatureEdges => {
                colliders.iter().any(|it| it.shape != ClothColliderShape::Plane)
            }
        };
        let needed = KernelGroup::ALL.into_iter().filter(is_needed);
        needed.filter(|&it| !self.request(it)).count() == 0 && self.is_ready()
    }

    /// Takes uneven wind and feature edges out of a frame's steps while their kernels compile.
    pub(super) fn drop_uncompiled_stages(&self, frame: &mut SolverFrame) {
        for step in &mut frame.steps {
            if step.has_uneven_wind() && !self.request(KernelGroup::Wind) {
                (step.zone_count, step.eddy_count) = (0, 0);
            }
            if step.has_feature_edges != 0 && !self.request(KernelGroup::FeatureEdges) {
                step.has_feature_edges = 0;
            }
        }
    }
}
