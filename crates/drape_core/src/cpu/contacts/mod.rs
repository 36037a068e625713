//! `SelfCollision::Particles`: contacts between particles, and the sums that all contacts between cloth add to.

mod boxes;
mod broad_phase;
mod discs;
mod narrow_phase;
mod scattered;
mod stages;
mod sums;
mod tile_pair;

pub(super) use discs::shape_discs;
pub(super) use stages::{ContactMemory, ContactSearch, ContactStages};
pub(super) use sums::{
    add_correction, count_contacts, one_to_fixed_point, take_corrections, to_fixed_point,
};
