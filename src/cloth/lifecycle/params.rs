use bevy::prelude::*;
use drape_core::abi::{ClothParams, LIVE, SETTLING};

use crate::cloth::components::{ClothGuide, Fabric, Pressure, SelfCollision};

pub(crate) trait Authoring {
    const TETHER_STIFFENING: f32;
    const GREATEST_LIFT_RATIO: f32;
    const LEAST_STIFFNESS: f32;
    const GREATEST_THICKNESS: f32;
    const UNLIMITED: f32;
    const SETTLING_DAMPING: f32;
    fn run(
        &mut self,
        fabric: &Fabric,
        mode: SelfCollision,
        own_density: Option<f32>,
        gravity: Vec3,
    );
    fn keep_surface(&mut self, cell: f32);
    fn inflate(&mut self, pressure: &Pressure);
    fn guide(&mut self, guide: &ClothGuide);
    fn settle(&mut self);
}

impl Authoring for ClothParams {
    /// How much stiffer tethers are than the fabric under an even load. Any stiffer, and a ball
    /// could not stretch a net; any softer, and a hanging strip would pass its length by over 1%.
    const TETHER_STIFFENING: f32 = 100.0;

    const GREATEST_LIFT_RATIO: f32 = 10.0;

    /// Keeps compliances finite in `f32` after the division by the substep's square.
    const LEAST_STIFFNESS: f32 = 1e-12;

    /// The hash's coarsest cells are 2,048 m.
    const GREATEST_THICKNESS: f32 = 1000.0;

    /// In m.
    const UNLIMITED: f32 = 1e15;

    /// In 1/s: near the critical damping of a metre of hanging cloth.
    const SETTLING_DAMPING: f32 = 6.0;

    /// Sets the cloth running with a fabric that has passed its check.
    fn run(
        &mut self,
        fabric: &Fabric,
        mode: SelfCollision,
        own_density: Option<f32>,
        gravity: Vec3,
    ) {
        let stiffness =
            Vec3::new(fabric.weft_stiffness, fabric.warp_stiffness, fabric.shear_stiffness);
        self.stretch_compliance = stiffness.max(Vec3::splat(Self::LEAST_STIFFNESS)).recip();
        self.bending_compliance = fabric.bending.max(Self::LEAST_STIFFNESS).recip();
        self.step_kind = LIVE;
        self.self_collides = u32::from(mode != SelfCollision::Off);
        self.mass_scale = if own_density.is_some() { 1.0 } else { fabric.density };
        self.thickness = fabric.thickness.min(Self::GREATEST_THICKNESS);
        self.can_tear = fabric.strength.is_some().into();
        self.friction = fabric.friction;
        self.damping = fabric.damping;
        // The air meets a closed cloth's front and back, and pushes on one of them.
        self.drag = fabric.drag * if self.rest_volume == 0.0 { 1.0 } else { 0.5 };
        self.lift_ratio =
            (fabric.lift / fabric.drag.max(f32::MIN_POSITIVE)).min(Self::GREATEST_LIFT_RATIO);

        let density = own_density.unwrap_or(fabric.density);
        self.strain_per_metre = density * gravity.length() * self.stretch_compliance.xy();
        let inertia = 0.5 * density * self.longest_tether * self.longest_tether;
        self.tether_stiffness =
            (Self::TETHER_STIFFENING * stiffness.xy().max_element() / inertia).min(f32::MAX);
    }

    /// Has a running cloth collide as a surface. `cell` is the mean size of its particles. As
    /// against colliders, thin fabric keeps a fifth of that, up to 2 mm. Coarse cloth keeps a tenth,
    /// without which its contacts are too shallow to hold a heap.
    fn keep_surface(&mut self, cell: f32) {
        self.surface_thickness = (0.2 * cell).min(0.002).max(0.1 * cell).max(self.thickness);
    }

    /// Fills a closed cloth that is running. The gas holds its shape, and tethers would only keep
    /// it from swelling.
    fn inflate(&mut self, pressure: &Pressure) {
        (self.gas_pressure, self.ambient_pressure) =
            (pressure.gauge + pressure.ambient, pressure.ambient);
        if self.is_inflated() {
            self.tether_stiffness = 0.0;
        }
    }

    fn guide(&mut self, guide: &ClothGuide) {
        self.is_guided =
            u32::from(guide.max_distance.or(guide.backstop).is_some() || guide.pull > 0.0);
        [self.max_distance, self.backstop] =
            [guide.max_distance, guide.backstop].map(|it| it.unwrap_or(Self::UNLIMITED));
        self.pull = guide.pull;
    }

    /// Has a cloth that is running take the steps that settle it, and no others.
    fn settle(&mut self) {
        (self.step_kind, self.damping) = (SETTLING, self.damping.max(Self::SETTLING_DAMPING));
    }
}
