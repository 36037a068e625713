//! The scenes. Each is the same on every run.

use std::f32::consts::{PI, TAU};

use bevy::prelude::*;
use bevy_drape::{prelude::*, voronoi::Disc};
use fastrand::Rng;

/// The smallest radius, in m.
pub const RADIUS: f32 = 0.1;
/// Steps a second.
pub const STEP_RATE: f32 = 60.0;
/// The mean speed of the smallest circles in a gas: a quarter of their radius a step.
const SPEED: f32 = 0.25 * RADIUS * STEP_RATE;
/// The share of a gas's area that its circles cover.
const COVER: f32 = 0.3;
/// The width of a gas's box over its height.
const ASPECT: f32 = 1.25;
/// Larger piles are wider and no deeper, so that all settle in the same time.
const MOST_ROWS: usize = 45;

/// Circles and the world that they are in.
#[derive(Clone)]
pub struct Layout {
    /// Each circle's place, body and velocity.
    pub circles: Vec<(Vec2, CircleBody, CircleVelocity)>,
    /// The walls and the gravity.
    pub settings: CircleSettings,
}

impl Layout {
    /// Elastic circles strewn at random, with radii from 1 to `spread`. Every doubling of the radius
    /// covers the same area, and every size has the same mean energy.
    pub fn gas(count: usize, spread: f32) -> Self {
        let mut rng = Rng::with_seed(1);
        // The first circle is the largest, and the rest follow the distribution's quantiles.
        let radius = |index: usize| {
            let smallest_share = spread.powi(-2);
            RADIUS / (smallest_share + (1.0 - smallest_share) * index as f32 / count as f32).sqrt()
        };
        let area: f64 = (0..count).map(|it| f64::from(PI * radius(it).powi(2))).sum();
        let height = (area as f32 / COVER / ASPECT).sqrt().max(3.0 * RADIUS * spread);
        let half_size = 0.5 * height * Vec2::new(ASPECT, 1.0);
        let circles = (0..count).map(radius).map(|radius| {
            let position = (2.0 * Vec2::new(rng.f32(), rng.f32()) - 1.0) * (half_size - radius);
            (position, CircleBody::elastic(radius), thermal_velocity(&mut rng, radius))
        });
        Self::weightless(circles.collect(), half_size)
    }

    /// Round clouds of gas of 1,000 circles or fewer, which fill a hundredth of the box.
    pub fn clumps(count: usize) -> Self {
        let (mut rng, clumps) = (Rng::with_seed(2), (count / 1000).max(4));
        let cloud_radius = RADIUS * (count.div_ceil(clumps).max(1) as f32 / COVER).sqrt();
        let half_size = Vec2::splat(5.0 * cloud_radius * (PI * clumps as f32).sqrt());
        let centers: Vec<Vec2> = (0..clumps)
            .map(|_| {
                (2.0 * Vec2::new(rng.f32(), rng.f32()) - 1.0) * (half_size - 2.0 * cloud_radius)
            })
            .collect();
        let circles = (0..count).map(|index| {
            let offset = Vec2::from_angle(TAU * rng.f32()) * cloud_radius * rng.f32().sqrt();
            let velocity = thermal_velocity(&mut rng, RADIUS);
            (centers[index % clumps] + offset, CircleBody::elastic(RADIUS), velocity)
        });
        Self::weightless(circles.collect(), half_size)
    }

    /// Loose rows of default circles, about to fall into a pile.
    pub fn pile(count: usize) -> Self {
        Self::rows(count, count.div_ceil(count.isqrt().clamp(1, MOST_ROWS)).max(1))
    }

    /// As [`Self::pile`], of any depth.
    pub fn silo(columns: usize, rows: usize) -> Self {
        Self::rows(columns * rows, columns)
    }

    /// Default circles on one point, without gravity, in a box that they would cover a quarter of.
    pub fn burst(count: usize) -> Self {
        let circle = (Vec2::ZERO, CircleBody::new(RADIUS), default());
        let half_height = RADIUS * (PI * count.max(4) as f32 / ASPECT).sqrt();
        Self::weightless(vec![circle; count], half_height * Vec2::new(ASPECT, 1.0))
    }

    /// Radii differ by up to a fifth, or the pile would be a crystal.
    fn rows(count: usize, columns: usize) -> Self {
        let (mut rng, pitch) = (Rng::with_seed(3), 2.5 * RADIUS);
        let half_width = 0.5 * pitch * (columns as f32 + 0.5);
        let circles = (0..count).map(|index| {
            let (column, row) = ((index % columns) as f32, index / columns);
            let place = Vec2::new(column + 0.5 + 0.5 * (row % 2) as f32, 0.5 + 0.87 * row as f32);
            let body = CircleBody::new(RADIUS * (1.0 + 0.2 * rng.f32()));
            (place * pitch - half_width * Vec2::X, body, default())
        });
        let height = pitch * (count.div_ceil(columns) + 1) as f32;
        let walls = Rect::new(-half_width, 0.0, half_width, height);
        Self { circles: circles.collect(), settings: CircleSettings::default().with_walls(walls) }
    }

    /// Elastic circles at the given places, moving as a gas of their smallest would, in a box a
    /// little larger than they need.
    pub fn of(discs: &[Disc]) -> Self {
        let mut rng = Rng::with_seed(4);
        let discs: Vec<_> = discs.iter().filter(|it| it.is_valid()).collect();
        let least = discs.iter().map(|it| it.radius as f32).fold(f32::INFINITY, f32::min);
        let mut walls =
            if discs.is_empty() { Rect::new(-1.0, -1.0, 1.0, 1.0) } else { Rect::EMPTY };
        let circles = discs.iter().map(|disc| {
            let (center, radius) = (disc.center.as_vec2(), disc.radius as f32);
            let (min, max) =
                ((center - radius).map(f32::next_down), (center + radius).map(f32::next_up));
            walls = walls.union(Rect { min, max });
            let linear =
                thermal_velocity(&mut rng, RADIUS * radius / least).linear * least / RADIUS;
            (center, CircleBody::elastic(radius), CircleVelocity { linear, angular: 0.0 })
        });
        let circles = circles.collect();
        let walls = Some(walls.inflate(0.05 * walls.size().max_element()));
        Self {
            circles,
            settings: CircleSettings::default().with_gravity(Vec2::ZERO).with_walls(walls),
        }
    }

    fn weightless(circles: Vec<(Vec2, CircleBody, CircleVelocity)>, half_size: Vec2) -> Self {
        let walls = Some(Rect::from_center_half_size(Vec2::ZERO, half_size));
        Self {
            circles,
            settings: CircleSettings::default().with_gravity(Vec2::ZERO).with_walls(walls),
        }
    }

    /// Spawns the circles, and leaves the settings to the caller.
    pub fn spawn(&self, world: &mut World) -> Vec<Entity> {
        let bundles = self.circles.iter().map(|&(position, body, velocity)| {
            (Transform::from_translation(position.extend(0.0)), body, velocity)
        });
        world.spawn_batch(bundles).collect()
    }

    /// The circles' shapes.
    pub fn discs(&self) -> Vec<Disc> {
        self.circles.iter().map(|(position, body, _)| super::disc(*position, body)).collect()
    }
}

/// Maxwell's distribution, which collisions leave as it is.
fn thermal_velocity(rng: &mut Rng, radius: f32) -> CircleVelocity {
    let speed = SPEED * (RADIUS / radius) * (-4.0 / PI * (1.0 - rng.f32()).ln()).sqrt();
    CircleVelocity { linear: Vec2::from_angle(TAU * rng.f32()) * speed, angular: 0.0 }
}
