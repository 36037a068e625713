//! The settings that all cloths share: gravity, air, substeps and the thresholds of a teleport.

use bevy::prelude::*;

use super::problem::{ClothProblem, check_finite, check_not_negative, check_positive, check_share};
use super::scales::check_substeps;
use crate::util::builders::builders;

/// The world that all cloths share. Changes apply at once.
///
/// Cloth takes one step for each tick of `Time<Fixed>`, so `Time<Virtual>` pauses and slows it with
/// the rest of the game.
#[derive(Resource, Reflect, Debug, Clone, Copy, PartialEq)]
#[reflect(Resource, Default, Clone)]
#[type_path = "bevy_drape"]
#[non_exhaustive]
pub struct ClothSettings {
    /// In m/s².
    pub gravity: Vec3,
    /// The mean velocity of the air, in m/s.
    pub wind: Vec3,
    /// How far the whole wind rises and falls about its mean, as a share of it from 0 to 1.
    pub gusts: f32,
    /// The usual time from one gust to the next, in s.
    pub gust_period: f32,
    /// The speed of the eddies that the wind carries along, as a root mean square and a share of
    /// the wind's speed there, from 0 to 1. Outdoors it is about 0.2.
    pub turbulence: f32,
    /// The wavelength of the largest eddies, in m. The smallest have a fifth of it.
    pub eddy_size: f32,
    /// In kg/m³. Zero is a vacuum.
    pub air_density: f32,
    /// Substeps in each step, from 1 to 1,000. More make cloth stiffer and cost time in proportion.
    ///
    /// With `None` each cloth follows its load: at 60 Hz, up to 48 while it or one that it can touch is taut, struck or
    /// shaken, and about 10 at rest. [`ClothSubsteps`](crate::ClothSubsteps) overrides this for one cloth.
    pub substeps: Option<u32>,
    /// A collider, anchor or bone that goes further than this in a step has teleported, in m.
    pub teleport_distance: f32,
    /// A collider, anchor or bone that turns by more than this has teleported too, in radians.
    pub teleport_angle: f32,
}

builders!(ClothSettings {
    with_gravity(gravity: Vec3),
    with_wind(wind: Vec3),
    with_gusts(gusts: f32),
    with_gust_period(gust_period: f32),
    with_turbulence(turbulence: f32),
    with_eddy_size(eddy_size: f32),
    with_air_density(air_density: f32),
    with_teleport_distance(teleport_distance: f32),
    with_teleport_angle(teleport_angle: f32);
    with_substeps(substeps: u32),
});

impl ClothSettings {
    pub(crate) fn check(&self) -> Result<(), ClothProblem> {
        check_finite("ClothSettings::gravity", self.gravity)?;
        check_finite("ClothSettings::wind", self.wind)?;
        check_share("ClothSettings::gusts", self.gusts)?;
        check_positive("ClothSettings::gust_period", self.gust_period)?;
        check_share("ClothSettings::turbulence", self.turbulence)?;
        check_positive("ClothSettings::eddy_size", self.eddy_size)?;
        check_not_negative("ClothSettings::air_density", self.air_density)?;
        check_positive("ClothSettings::teleport_distance", self.teleport_distance)?;
        check_positive("ClothSettings::teleport_angle", self.teleport_angle)?;
        check_substeps("ClothSettings::substeps", self.substeps.unwrap_or(1))
    }
}

impl Default for ClothSettings {
    fn default() -> Self {
        Self {
            gravity: Vec3::new(0.0, -9.81, 0.0),
            wind: Vec3::ZERO,
            gusts: 0.0,
            gust_period: 4.0,
            turbulence: 0.0,
            eddy_size: 3.0,
            air_density: 1.2,
            substeps: None,
            teleport_distance: 2.0,
            teleport_angle: 2.5,
        }
    }
}
