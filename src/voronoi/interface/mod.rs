//! What users set, hear and call, apart from the simulation's resource.

pub(super) mod authoring;
pub(super) mod finder;
pub(super) mod messages;
pub(super) mod problem;
pub(super) mod settings;
