//! What a set of chains keeps from frame to frame.

use bevy_math::{Affine3A, prelude::*};

use crate::abi::Pose;

#[derive(Clone, Copy)]
pub(super) struct Particle {
    /// From the state's origin.
    pub position: Vec3A,
    pub velocity: Vec3A,
    /// Its place in the last step's animated pose, in the wearer's space.
    pub goal: Vec3A,
    /// How far it was from its goal at the two ends of the last step, in the wearer's space.
    pub offsets: [Vec3A; 2],
}

/// A collider that some edges may meet.
#[derive(Clone, Copy)]
pub(super) struct Candidate {
    /// Its index in the step.
    pub collider: usize,
    /// A bit for each of those edges' packs. Packs that are 64 apart share one.
    pub packs: u64,
}

pub struct ChainState {
    /// Whole metres near the chains, as a cloth has.
    pub(super) origin: IVec3,
    /// The pose that the wearer ended the last step in.
    pub(super) wearer: Pose,
    pub(super) particles: Vec<Particle>,
    /// In m: the length of each link in the last step.
    pub(super) lengths: Vec<f32>,
    /// The time scale of the last step.
    pub(super) time_scale: Option<f32>,
    /// The colliders that were closing in during the last step.
    pub(super) pressing: Vec<Candidate>,
}

impl ChainState {
    /// Chains that stand still at their `goals`, with links of these `lengths`.
    pub(super) fn new(goals: &[Vec3A], lengths: Vec<f32>, wearer: Pose) -> Self {
        let origin = origin_near(goals, &wearer);
        let pose = wearer.seen_from(origin);
        let at_rest = |&goal: &Vec3A| Particle {
            position: pose.transform_point3a(goal),
            velocity: Vec3A::ZERO,
            goal,
            offsets: [Vec3A::ZERO; 2],
        };
        let particles = goals.iter().map(at_rest).collect();
        Self { origin, wearer, particles, lengths, time_scale: None, pressing: Vec::new() }
    }

    /// The point that the poses which are shown count from.
    pub fn origin(&self) -> IVec3 {
        self.origin
    }

    /// Moves the chains as a whole to a `wearer` that has come there without any step, and gives the turn that this took.
    pub fn carry_to(&mut self, wearer: Pose) -> Option<Mat3> {
        if wearer == self.wearer {
            return None;
        }
        let origin = origin_near(&[self.particles[0].goal], &wearer);
        let motion: Affine3A =
            wearer.seen_from(origin) * self.wearer.seen_from(self.origin).inverse();
        for particle in &mut self.particles {
            particle.position = motion.transform_point3a(particle.position);
            particle.velocity = motion.matrix3 * particle.velocity;
        }
        (self.origin, self.wearer) = (origin, wearer);
        Some(motion.matrix3.into())
    }

    /// Moves the origin to the first pivot, once that has left it.
    pub(super) fn recenter(&mut self) {
        let position = self.particles[0].position;
        if position.abs().max_element() > 1.0 {
            let metres = position.round().as_ivec3();
            self.particles.iter_mut().for_each(|it| it.position -= metres.as_vec3a());
            self.origin = self.origin.wrapping_add(metres);
        }
    }
}

fn origin_near(goals: &[Vec3A], wearer: &Pose) -> IVec3 {
    let first = wearer.seen_from(wearer.origin()).transform_point3a(goals[0]);
    wearer.origin().wrapping_add(first.round().as_ivec3())
}
