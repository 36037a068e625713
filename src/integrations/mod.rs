//! Bridges to other crates, each behind a feature and built on the public API alone.

#[cfg(feature = "avian")]
pub(crate) mod avian;
#[cfg(feature = "gltf")]
pub(crate) mod gltf;
#[cfg(feature = "picking")]
pub(crate) mod picking;
