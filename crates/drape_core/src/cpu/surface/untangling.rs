//! Draws intersecting cloth apart, and marks the particles that may pass through cloth meanwhile.
//! `intersections.wgsl` explains the steps.

use bevy_math::prelude::*;

use super::{
    intersections::Intersection, primitives::ROW, state::SurfaceCloths, trajectories::Trajectories,
    union_find::UnionFind,
};
use crate::{
    abi::{GREATEST_STRETCH, INTERSECTING, SHORTFALL_INTERSECTING, TORN_LOOSE, UNTANGLING_SPEED},
    cpu::contacts::one_to_fixed_point,
    sync::{lock, read, write},
};

#[derive(Default)]
pub(super) struct Untangler {
    pub intersections: Vec<Intersection>,
    groups: UnionFind,
    /// The sum of the pulls on each group, at the place of its root.
    pulls: Vec<Vec3>,
}

impl Untangler {
    /// Marks the particles of the intersections, and has each side of a line of them pull one way.
    pub fn plan(&mut self, cloths: SurfaceCloths) {
        let Self { intersections, groups, pulls } = self;
        groups.clear();
        for intersection in intersections.iter() {
            groups.join(&intersection.particles[..2]);
            groups.join(&intersection.particles[2..]);
        }
        for &[cloth, particle] in &groups.members {
            let mut trajectories = write(&cloths.surface(cloth).trajectories);
            trajectories.marks[(particle / ROW) as usize] |= INTERSECTING;
            trajectories.is_marked = true;
            cloths.report(cloth, SHORTFALL_INTERSECTING);
        }
        pulls.clear();
        pulls.resize(groups.members.len(), Vec3::ZERO);
        for Intersection { particles, pull, .. } in intersections.iter() {
            pulls[groups.root_of(particles[0])] += *pull;
            pulls[groups.root_of(particles[2])] -= *pull;
        }
        for Intersection { particles, pull, .. } in intersections {
            let [edge, triangle] = [0, 2].map(|it| groups.root_of(particles[it]));
            let way = if edge == triangle { *pull } else { pulls[edge] - pulls[triangle] };
            *pull = way.normalize_or_zero();
        }
    }

    /// Adds a substep's pulls to the sums.
    pub fn pull(&self, cloths: SurfaceCloths, seconds: f32) {
        for Intersection { particles, weights, pull } in &self.intersections {
            let (mut motion, mut weight) = (Vec3::ZERO, 0.0);
            let paths = [0, 1, 2, 3, 4].map(|k| {
                let [cloth, particle] = particles[k];
                let trajectories = read(&cloths.surface(cloth).trajectories);
                let (path, crowding) = (
                    trajectories.path(particle),
                    trajectories.histories[(particle / ROW) as usize][3],
                );
                motion += weights[k] * path.velocity;
                weight += weights[k].abs() * path.inverse_mass * crowding.max(1.0);
                path
            });
            let stride = UNTANGLING_SPEED * seconds;
            let correction = *pull * ((stride - motion.dot(*pull)).clamp(0.0, stride) / weight);
            for ((&[cloth, particle], path), share) in particles.iter().zip(paths).zip(weights) {
                if weight > 0.0 {
                    let own = correction * (share * path.inverse_mass);
                    let fixed = one_to_fixed_point(own, path.size, share.abs());
                    let mut sums = lock(&cloths.surface(cloth).sums);
                    let sum = &mut sums[(particle / ROW) as usize];
                    *sum = IVec4::from(*sum).wrapping_add(fixed).into();
                }
            }
        }
    }
}

/// Forgets the last step's marks, and lets go of what pins drag too far against cloth.
pub(super) fn mark_overstretched(cloths: SurfaceCloths, index: u32) {
    let (cloth, surface) = (cloths.cloth(index), cloths.surface(index));
    let trajectories = &mut *write(&surface.trajectories);
    if std::mem::take(&mut trajectories.is_marked) {
        for (is_pressed, marks) in trajectories.is_pressed.iter_mut().zip(&mut trajectories.marks) {
            *is_pressed |= std::mem::take(marks) & TORN_LOOSE != 0;
        }
    }
    let edges =
        surface.clusters.iter().map(|it| &it.primitives[1]).filter(|_| !cloth.pins.is_empty());
    for pack in edges.flat_map(|edges| (0..edges.pack_count()).map(|it| edges.pack(it))) {
        for [own, other] in pack[0].iter().zip(&pack[1]).flat_map(|(&a, &b)| [[a, b], [b, a]]) {
            if trajectories.is_pressed[(own / ROW) as usize]
                && is_overstretched(trajectories, [own, other])
            {
                trajectories.marks[(own / ROW) as usize] = TORN_LOOSE;
                trajectories.is_marked = true;
            }
        }
    }
    trajectories.is_pressed.fill(false);
    if trajectories.is_marked {
        cloths.report(index, SHORTFALL_INTERSECTING);
    }
}

fn is_overstretched(trajectories: &Trajectories, [a, b]: [u32; 2]) -> bool {
    let (first, second) = (trajectories.path(a), trajectories.path(b));
    let at_rest =
        trajectories.rest(a).distance(trajectories.rest(b)).max(first.size).max(second.size);
    first.position.distance(second.position) > GREATEST_STRETCH * at_rest
}
