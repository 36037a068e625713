//! Cloth on animated bodies.

mod bodies;
mod chains;
mod deforming;
mod detail;
mod morphs;
mod motion;
mod motion_vectors;
mod painted;
mod passers_by;
mod real_meshes;
mod skin;
mod strides;

use super::{BACKEND, sized};
