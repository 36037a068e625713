//! Gusts and eddies: how the global wind changes with time.

use bevy::prelude::*;
use drape_core::{
    abi::{EDDY_PERIOD, Eddy},
    geometry::wave,
};

use crate::cloth::{
    components::ClothSettings,
    runtime::{FrameBuilder, ValidSettings},
};

/// The direction in which each eddy varies, and the one in which it blows. They are at right angles,
/// so the air neither gathers nor thins, and each axis gets a like share.
const EDDY_AXES: [[Vec3; 2]; 6] = {
    const fn thirds(x: f32, y: f32, z: f32) -> Vec3 {
        Vec3::new(x / 3.0, y / 3.0, z / 3.0)
    }
    [
        [thirds(2.0, 1.0, 2.0), thirds(1.0, 2.0, -2.0)],
        [thirds(1.0, 2.0, -2.0), thirds(-2.0, 2.0, 1.0)],
        [thirds(-2.0, 2.0, 1.0), thirds(2.0, 1.0, 2.0)],
        [thirds(2.0, -1.0, -2.0), thirds(2.0, 2.0, 1.0)],
        [thirds(2.0, 2.0, 1.0), thirds(1.0, -2.0, 2.0)],
        [thirds(1.0, -2.0, 2.0), thirds(2.0, -1.0, -2.0)],
    ]
};

/// Each eddy's wavelength over the one before, and its speed: the cube root, as Kolmogorov found.
const SHORTENING: f32 = 0.729;

const WEAKENING: f32 = 0.9;

/// How fast eddies change apart from being carried along, as a share of the wind's speed.
const CHURN: f32 = 0.2;

/// Each wave of the gusts: its cycles in a period, and its share of their height.
const GUST_WAVES: [(f64, f32); 3] = [(1.0, 0.5), (0.382, 0.3), (2.414, 0.2)];

/// The mean square of [`wave`].
const WAVE_MEAN_SQUARE: f32 = 8.0 / 15.0;

/// How far the gusts and eddies have gone, in cycles. Summing these step by step keeps the air
/// smooth while the settings change.
#[derive(Resource, Clone, Default)]
pub(super) struct Weather {
    pub gust_phase: f64,
    pub eddy_phases: [f32; EDDY_AXES.len()],
}

impl Weather {
    /// Moves on by one step, and gives its global wind. It adds the step's eddies to `eddies`.
    /// `speed` sets how fast they change.
    fn advance(
        &mut self,
        settings: &ClothSettings,
        speed: f32,
        seconds: f32,
        eddies: &mut Vec<Eddy>,
    ) -> Vec3 {
        self.gust_phase += f64::from(seconds) / f64::from(settings.gust_period);
        let gust =
            GUST_WAVES.map(|(rate, share)| share * wave((rate * self.gust_phase).fract() as f32));
        let wind = settings.wind * (1.0 + settings.gusts * gust.iter().sum::<f32>());
        if settings.turbulence == 0.0 || speed == 0.0 {
            return wind;
        }

        let squares: f32 = (0..EDDY_AXES.len() as i32).map(|it| WEAKENING.powi(2 * it)).sum();
        let mut share = settings.turbulence / (WAVE_MEAN_SQUARE * squares).sqrt();
        let mut wavelength = settings.eddy_size.max(1e-3);
        for ([varies, blows], phase) in EDDY_AXES.into_iter().zip(&mut self.eddy_phases) {
            let cycles_per_metre =
                (varies * EDDY_PERIOD as f32 / wavelength).round() / EDDY_PERIOD as f32;
            let rate = cycles_per_metre.dot(wind) + CHURN * speed / wavelength;
            // A wind beyond all reason must not spoil the air for good.
            *phase =
                Some((*phase - rate * seconds).fract()).filter(|it| it.is_finite()).unwrap_or(0.0);
            eddies.push(Eddy { cycles_per_metre, phase: *phase, share: share * blows, padding: 0 });
            (wavelength, share) = (wavelength * SHORTENING, share * WEAKENING);
        }
        wind
    }
}

/// Gives the ticks' steps their wind, or the step that settles cloths, for which the weather does not move on.
pub(super) fn advance_wind<const IS_SETTLING: bool>(
    mut weather: ResMut<Weather>,
    mut builder: ResMut<FrameBuilder>,
    settings: Res<ValidSettings>,
) {
    let weather = if IS_SETTLING { &mut weather.clone() } else { &mut *weather };
    let mean_speed = settings.wind.length();
    for step in builder.steps_mut(IS_SETTLING) {
        let zone_speed =
            step.wind_zones.iter().fold(0.0, |most, zone| zone.wind.length().max(most));
        let churning_speed = if mean_speed > 0.0 { mean_speed } else { zone_speed };
        step.wind = weather.advance(&settings, churning_speed, step.seconds, &mut step.eddies);
        step.air_travel =
            mean_speed * (1.0 + settings.gusts) * (1.0 + settings.turbulence) * step.seconds;
    }
}
