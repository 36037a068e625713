//! Cloth on animated bodies.

mod bodies;
mod detail;
mod morphs;
mod motion;
mod motion_vectors;
mod real_meshes;
mod skin;

use super::{BACKEND, sized};
