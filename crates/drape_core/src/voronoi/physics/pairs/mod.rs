//! The pairs that the detectors do not list: circles with walls, segments and sensors.

mod sensors;
mod survey;

pub(super) use sensors::Sensors;
pub(super) use survey::Survey;
