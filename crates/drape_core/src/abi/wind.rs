//! Eddies, wind zones and drag, as the solvers see them.

use bevy_math::{
    bounding::{Aabb3d, BoundingVolume},
    prelude::*,
};

use super::{declare::shared, wgsl::RUST_ONLY};

shared! {
    /// The most wind zones in one step. Every particle tests each.
    pub const MOST_ZONES: usize = 1024;
    /// In m. Eddies repeat after this, so that their phase is exact at any cloth's origin.
    pub const EDDY_PERIOD: i32 = 1024;
    /// The air's drag along a triangle, as a share of the drag across it.
    pub const SKIN_FRICTION: f32 = 0.02;

    /// A plane wave in the wind.
    pub struct Eddy {
        pub cycles_per_metre: Vec3,
        pub phase: f32,
        /// The eddy's greatest velocity over the wind's speed.
        pub share: Vec3,
        pub padding: u32 as RUST_ONLY,
    }

    /// A wind zone: a rounded box with a wind of its own.
    pub struct Zone {
        pub rotation: [f32; 4] as "vec4f",
        pub origin: IVec3,
        /// The share of the global wind that the zone keeps out.
        pub shelter: f32,
        pub offset: Vec3,
        /// One over the depth at which the zone has its full strength.
        pub per_fade: f32,
        pub half_size: Vec3,
        pub radius: f32,
        pub wind: Vec3,
        /// `WORLD_SPACE`, or the space of the cloths that this copy of the zone is for.
        pub space: u32,
        /// How a shelter moves in that space, in m/s and rad/s. It takes its air along.
        pub velocity: Vec3,
        pub first_padding: u32 as RUST_ONLY,
        pub spin: Vec3,
        pub second_padding: u32 as RUST_ONLY,
    }
}

impl Zone {
    /// A box in the world that holds the zone.
    pub fn bounds(&self) -> Aabb3d {
        let half_size = Mat3::from_quat(Quat::from_array(self.rotation)).abs() * self.half_size;
        Aabb3d::new(self.origin.as_vec3() + self.offset, half_size + self.radius)
    }

    /// In m: how far outside its shape the zone acts. All the air within a shelter goes with it, so that part fades
    /// outwards.
    pub fn wake(&self) -> f32 {
        if self.shelter > 0.0 { self.per_fade.recip() } else { 0.0 }
    }

    /// In m: how far all of `bounds` lie inside the shape. It is negative if some of them are outside.
    pub fn depth_of(&self, bounds: &Aabb3d) -> f32 {
        let local_from_world = Mat3A::from_quat(Quat::from_array(self.rotation)).transpose();
        let center = local_from_world * (bounds.center() - self.bounds().center());
        let beyond = center.abs() + local_from_world.abs() * bounds.half_size()
            - Vec3A::from(self.half_size);
        self.radius - (beyond.max(Vec3A::ZERO).length() + beyond.max_element().min(0.0))
    }

    /// Whether the zone keeps all the global wind out of `bounds`.
    pub fn shelters(&self, bounds: &Aabb3d) -> bool {
        self.shelter == 1.0 && self.depth_of(bounds) * self.per_fade >= 1.0
    }

    /// In m/s: a bound on the speed of the zone's own air.
    pub fn air_speed(&self) -> f32 {
        let arm = self.half_size.length() + self.radius;
        self.wind.length() + self.velocity.length() + self.spin.length() * arm
    }
}
