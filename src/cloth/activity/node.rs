//! A live cloth, or one piece of it, while a frame decides how hard it is to work.

use bevy::math::bounding::Aabb3d;
use bytemuck::Pod;
use drape_core::abi::CollisionFilter;

use crate::cloth::components::ClothActivity;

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
    pub found: Findings,
    /// The node would sleep, were it alone.
    pub can_sleep: bool,
    pub activity: ClothActivity,
    /// The cloth takes half its substeps.
    pub is_halved: bool,
}

/// What is found to act on a node.
#[derive(Clone, Copy, Default)]
pub(super) struct Findings {
    /// The sum of the checksums of all of it, while the node is calm.
    pub surroundings: u32,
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
    /// Adds `influence` to the checksum of a calm node's surroundings. The order does not matter.
    pub fn note<T: Pod>(&mut self, influence: &T) {
        self.note_bytes(bytemuck::bytes_of(influence));
    }

    pub fn note_bytes(&mut self, influence: &[u8]) {
        if self.is_calm {
            let checksum = crc32fast::hash(influence);
            self.found.surroundings = self.found.surroundings.wrapping_add(checksum);
        }
    }
}
