//! The spatial hash of boxes, which pairs up tiles or surface clusters. It is rebuilt in every substep.
//!
//! As on the GPU it has levels by size, and the finer of two does the search. It holds boxes of up
//! to 512 particles and not single ones, because lanes compare the particles within two boxes
//! faster than a table can look them up.

use bevy_math::{DVec3, prelude::*};

use crate::spatial_hash::SpatialHash;

/// The half diagonal of the largest box in level 0, in m.
const FINEST_RADIUS: f32 = 1.0 / 1024.0;
/// The factor on that radius from one level to the next.
const GROWTH: f32 = 4.0;
/// The coarsest level holds boxes of 1,000 km.
const LEVEL_COUNT: usize = 16;

#[derive(Clone, Copy)]
pub(crate) struct HashedBox {
    center: Vec3,
    half_size: Vec3,
    /// `None` for a box that is not finite, which meets nothing.
    level: Option<usize>,
}

struct Level {
    hash: Option<SpatialHash>,
    centers: Vec<Vec3>,
    ids: Vec<usize>,
    /// The half diagonal of the level's largest box.
    radius: f32,
}

#[derive(Default)]
pub(crate) struct BoxHash {
    entries: Vec<HashedBox>,
    levels: Vec<Level>,
}

impl BoxHash {
    /// Replaces the boxes, whose ids are their places in `boxes`.
    pub fn create(&mut self, boxes: impl Iterator<Item = HashedBox>) {
        self.entries.clear();
        self.entries.extend(boxes);
        self.sort_into_levels();
    }

    fn sort_into_levels(&mut self) {
        for level in self.levels.len()..LEVEL_COUNT {
            // Cells as wide as the widest search keep it to eight of them.
            let hash = SpatialHash::new(4.0 * level_radius(level)).ok();
            self.levels.push(Level { hash, centers: Vec::new(), ids: Vec::new(), radius: 0.0 });
        }
        for level in &mut self.levels {
            level.centers.clear();
            level.ids.clear();
            level.radius = 0.0;
        }
        for (id, entry) in self.entries.iter().enumerate() {
            let Some(level) = entry.level.map(|level| &mut self.levels[level]) else { continue };
            level.centers.push(entry.center);
            level.ids.push(id);
            level.radius = level.radius.max(entry.half_size.length());
        }
        for Level { hash, centers, .. } in &mut self.levels {
            hash.iter_mut().filter(|_| !centers.is_empty()).for_each(|hash| hash.create(centers));
        }
    }

    /// Lists the boxes that overlap box `id`, itself included, and leave the pair to it.
    pub fn query(&self, id: usize, found: &mut Vec<usize>) {
        found.clear();
        let own = self.entries[id];
        let Some(own_level) = own.level else { return };
        for (index, level) in self.levels.iter().enumerate().skip(own_level) {
            let Some(hash) = level.hash.as_ref().filter(|_| !level.ids.is_empty()) else {
                continue;
            };
            let overlaps = |&other_id: &usize| {
                let other = self.entries[other_id];
                (index > own_level || other_id >= id)
                    && (own.center - other.center)
                        .abs()
                        .cmple(own.half_size + other.half_size)
                        .all()
            };
            hash.query(own.center, own.half_size.length() + level.radius)
                .map(|it| level.ids[it as usize])
                .filter(overlaps)
                .for_each(|other| found.push(other));
        }
    }
}

impl HashedBox {
    /// A box that meets no other.
    pub const NOTHING: Self = Self { center: Vec3::ZERO, half_size: Vec3::ZERO, level: None };

    /// From two corners that are measured from `origin`, in whole metres.
    pub fn new(origin: IVec3, [low, high]: [Vec3; 2]) -> Self {
        let center = (origin.as_dvec3() + DVec3::from(low.midpoint(high))).as_vec3();
        // The allowance covers the rounding of a far centre.
        let half_size = 0.5 * (high - low) + f32::EPSILON * center.abs();
        let radius = half_size.length();
        let level = (0..LEVEL_COUNT).find(|&level| radius <= level_radius(level));
        Self { center, half_size, level }
    }
}

fn level_radius(level: usize) -> f32 {
    FINEST_RADIUS * GROWTH.powi(level as i32)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_overlap_of_mixed_boxes_is_found_once() {
        let mut rng = fastrand::Rng::with_seed(4);
        let mut random = || Vec3::new(rng.f32(), rng.f32(), rng.f32());
        let mut boxes: Vec<[Vec3; 2]> = (0..600)
            .map(|it| [8.0 * random() - 4.0, random() * [0.05, 0.4, 3.0][it % 3]])
            .map(|[low, size]| [low, low + size])
            .collect();
        boxes.push([Vec3::NAN; 2]);
        let mut hash = BoxHash::default();
        hash.create(boxes.iter().map(|&corners| HashedBox::new(IVec3::ZERO, corners)));

        let (mut found, mut pairs) = (Vec::new(), Vec::new());
        for id in 0..boxes.len() {
            hash.query(id, &mut found);
            pairs.extend(found.iter().map(|&other| (id.min(other), id.max(other))));
        }
        pairs.sort();
        let overlap = |&(a, b): &(usize, usize)| {
            boxes[a][0].cmple(boxes[b][1]).all() && boxes[b][0].cmple(boxes[a][1]).all()
        };
        let all = (0..boxes.len()).flat_map(|a| (a..boxes.len()).map(move |b| (a, b)));
        assert!(pairs.len() > 1000 && all.filter(overlap).eq(pairs));
    }
}
