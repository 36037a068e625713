//! Rigid bodies that cloth pushes, as the solvers see them. `bodies.wgsl` explains the method.

use bevy_math::prelude::*;
use bytemuck::Zeroable;

use super::{colliders::SweptCollider, declare::shared, islands::REACH_SAFETY, wgsl::RUST_ONLY};

shared! {
    /// The most bodies that cloth can push at once.
    pub const MOST_BODIES: usize = 1024;
    /// The words that the GPU keeps for each body's sums: impulse, moment, the mass that touched, and one spare.
    pub const REACTION_WORDS: usize = 8;
    /// Tethers are springs, on which a body would bounce for ever. So it gives like a sandbag: for a moment it
    /// moves with this much more than the velocity that contacts give it. That takes energy and no momentum.
    pub const BODY_GIVE: f32 = 1.5;
    /// How long a proxy offset's `recent` remembers. Swings with periods from this to `USUAL_SECONDS` are damped most.
    pub const RECENT_SECONDS: f32 = 0.02;
    /// How long a proxy offset's `usual` remembers.
    pub const USUAL_SECONDS: f32 = 0.15;

    /// A rigid body during one step. Vectors are in the world's axes.
    pub struct Body {
        pub inverse_inertia: [[f32; 4]; 3] as "mat3x3f",
        pub inverse_mass: Vec3,
        pub slot: u32,
        /// This and the next three vectors are the `ClothPush` that the body's engine has applied in this step.
        pub acceleration: Vec3,
        /// Never zero, and new for each body that takes the slot.
        pub id: u32,
        pub angular_acceleration: Vec3,
        pub first_part: u32,
        pub shift: Vec3,
        pub part_count: u32,
        pub turn: Vec3,
        /// In N·s: a unit of the body's summed impulses. Times `arm`, it is a unit of their moments.
        pub impulse_unit: f32,
        /// From the body's centre of mass to its furthest point.
        pub arm: f32,
        /// The most speed that an impulse gives the point where it acts, in 1/kg.
        pub mobility: f32,
        pub padding: [u32; 2] as RUST_ONLY,
    }

    /// How far the solver's proxy of a body is ahead of the engine's body.
    #[derive(Default)]
    pub struct ProxyOffset {
        pub shift: Vec3,
        /// The `id` of the body that left this record in the slot.
        pub id: u32,
        pub turn: Vec3,
        first_padding: u32 as RUST_ONLY,
        pub velocity: Vec3,
        second_padding: u32 as RUST_ONLY,
        pub spin: Vec3,
        third_padding: u32 as RUST_ONLY,
        /// The velocity and the spin that contacts have given the proxy lately.
        pub recent: [Vec4; 2] as "mat2x3f",
        /// The running mean of `recent`.
        pub usual: [Vec4; 2] as "mat2x3f",
    }

    /// The fields of a body's collider that its proxy offset changes, as the engine has them.
    pub struct BodyPart {
        pub rotation: [f32; 4] as "vec4f",
        pub offset: Vec3,
        pub collider: u32,
        pub travel: [f32; 4] as "vec3f",
        pub turn: [f32; 4] as "vec3f",
        pub low: [f32; 4] as "vec3f",
        pub high: [f32; 4] as "vec3f",
        pub lever: [f32; 4] as "vec3f",
    }
}

/// In m/s: what a unit of a body's summed impulses does to it. The sum has room for 512 m/s.
const SPEED_UNIT: f32 = 1.0 / 4_194_304.0;
/// In kg. A lighter body takes the units of this one, or the cloth's own momentum would overflow them.
const LEAST_UNIT_MASS: f32 = 0.05;
/// In kg. A heavier body takes the units of this one, or the pull of a sail on a ship would round to nothing.
const GREATEST_UNIT_MASS: f32 = 16.0;

impl Body {
    /// A body with no parts yet.
    pub fn new(inverse_mass: Vec3, inverse_inertia: Mat3) -> Self {
        let inverse_inertia = [0, 1, 2].map(|it| inverse_inertia.col(it).extend(0.0).to_array());
        let body = Self { inverse_inertia, inverse_mass, ..Zeroable::zeroed() };
        Self {
            impulse_unit: SPEED_UNIT * body.mass().clamp(LEAST_UNIT_MASS, GREATEST_UNIT_MASS),
            ..body
        }
    }

    /// The mass in kg, or zero if the body cannot travel.
    pub fn mass(&self) -> f32 {
        Some(self.inverse_mass.max_element().recip()).filter(|it| it.is_finite()).unwrap_or(0.0)
    }

    pub fn parts<'a>(&self, all: &'a [BodyPart]) -> &'a [BodyPart] {
        &all[self.first_part as usize..][..self.part_count as usize]
    }

    pub fn inverse_inertia(&self) -> Mat3 {
        let [x, y, z] = self.inverse_inertia.map(|column| Vec3::from_slice(&column));
        Mat3::from_cols(x, y, z)
    }

    /// In 1/kg: the most speed that an impulse gives the point at `lever` from the centre of mass, where it acts.
    pub fn mobility_at(&self, lever: Vec3) -> f32 {
        let turning =
            |axis: Vec3| lever.cross(axis).dot(self.inverse_inertia() * lever.cross(axis));
        self.inverse_mass.max_element() + Vec3::AXES.map(turning).iter().sum::<f32>()
    }

    /// Lets the body's sums take the moments of impulses that act up to `arm` from its centre.
    pub fn lengthen_arm(&mut self, arm: f32, colliders: &mut [SweptCollider], parts: &[BodyPart]) {
        self.arm = self.arm.max(arm);
        self.parts(parts).iter().for_each(|it| colliders[it.collider as usize].arm = self.arm);
    }

    /// Has the body take the impulses on `members`: each is an index into `colliders`, and the way from the body's centre of
    /// mass to that collider's as the step begins.
    pub fn attach_colliders(
        &mut self,
        members: &[(u32, Vec3)],
        colliders: &mut [SweptCollider],
        parts: &mut Vec<BodyPart>,
    ) {
        let arms = members.iter().map(|&(it, lever)| lever.length() + colliders[it as usize].arm);
        self.arm = arms.fold(1e-3, f32::max);
        let inertia = self.inverse_inertia();
        let turning = (0..3).map(|it| inertia.col(it).length()).fold(0.0, f32::max);
        self.mobility = self.inverse_mass.max_element() + self.arm * self.arm * turning;

        self.first_part = parts.len() as u32;
        for &(index, lever) in members {
            let collider = &mut colliders[index as usize];
            (collider.body, collider.impulse_unit) = (self.slot, self.impulse_unit);
            (collider.lever, collider.arm) = (lever, self.arm);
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
    /// In m: how far the offset can take a point `arm` from the body's centre within `seconds`.
    pub fn reach(&self, arm: f32, seconds: f32) -> f32 {
        let turn = self.turn.length() + REACH_SAFETY * seconds * self.spin.length();
        self.shift.length() + REACH_SAFETY * seconds * self.velocity.length() + turn * arm
    }

    /// This offset if it belongs to `body`, and none if an earlier body left it in that slot.
    pub fn of(self, body: &Body) -> Self {
        if self.id == body.id { self } else { Self { id: body.id, ..Default::default() } }
    }
}
