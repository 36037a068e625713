//! One stroke of a brush, from the press of the button to its release.

use bevy::prelude::*;

use super::InspectorTool;

pub(super) struct Stroke {
    pub cloth: Entity,
    pub tool: InspectorTool,
    /// What it sets in its tool's layer of paint.
    pub value: f32,
    /// For each particle, whether the brush has passed over it.
    pub covered: Vec<bool>,
}

impl Stroke {
    /// A small brush may fall between the vertices of a mesh that was subdivided, and then covers the nearest.
    pub fn reach_any(&mut self, vertex_particles: &[Option<u32>], rests: &[Vec3]) {
        let particles = vertex_particles.iter().flatten().copied();
        let start = self.covered.iter().zip(rests).find(|it| *it.0).map(|it| *it.1);
        if let Some(start) = start.filter(|_| !particles.clone().any(|it| self.covers(it))) {
            let distance = |it: &u32| rests[*it as usize].distance(start);
            let nearest = particles.min_by(|a, b| distance(a).total_cmp(&distance(b)));
            nearest
                .and_then(|it| self.covered.get_mut(it as usize))
                .into_iter()
                .for_each(|it| *it = true);
        }
    }

    pub fn covers(&self, particle: u32) -> bool {
        self.covered.get(particle as usize) == Some(&true)
    }
}
