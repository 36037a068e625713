//! Finds the discs that overlap, by any of three methods.

mod grid;

use grid::Grid;

use super::{
    diagram::Diagram,
    primitives::{Disc, Pairs},
};

/// How to find the discs that overlap. All three find the same pairs.
#[derive(Clone, Copy)]
pub enum Detector {
    Diagram,
    Grid,
    BruteForce,
}

/// What the detectors keep from one search to the next.
#[derive(Default)]
pub struct BroadPhase {
    pub diagram: Diagram,
    grid: Grid,
    pairs: Vec<[u32; 2]>,
}

impl BroadPhase {
    /// Each overlapping pair once, as indices with the lower first.
    pub fn find(&mut self, discs: &[Disc], detector: Detector) -> &[[u32; 2]] {
        self.pairs.clear();
        let mut pairs = Pairs::new(discs, &mut self.pairs);
        match detector {
            Detector::Diagram => {
                self.diagram.update(discs, None);
                self.diagram.find_overlaps(&mut pairs);
            }
            Detector::Grid => self.grid.find_overlaps(discs, &mut pairs),
            Detector::BruteForce => try_every_pair(discs, &mut pairs),
        }
        &self.pairs
    }
}

fn try_every_pair(discs: &[Disc], pairs: &mut Pairs) {
    for (second, disc) in discs.iter().enumerate().filter(|(_, it)| it.is_valid()) {
        for (first, other) in discs[..second].iter().enumerate() {
            if disc.overlaps(other) && other.is_valid() {
                pairs.accept(first as u32, second as u32);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use bevy_math::DVec2;

    use super::*;

    #[test]
    fn all_detectors_find_the_same_pairs_as_discs_move_come_and_go() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut point = || DVec2::new(rng.f64(), rng.f64()) - 0.5;
        // Radii from 0.1 to 3 fill several layers of the grid, and bury discs in the diagram.
        let radius = |index: usize| {
            if index.is_multiple_of(40) { 3.0 } else { 0.1 * (1 + index % 7) as f64 }
        };
        let mut discs: Vec<Disc> =
            (0..300).map(|it| Disc { center: 30.0 * point(), radius: radius(it) }).collect();
        let mut broad_phase = BroadPhase::default();
        for step in 0..10 {
            discs.iter_mut().for_each(|it| it.center += 0.05 * point());
            discs[7 * step] = Disc::ABSENT;
            discs.push(Disc { center: 30.0 * point(), radius: 0.5 });
            let [diagram, grid, all] = [Detector::Diagram, Detector::Grid, Detector::BruteForce]
                .map(|detector| {
                    let mut pairs = broad_phase.find(&discs, detector).to_vec();
                    pairs.sort_unstable();
                    pairs
                });
            assert!(all.len() > 100 && diagram == all && grid == all, "step {step}");
        }
        assert_eq!(broad_phase.diagram.rebuilds(), 1, "the diagram should have been repaired");
    }
}
