//! Keeps cloth out of the colliders, however fast either moves.

mod broad_phase;
mod buffer;
mod bvh;
mod candidates;
mod clearance;
mod clearing;
mod convex;
mod deforming;
mod faces;
mod feature_edge_contact;
mod feature_edges;
mod limits;
mod posed;
mod reactions;
mod response;
mod touches;

pub(super) use broad_phase::find_collider_candidates;
pub(super) use buffer::{BoxColumns, ColliderBuffer};
pub(super) use candidates::TileColliders;
pub(super) use clearing::clear_shown;
pub(super) use convex::{nearest_on_rounded_box, nearest_surface};
pub(super) use faces::avoid_faces;
pub(super) use feature_edges::meet_feature_edges;
pub(super) use limits::apply_limits;
pub(super) use posed::PosedCollider;
pub(super) use reactions::Reaction;
pub(super) use response::avoid_colliders;
