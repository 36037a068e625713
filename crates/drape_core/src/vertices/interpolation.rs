//! Interpolates the CPU's particles between two steps, to the moment that a frame shows. The shaders in
//! `gpu/draw/` explain the steps.

use bevy_math::{Affine3A, prelude::*};

use crate::{
    abi::{Guide, Pose},
    cpu::CpuCloth,
};

/// Interpolates one cloth after another, and keeps its memory between them.
#[derive(Default)]
pub struct Interpolator {
    anchors: Vec<[Affine3A; 2]>,
    particles: Vec<Vec3A>,
}

impl Interpolator {
    /// The particles' positions in the solver order, from the cloth's origin. `blend` runs from 0 at the last
    /// step's start to 1 at its end. A `simulated_share` under 1 mixes in the animated pose.
    pub fn show(
        &mut self,
        cloth: &CpuCloth,
        guides: &[Guide],
        poses: &[Pose],
        blend: f32,
        simulated_share: f32,
    ) -> &mut [Vec3A] {
        let Self { anchors, particles } = self;
        let origin = cloth.state.origin;
        let (fields, by_anchor) = poses.as_chunks::<2>().0.split_first().unzip();
        let fields = fields.map(|it| it.map(|it| it.field_from(origin)));
        particles.clear();
        cloth.for_each_particle(|end, start, is_torn_off| {
            let mut ends = [start, end.position].map(Vec3A::from);
            if let Some(fields) = fields.as_ref().filter(|_| !is_torn_off) {
                ends = [0, 1].map(|k| ends[k] + fields[k].transform_point3a(ends[k]));
            }
            particles.push(ends[0] + blend * (ends[1] - ends[0]));
        });

        let Some(by_anchor) = by_anchor else { return particles };
        anchors.clear();
        anchors.extend(
            by_anchor
                .iter()
                .map(|[left, now]| [left.seen_from(IVec3::ZERO), now.seen_from(origin)]),
        );
        for (particle, guide) in particles.iter_mut().zip(guides).filter(|it| !it.1.is_loose()) {
            let mix =
                |k: usize| guide.mix(|it| anchors[it][k].transform_point3a(guide.rest.into()));
            *particle += mix(0);
            if simulated_share < 1.0 {
                *particle = mix(1).lerp(*particle, simulated_share);
            }
        }
        particles
    }
}
