//! One of our scenes as plain arrays, so that every solver gets the very same one.

use std::time::Instant;

use bevy::prelude::*;
use bevy_drape::prelude::*;
use drape_support::{
    headless::Headless,
    measure::{greater, strain_between},
    timing::{Timing, milliseconds},
};

pub const SUBSTEPS: u32 = 10;

pub struct Scene {
    pub positions: Vec<Vec3>,
    pub triangles: Vec<[u32; 3]>,
    /// In kg, the same for all.
    pub particle_mass: f32,
    pub pins: Vec<u32>,
    /// It has a floor and self-collision.
    pub piles_up: bool,
    pub steps: u32,
}

impl Scene {
    pub fn of(spawn: impl Fn(&mut World) -> Entity, steps: u32) -> Result<Self, String> {
        let mut app = Headless::minimal(|_| ())?;
        let cloth = spawn(app.world_mut());
        app.world_mut().entity_mut(cloth).insert(ClothReadback::default());
        app.run(0)?;
        let cloth = app.world().entity(cloth);
        let (readback, constraints, info, pins, mode) = cloth
            .get_components::<(&ClothReadback, &ClothConstraints, &ClothInfo, Option<&Pins>, &SelfCollision)>()
            .map_err(|_| "the scene's cloth did not start")?;
        let pins = pins.iter().flat_map(|pins| &pins.regions).flat_map(|region| match region {
            PinRegion::Vertices(vertices) => vertices.clone(),
            _ => Vec::new(),
        });
        Ok(Self {
            positions: readback.positions().to_vec(),
            triangles: constraints.triangles.clone(),
            particle_mass: info.area() * Fabric::COTTON.density / readback.positions().len() as f32,
            pins: pins.collect(),
            piles_up: *mode != SelfCollision::Off,
            steps,
        })
    }

    /// The time of each call of `step`, in ms.
    pub fn time(&self, mut step: impl FnMut()) -> Vec<f64> {
        let timed = |_| {
            let start = Instant::now();
            step();
            milliseconds(start.elapsed())
        };
        (0..self.steps).map(timed).collect()
    }

    /// Measures a peer's result as ours is measured.
    pub fn outcome(
        &self,
        steps: Vec<f64>,
        positions: &[Vec3],
        velocities: impl Iterator<Item = Vec3>,
    ) -> Timing {
        let strain = strain_between(&self.positions, positions, &self.triangles);
        Timing {
            steps,
            worst_stretch: strain.map_or(f32::NAN, |it| it.worst),
            top_speed: velocities.map(Vec3::length).fold(0.0, greater),
            ..default()
        }
    }
}
