//! Cloth on animated bodies.

mod automatic;
mod bodies;
mod chains;
mod deforming;
mod detail;
mod garments;
mod morphs;
mod motion;
mod motion_vectors;
mod painted;
mod passers_by;
mod real_meshes;
mod replay;
mod scaling;
mod skin;
mod strides;
mod wardrobe;

use super::{BACKEND, sized};
