//! Wind.

mod weather;
mod zones;

pub(crate) use weather::Weather;
pub(crate) use zones::place_zone;
