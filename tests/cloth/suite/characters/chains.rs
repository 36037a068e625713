//! Chains of bones.
