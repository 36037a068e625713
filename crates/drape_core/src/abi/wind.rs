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
        pub padding: u32 as RUST_ONLY,
    }
}

impl Zone {
    /// A box in the world that holds the zone.
    pub fn bounds(&self) -> Aabb3d {
        let half_size = Mat3::from_quat(Quat::from_array(self.rotation)).abs() * self.half_size;
        Aabb3d::new(self.origin.as_vec3() + self.offset, half_size + self.radius)
    }

    /// Whether the zone keeps all the global wind out of `bounds`.
    pub fn shelters(&self, bounds: &Aabb3d) -> bool {
        let local_from_world = Mat3A::from_quat(Quat::from_array(self.rotation)).transpose();
        let center = local_from_world * (bounds.center() - self.bounds().center());
        let beyond = center.abs() + local_from_world.abs() * bounds.half_size()
            - Vec3A::from(self.half_size);
        let outside = beyond.max(Vec3A::ZERO).length() + beyond.max_element().min(0.0);
        self.shelter == 1.0 && (self.radius - outside) * self.per_fade >= 1.0
    }
}
