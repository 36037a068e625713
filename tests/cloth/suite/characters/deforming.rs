//! Colliders that follow a skinned or morphing mesh.
