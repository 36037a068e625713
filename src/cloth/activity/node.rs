//! A live cloth, or one piece of it, while a frame decides how hard it is to work.

use bevy::{
    math::{DAffine3, bounding::Aabb3d},
    prelude::*,
};
use bytemuck::Pod;
use drape_core::abi::{AttachmentConstraint, CollisionFilter, GRAB, PLANE, SweptCollider, Zone};

use crate::cloth::components::ClothActivity;

/// The share of its distance from the origin by which rounding can change a place.
const PLACE_ROUNDING: f32 = 1e-6;
/// Lies on no axis and no diagonal, so that any turn moves it.
const UNEVEN: Vec3 = Vec3::new(0.31, 0.57, 0.83);

#[derive(Clone, Copy)]
pub(super) struct IslandNode {
    /// These are the cloth's, as in `ClothParams`.
    pub slot: u32,
    pub filter: CollisionFilter,
    pub carrier: u32,
    pub self_collides: bool,
    pub particle_count: u32,
    /// The node is a piece. In the root of an island, once they are levelled: some node of the island is.
    pub is_piece: bool,
    /// Where the node can be touched: as last measured, and by the end of this frame.
    pub measured: Aabb3d,
    pub reach: Aabb3d,
    /// The least that the cloth's own state and level of detail allow, sleep aside.
    pub least_activity: ClothActivity,
    pub is_pinned: bool,
    /// The node takes no steps whatever is near it: it has fallen out of the world, or would fall through a mesh that is being
    /// indexed.
    pub is_stranded: bool,
    pub feels_air: bool,
    /// The node was slow when last measured, and nothing has been found to move it.
    pub is_calm: bool,
    /// The map into the cloth's rest shape, by its first anchor. A teleport moves that with the cloth.
    pub rest_from_space: DAffine3,
    pub found: Findings,
    /// The node would sleep, were it alone.
    pub can_sleep: bool,
    pub activity: ClothActivity,
    /// The cloth takes half its substeps.
    pub is_halved: bool,
}

/// The surroundings as the cloth itself sees them, which a teleport that takes them along changes only by rounding.
#[derive(Clone, Copy, Default)]
pub(super) struct Layout {
    /// The checksum of all that has no place or direction.
    checksum: u32,
    /// The sum of the places and directions of the rest, and in m how far rounding can have changed that.
    sum: Vec3,
    rounding: f32,
}

impl Layout {
    pub fn matches(&self, other: &Self) -> bool {
        self.checksum == other.checksum
            && self.sum.abs_diff_eq(other.sum, self.rounding + other.rounding)
    }
}

/// What is found to act on a node.
#[derive(Clone, Copy, Default)]
pub(super) struct Findings {
    /// The sum of the checksums of all of it, while the node is calm.
    pub surroundings: u32,
    pub layout: Layout,
    pub has_unsteady_wind: bool,
    /// A zone keeps the global wind off the whole node.
    pub has_shelter: bool,
    /// A grab, a force or a body.
    pub has_load: bool,
    /// A body or an impulse, which needs every tick's own step.
    pub needs_every_step: bool,
    /// In m: the furthest that a collider goes in a step, and that the air of a zone does.
    pub sweep: f32,
    pub zone_travel: f32,
}

impl IslandNode {
    /// Adds `influence` to the checksum of a calm node's surroundings. The order does not matter. It must have no place and no
    /// direction.
    pub fn note<T: Pod>(&mut self, influence: &T) {
        let checksum = self.note_exactly(bytemuck::bytes_of(influence));
        self.found.layout.checksum = self.found.layout.checksum.wrapping_add(checksum);
    }

    /// The same for an influence that has one. It gives what it added, and leaves the layout alone.
    pub fn note_exactly(&mut self, influence: &[u8]) -> u32 {
        let checksum = if self.is_calm { crc32fast::hash(influence) } else { 0 };
        self.found.surroundings = self.found.surroundings.wrapping_add(checksum);
        checksum
    }

    pub fn note_direction(&mut self, direction: Vec3) {
        self.note_exactly(bytemuck::bytes_of(&direction));
        self.lay_out(direction, 1e-5 * direction.length());
    }

    /// Adds a `vector` of the cloth's space to the layout.
    fn lay_out(&mut self, vector: Vec3, rounding: f32) {
        self.found.layout.sum += (self.rest_from_space.matrix3 * vector.as_dvec3()).as_vec3();
        self.found.layout.rounding += rounding;
    }

    /// The way from the cloth to a place, and how far rounding can have changed it.
    fn way_to(&self, origin: IVec3, offset: Vec3) -> (Vec3, f32) {
        let in_rest = self.rest_from_space.transform_point3(origin.as_dvec3() + offset.as_dvec3());
        let way = (self.rest_from_space.matrix3.transpose() * in_rest).as_vec3();
        (way, PLACE_ROUNDING * (origin.abs().max_element() as f32 + way.length() + 10.0))
    }

    /// Adds a shape of these sizes at a pose to the layout.
    fn lay_out_shape(&mut self, origin: IVec3, offset: Vec3, rotation: [f32; 4], size: Vec3) {
        let (way, rounding) = self.way_to(origin, offset);
        self.lay_out(way + Quat::from_array(rotation) * size, rounding + 1e-5 * size.length());
    }

    pub fn note_anchor(&mut self, world_from_rest: DAffine3) {
        self.note_exactly(bytemuck::bytes_of(&world_from_rest.to_cols_array()));
        let (origin, offset) = drape_core::abi::split_metres(world_from_rest.translation);
        let (way, rounding) = self.way_to(origin, offset);
        self.lay_out(way + (world_from_rest.matrix3 * UNEVEN.as_dvec3()).as_vec3(), rounding);
    }

    pub fn note_collider(&mut self, collider: &SweptCollider) {
        if !self.is_calm {
            return;
        }
        self.note_exactly(collider.still_bytes());
        let SweptCollider { origin, offset, rotation, scale, radius, friction, .. } = *collider;
        if collider.kind == PLANE {
            // A plane is the same wherever along it its centre is.
            let (normal, (way, rounding)) =
                (Quat::from_array(rotation) * Vec3::Y, self.way_to(origin, offset));
            self.lay_out(normal * (way.dot(normal) + UNEVEN.x + friction), rounding);
        } else {
            self.lay_out_shape(
                origin,
                offset,
                rotation,
                scale + UNEVEN * (2.0 + radius + friction),
            );
        }
    }

    pub fn note_zone(&mut self, zone: &Zone) {
        if self.is_calm {
            self.note_exactly(bytemuck::bytes_of(zone));
            self.lay_out_shape(
                zone.origin,
                zone.offset,
                zone.rotation,
                zone.half_size + UNEVEN * (zone.radius + zone.shelter),
            );
            self.lay_out(zone.wind + zone.velocity, 1e-5 * zone.air_speed());
        }
    }

    pub fn note_attachment(&mut self, attachment: &AttachmentConstraint) {
        self.note_exactly(bytemuck::bytes_of(attachment));
        self.note(&[attachment.first_term, attachment.term_count, attachment.line.to_bits()]);
        if attachment.kind == GRAB {
            let (way, rounding) = self.way_to(attachment.origin, attachment.offset);
            self.lay_out(way, rounding);
        }
    }
}
