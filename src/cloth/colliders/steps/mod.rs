//! Puts the colliders into each step, says which cloths they meet, and has new cloth start clear of meshes.

mod copying;
mod lifting;
mod listing;
mod waiting;
mod wearing;

pub(super) use copying::copy_colliders;
pub(super) use lifting::lift_starting_cloths;
pub(crate) use listing::ListedColliders;
pub(super) use listing::{await_colliders, list_colliders};
pub(super) use waiting::await_meshes;
pub(super) use wearing::find_wearers;
