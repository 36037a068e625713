//! Disjoint sets of particles, of any cloths.

use bevy_platform::collections::HashMap;

use super::sides::ParticleId;

#[derive(Default)]
pub(super) struct Groups {
    places: HashMap<ParticleId, usize>,
    /// In the order in which they were first named.
    pub members: Vec<ParticleId>,
    parents: Vec<usize>,
}

impl Groups {
    pub fn clear(&mut self) {
        self.places.clear();
        self.members.clear();
        self.parents.clear();
    }

    /// The place among the members of the one that leads this one's group.
    pub fn leader_at(&mut self, mut place: usize) -> usize {
        while self.parents[place] != place {
            self.parents[place] = self.parents[self.parents[place]];
            place = self.parents[place];
        }
        place
    }

    /// Its place among the members. A new one is a group of its own.
    pub fn place_of(&mut self, particle: ParticleId) -> usize {
        *self.places.entry(particle).or_insert_with(|| {
            self.parents.push(self.members.len());
            self.members.push(particle);
            self.members.len() - 1
        })
    }

    pub fn leader_of(&mut self, particle: ParticleId) -> usize {
        let place = self.place_of(particle);
        self.leader_at(place)
    }

    /// Says whether they were in more than one group.
    pub fn join(&mut self, particles: &[ParticleId]) -> bool {
        let (first, mut has_joined) = (self.leader_of(particles[0]), false);
        for &particle in &particles[1..] {
            let other = self.leader_of(particle);
            has_joined |= other != first;
            self.parents[other] = first;
        }
        has_joined
    }
}
