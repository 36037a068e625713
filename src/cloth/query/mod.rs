//! Questions that games ask about where cloth is.

mod ray_cast;
mod world_bounds;

#[cfg(feature = "avian")]
pub(crate) use world_bounds::world_bounds;

pub use ray_cast::{ClothHit, ClothRayCast};
