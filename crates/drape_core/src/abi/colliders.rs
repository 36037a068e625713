//! A collider as the solvers see it, and how cloth keeps clear of one.

use std::mem::offset_of;

use bevy_math::{bounding::Aabb3d, prelude::*};

use super::{
    bvh::BvhEntry,
    cloth::{CollisionFilter, Layers},
    declare::shared,
    wgsl::RUST_ONLY,
};

shared! {
    /// The most colliders in one step. The GPU's broad phase has a bit for each.
    pub const MOST_COLLIDERS: usize = 4096;
    /// With no more colliders than this, testing each costs less than the broad phase.
    pub const FEW_COLLIDERS: usize = 4;
    /// The kind of collider that is a half-space.
    pub const PLANE: u32 = 0;
    /// The kind of collider that is a box with rounded edges. A sphere and a capsule are such boxes of no width.
    pub const ROUNDED_BOX: u32 = 1;
    /// The kind of collider that is a tapered capsule.
    pub const TAPERED: u32 = 2;
    /// The kind of collider that is a mesh, and stops cloth from both sides.
    pub const SHELL: u32 = 3;
    /// The kind of collider that is a mesh, and stops cloth from outside.
    pub const SOLID: u32 = 4;
    /// The kind of collider that is a mesh whose vertices move, and keeps cloth in front of its faces.
    pub const DEFORMING: u32 = 5;

    /// In sizes: how far from a particle its triangles can be touched.
    pub const TRIANGLE_REACH: f32 = 2.5;
    /// Thin fabric keeps this share of its particles' size from colliders.
    pub const CLEARANCE_SHARE: f32 = 0.2;
    /// In m: the most clearance that `CLEARANCE_SHARE` gives.
    pub const AMPLE_CLEARANCE: f32 = 0.002;
    /// In m/s. Cloth too near a face or a feature edge leaves no faster, since it keeps that speed.
    pub const LEAVING_SPEED: f32 = 0.1;
    /// In m/s. A particle found inside a convex collider is moved out at this rate, and gains no velocity from it.
    pub const EXIT_SPEED: f32 = 2.0;
    /// Three faces of a mesh make a corner. A path that still crosses one in the last pass is cancelled.
    pub const FACE_PASSES: u32 = 3;
    /// In m. A mesh's faces reach this far past their edges, so that rounding lets no path between two.
    pub const SEAM_OVERLAP: f32 = 1e-5;
    /// A correction under this share of the clearance cannot take a path through another face.
    pub const SETTLED_SHARE: f32 = 0.25;
    /// A feature edge's hard limit lies at this share of the clearance. The rest leaves a triangle room to tilt.
    pub const HARD_LIMIT_SHARE: f32 = 0.25;
    /// The most leverage that a feature edge has on a corner. Beside a pin, a free corner would have to move
    /// endlessly far to move the closest point.
    pub const GREATEST_LEVERAGE: f32 = 3.0;
    /// In m: a triangle that starts a substep nearer than this to a feature edge is on neither side of it.
    pub const ON_EDGE_DISTANCE: f32 = 1e-7;
    /// A direction leads into the collider if no more than this is left of it once a feature edge's faces have turned it.
    pub const LEAST_OUTWARD_SHARE: f32 = 0.1;
    /// In m: how far behind a deforming mesh's face cloth is brought back from, and the most clearance that
    /// `CLEARANCE_SHARE` gives there.
    pub const RECOVERY_DEPTH: f32 = 0.02;
    /// In m/s²: the hardest that a deforming mesh pushes cloth which is behind its face, or in the outer part of the
    /// clearance. Fabric bears that without stretching, so cloth that its pins hold inside a body stays calm.
    pub const RECOVERY_ACCELERATION: f32 = 200.0;
    /// The share of the clearance within which a deforming mesh stops cloth, however hard it is pulled.
    pub const FIRM_SHARE: f32 = 0.5;
    /// A particle counts as behind a deforming face if its way from the face is within this cosine of straight back.
    pub const BEHIND_COSINE: f32 = 0.7;
    /// The share of a particle's height over a deforming face by which that face counts as nearer, to break ties.
    pub const ALIGNMENT_BONUS: f32 = 0.01;

    /// The rows of the GPU's collider buffer that a `SweptCollider` takes.
    pub const COLLIDER_ROWS: u32 = (size_of::<SweptCollider>() / ROW_BYTES) as u32;
    /// The row of a `SweptCollider` that starts with `origin`.
    pub const COLLIDER_ORIGIN_ROW: usize = offset_of!(SweptCollider, origin) / ROW_BYTES;
    /// The row of a `SweptCollider` that starts with `offset`.
    pub const COLLIDER_OFFSET_ROW: usize = offset_of!(SweptCollider, offset) / ROW_BYTES;
    /// The row of a `SweptCollider` that starts with `travel`.
    pub const COLLIDER_TRAVEL_ROW: usize = offset_of!(SweptCollider, travel) / ROW_BYTES;
    /// The row of a `SweptCollider` that starts with `turn`.
    pub const COLLIDER_TURN_ROW: usize = offset_of!(SweptCollider, turn) / ROW_BYTES;
    /// The row of a `SweptCollider` that starts with `scale`.
    pub const COLLIDER_SCALE_ROW: usize = offset_of!(SweptCollider, scale) / ROW_BYTES;
    /// The row of a `SweptCollider` that starts with `low`.
    pub const COLLIDER_LOW_ROW: usize = offset_of!(SweptCollider, low) / ROW_BYTES;
    /// The row of a `SweptCollider` that starts with `high`.
    pub const COLLIDER_HIGH_ROW: usize = offset_of!(SweptCollider, high) / ROW_BYTES;
    /// The row of a `SweptCollider` that starts with `layers`.
    pub const COLLIDER_LAYERS_ROW: usize = offset_of!(SweptCollider, layers) / ROW_BYTES;
    /// The row of a `SweptCollider` that starts with `lever`.
    pub const COLLIDER_LEVER_ROW: usize = offset_of!(SweptCollider, lever) / ROW_BYTES;
    /// The row of a `SweptCollider` that starts with `phases`.
    pub const COLLIDER_PHASES_ROW: usize = offset_of!(SweptCollider, phases) / ROW_BYTES;

    /// The row of a `SweptCollider` that starts with `space`.
    pub const COLLIDER_SPACE_ROW: usize = offset_of!(SweptCollider, space) / ROW_BYTES;
    /// The row of a `SweptCollider` that starts with `growth`.
    pub const COLLIDER_GROWTH_ROW: usize = offset_of!(SweptCollider, growth) / ROW_BYTES;

    /// A collider during one step. `colliders/buffer.wgsl` reads it row by row, and takes `rotation` to come first.
    pub struct SweptCollider {
        /// The rotation at the start of the step. `origin` and `offset` give the centre then.
        pub rotation: [f32; 4] as "vec4f",
        pub origin: IVec3,
        pub kind: u32,
        pub offset: Vec3,
        /// The coefficient of friction, or a negative number to use the fabric's. Read it by `friction_or`.
        pub friction: f32,
        pub travel: Vec3,
        pub radius: f32,
        /// The step's rotation as axis times angle.
        pub turn: Vec3,
        /// Triangles of this size or less need not meet the collider's feature edges.
        pub finest_edge_cell: f32,
        /// The scale of the collider's BVHs as the step ends. For a rounded box, this is the half size.
        pub scale: Vec3,
        /// Where the BVH of the feature edges begins. That of the faces follows it. A deforming mesh has only the latter.
        pub first_entry: u32,
        /// With `high`, the box in the world that the collider sweeps in the step.
        pub low: Vec3,
        /// How far any point of the surface moves, in m. For a plane, the point at its centre.
        pub sweep: f32,
        pub high: Vec3,
        /// How much a tapered capsule narrows for each metre up. Its `radius` is the smaller one.
        pub slope: f32,
        pub layers: Layers as "vec2u",
        /// The slot of the body that the collider is a part of.
        pub body: u32,
        /// The `arm` of the collider's body.
        pub arm: f32,
        /// From the body's centre of mass to the collider's own centre.
        pub lever: Vec3,
        /// The body's `impulse_unit`, or zero without a body.
        pub impulse_unit: f32,
        /// Where a deforming mesh is among its three key shapes, from 0 to 2, as the step begins and as it ends.
        pub phases: Vec2,
        /// In radians: the most that a joint of a deforming mesh turns in the step.
        pub joint_swing: f32,
        /// The character that the collider is a part of, or `NO_WEARER`.
        pub wearer: u32,
        /// `WORLD_SPACE`, or the space of the cloths that this copy of the collider is for.
        pub space: u32,
        /// The collider's part of the frame's `TouchSums`, which is empty if no game listens. A cloth's is at its slot
        /// modulo the count.
        pub first_touch: u32,
        pub touch_count: u32,
        pub padding: u32 as RUST_ONLY,
        /// What a rigid mesh's `scale` gains in the step.
        pub growth: Vec3,
        pub last_padding: u32 as RUST_ONLY,
    }
}

/// The GPU keeps colliders in one buffer with their BVHs, whose entries are its rows.
const ROW_BYTES: usize = size_of::<BvhEntry>();

impl SweptCollider {
    /// The box in the world that the collider sweeps.
    pub fn bounds(&self) -> Aabb3d {
        Aabb3d { min: self.low.into(), max: self.high.into() }
    }

    pub fn filter(&self) -> CollisionFilter {
        CollisionFilter { layers: self.layers, wearer: self.wearer, space: self.space }
    }

    /// In radians: how far the collider turns in the step, if it is a limb or has some.
    pub fn swing(&self) -> f32 {
        if self.kind == TAPERED { self.turn.length() } else { self.joint_swing }
    }

    /// The bytes that tell one still collider from another. A snapshot has a checksum of them, so a change to them wakes
    /// the cloths of older ones.
    pub fn still_bytes(&self) -> &[u8] {
        &bytemuck::bytes_of(self)[..offset_of!(Self, phases)]
    }

    /// The same sweep, so many whole `metres` away.
    pub fn shifted(self, metres: IVec3) -> Self {
        let (shift, rounding) = (metres.as_vec3(), 1e-6 * metres.abs().max_element() as f32);
        Self {
            origin: self.origin.wrapping_add(metres),
            low: self.low + shift - rounding,
            high: self.high + shift + rounding,
            ..self
        }
    }

    /// One sweep through this step and the `next`. Cloth does not push the collider's body in it.
    pub fn followed_by(self, next: &Self) -> Self {
        let turn = Quat::from_scaled_axis(next.turn) * Quat::from_scaled_axis(self.turn);
        Self {
            travel: self.travel + next.travel,
            turn: (if turn.w < 0.0 { -turn } else { turn }).to_scaled_axis(),
            scale: self.scale + next.growth,
            growth: self.growth + next.growth,
            low: self.low.min(next.low),
            high: self.high.max(next.high),
            sweep: self.sweep + next.sweep,
            impulse_unit: 0.0,
            phases: self.phases.with_y(next.phases.y),
            joint_swing: self.joint_swing + next.joint_swing,
            ..self
        }
    }

    /// The collider's own coefficient of friction, or `fabric` if it has none.
    pub fn friction_or(&self, fabric: f32) -> f32 {
        if self.friction < 0.0 { fabric } else { self.friction }
    }
}
