//! Gusts, eddies and zones as the solvers see them. `gpu/wind.wgsl` explains the fields.

use bevy_math::{
    bounding::{Aabb3d, BoundingVolume},
    prelude::*,
};
use bytemuck::{Pod, Zeroable};

/// Every particle looks at each.
pub const MOST_ZONES: usize = 1024;
/// In m. Eddies repeat after this, so that their phase is exact at any cloth's origin.
pub const EDDY_PERIOD: i32 = 1024;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Eddy {
    pub cycles_per_metre: Vec3,
    pub phase: f32,
    pub share: Vec3,
    pub padding: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Zone {
    pub rotation: [f32; 4],
    pub origin: IVec3,
    pub shelter: f32,
    pub offset: Vec3,
    pub per_fade: f32,
    pub half_size: Vec3,
    pub radius: f32,
    pub wind: Vec3,
    pub padding: u32,
}

impl Zone {
    /// A box in the world that holds it.
    pub fn bounds(&self) -> Aabb3d {
        let half_size = Mat3::from_quat(Quat::from_array(self.rotation)).abs() * self.half_size;
        Aabb3d::new(self.origin.as_vec3() + self.offset, half_size + self.radius)
    }

    /// Whether it keeps all the global wind out of `bounds`.
    pub fn shelters(&self, bounds: &Aabb3d) -> bool {
        let local_from_world = Mat3A::from_quat(Quat::from_array(self.rotation)).transpose();
        let center = local_from_world * (bounds.center() - self.bounds().center());
        let beyond = center.abs() + local_from_world.abs() * bounds.half_size()
            - Vec3A::from(self.half_size);
        let outside = beyond.max(Vec3A::ZERO).length() + beyond.max_element().min(0.0);
        self.shelter == 1.0 && (self.radius - outside) * self.per_fade >= 1.0
    }
}
