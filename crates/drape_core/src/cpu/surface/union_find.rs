//! Union-find: disjoint groups of particles, of any cloths.

use bevy_platform::collections::HashMap;

use super::primitives::ParticleId;

#[derive(Default)]
pub(super) struct UnionFind {
    places: HashMap<ParticleId, usize>,
    /// The particles, in the order in which they were first named.
    pub members: Vec<ParticleId>,
    parents: Vec<usize>,
}

impl UnionFind {
    pub fn clear(&mut self) {
        self.places.clear();
        self.members.clear();
        self.parents.clear();
    }

    /// The place of the root of the group that has the member at `place`.
    pub fn root_at(&mut self, mut place: usize) -> usize {
        while self.parents[place] != place {
            self.parents[place] = self.parents[self.parents[place]];
            place = self.parents[place];
        }
        place
    }

    /// A particle's place among the members. A new one is a group of its own.
    pub fn place_of(&mut self, particle: ParticleId) -> usize {
        *self.places.entry(particle).or_insert_with(|| {
            self.parents.push(self.members.len());
            self.members.push(particle);
            self.members.len() - 1
        })
    }

    pub fn root_of(&mut self, particle: ParticleId) -> usize {
        let place = self.place_of(particle);
        self.root_at(place)
    }

    /// Joins the groups of `particles`, and says whether they were in more than one group.
    pub fn join(&mut self, particles: &[ParticleId]) -> bool {
        let (first, mut has_joined) = (self.root_of(particles[0]), false);
        for &particle in &particles[1..] {
            let other = self.root_of(particle);
            has_joined |= other != first;
            self.parents[other] = first;
        }
        has_joined
    }
}
