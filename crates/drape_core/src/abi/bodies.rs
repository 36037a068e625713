//! Rigid bodies that cloth pushes, as the solvers see them. `gpu/bodies.wgsl` explains the method, and
//! `gpu/types.wgsl` the fields.

use bevy_math::prelude::*;
use bytemuck::{Pod, Zeroable};

use super::colliders::SweptCollider;

/// `bindings.wgsl` has sums for this many.
pub const MOST_BODIES: usize = 1024;
/// In m/s: what a unit of a body's summed impulses does to it. The sum has room for 512 m/s.
const SPEED_UNIT: f32 = 1.0 / 4_194_304.0;
/// In kg. A lighter body takes the units of this one, or the cloth's own momentum would overflow them.
const LEAST_UNIT_MASS: f32 = 0.05;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Body {
    pub inverse_inertia: [[f32; 4]; 3],
    pub inverse_mass: Vec3,
    pub slot: u32,
    pub acceleration: Vec3,
    pub id: u32,
    pub angular_acceleration: Vec3,
    pub first_part: u32,
    pub shift: Vec3,
    pub part_count: u32,
    pub turn: Vec3,
    pub impulse_unit: f32,
    pub arm: f32,
    pub mobility: f32,
    pub padding: [u32; 2],
}

#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct ProxyOffset {
    pub shift: Vec3,
    pub id: u32,
    pub turn: Vec3,
    first_padding: u32,
    pub velocity: Vec3,
    second_padding: u32,
    pub spin: Vec3,
    third_padding: u32,
    pub recent: [Vec4; 2],
    pub usual: [Vec4; 2],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct BodyPart {
    pub rotation: [f32; 4],
    pub offset: Vec3,
    pub collider: u32,
    pub travel: [f32; 4],
    pub turn: [f32; 4],
    pub low: [f32; 4],
    pub high: [f32; 4],
    pub lever: [f32; 4],
}

impl Body {
    /// A body with no parts yet.
    pub fn new(inverse_mass: Vec3, inverse_inertia: Mat3) -> Self {
        let inverse_inertia = [0, 1, 2].map(|it| inverse_inertia.col(it).extend(0.0).to_array());
        let body = Self { inverse_inertia, inverse_mass, ..Zeroable::zeroed() };
        Self { impulse_unit: SPEED_UNIT * body.mass().max(LEAST_UNIT_MASS), ..body }
    }

    /// In kg, or zero if it cannot travel.
    pub fn mass(&self) -> f32 {
        Some(self.inverse_mass.max_element().recip()).filter(|it| it.is_finite()).unwrap_or(0.0)
    }

    pub fn inverse_inertia(&self) -> Mat3 {
        let [x, y, z] = self.inverse_inertia.map(|column| Vec3::from_slice(&column));
        Mat3::from_cols(x, y, z)
    }

    /// Has it take the impulses on `members`, which are indices into `colliders`. `center` is its
    /// centre of mass in the world as the step begins.
    pub fn take_on(
        &mut self,
        center: Vec3,
        members: impl Iterator<Item = u32> + Clone,
        colliders: &mut [SweptCollider],
        parts: &mut Vec<BodyPart>,
    ) {
        let lever_of = |it: &SweptCollider| (it.origin.as_vec3() - center) + it.offset;
        let arms = members
            .clone()
            .map(|it| &colliders[it as usize])
            .map(|it| lever_of(it).length() + it.arm);
        self.arm = arms.fold(1e-3, f32::max);
        let inertia = self.inverse_inertia();
        let turning = (0..3).map(|it| inertia.col(it).length()).fold(0.0, f32::max);
        self.mobility = self.inverse_mass.max_element() + self.arm * self.arm * turning;

        self.first_part = parts.len() as u32;
        for index in members {
            let collider = &mut colliders[index as usize];
            (collider.body, collider.impulse_unit) = (self.slot, self.impulse_unit);
            (collider.lever, collider.arm) = (lever_of(collider), self.arm);
            let [travel, turn, low, high, lever] =
                [collider.travel, collider.turn, collider.low, collider.high, collider.lever]
                    .map(|it| it.extend(0.0).to_array());
            let (rotation, offset) = (collider.rotation, collider.offset);
            parts.push(BodyPart {
                rotation,
                offset,
                collider: index,
                travel,
                turn,
                low,
                high,
                lever,
            });
        }
        self.part_count = parts.len() as u32 - self.first_part;
    }
}

impl ProxyOffset {
    /// Its own if it belongs to `body`, and none if it was left by an earlier one in that slot.
    pub fn of(self, body: &Body) -> Self {
        if self.id == body.id { self } else { Self { id: body.id, ..Default::default() } }
    }
}
