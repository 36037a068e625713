//! Takes one set of chains after another through a frame.

use bevy_math::{Affine3A, prelude::*};
use fearless_simd::Level;

use super::{
    contacts::{ColliderBoxes, Sweep},
    inputs::{ChainParams, ChainStep, ChainView},
    layout::{ChainLayout, LocalPose},
    skeleton::Skeleton,
    state::{Candidate, ChainState},
    step::{Job, Stepper, fill_rows},
};
use crate::{abi::Pose, simd::lanes::*};

/// For each set of chains in turn: [`animate`](Self::animate), then [`step`](Self::step) for each tick, then
/// [`show`](Self::show).
pub struct ChainSolver {
    level: Level,
    skeleton: Skeleton,
    stepper: Stepper,
    /// The colliders that the last clearing found, which nothing needs.
    cleared: Vec<Candidate>,
}

impl Default for ChainSolver {
    fn default() -> Self {
        Self {
            level: Level::new(),
            skeleton: Skeleton::default(),
            stepper: Stepper::default(),
            cleared: Vec::new(),
        }
    }
}

impl ChainSolver {
    /// An empty list, for the animated pose of each of a layout's nodes.
    pub fn begin_poses(&mut self) -> &mut Vec<LocalPose> {
        self.skeleton.locals.clear();
        &mut self.skeleton.locals
    }

    /// Takes those poses as this frame's, and says whether they are finite.
    pub fn animate(&mut self, layout: &ChainLayout) -> bool {
        in_lanes!(self.level, simd => apart!(simd, self.skeleton.animate(layout)))
    }

    /// The middle of the pivots, in the wearer's space.
    pub fn center(&self, layout: &ChainLayout) -> Vec3 {
        let pivots = &self.skeleton.goals[..layout.pivots.len()];
        (pivots.iter().sum::<Vec3A>() / pivots.len() as f32).into()
    }

    /// Chains that stand still in this frame's animated pose. The layout must have a bone that turns.
    pub fn start(&self, layout: &ChainLayout, wearer: Pose) -> ChainState {
        let (goals, matrix) = (&self.skeleton.goals, wearer.seen_from(wearer.origin()).matrix3);
        let lengths = (layout.links.iter().zip(&goals[layout.pivots.len()..]))
            .map(|(link, &tip)| (matrix * (tip - goals[link.head as usize])).length());
        ChainState::new(goals, lengths.collect(), wearer)
    }

    /// Takes one step, whose colliders have these `boxes`. If it gives false, the state has blown up.
    #[must_use]
    pub fn step(
        &mut self,
        layout: &ChainLayout,
        state: &mut ChainState,
        params: &ChainParams,
        step: &ChainStep,
        boxes: &ColliderBoxes,
    ) -> bool {
        let goals = &self.skeleton.goals;
        let job = Job { layout, state, goals, params, step, boxes };
        in_lanes!(self.level, simd => self.stepper.step(simd, job))
    }

    /// Gives each node's pose for this frame: in its parent's space, and from the state's origin.
    ///
    /// The steps lag the frame by up to one. So what is interpolated is each particle's offset from the animation, and that
    /// is added to the animation as it is now.
    pub fn show(
        &mut self,
        layout: &ChainLayout,
        state: &ChainState,
        params: &ChainParams,
        view: &ChainView,
    ) -> (&[LocalPose], &[Affine3A]) {
        in_lanes!(self.level, simd => apart!(simd, {
            let [then, now] = view.wearer.map(|it| it.seen_from(state.origin));
            let Stepper { rows, contacts, positions, starts, .. } = &mut self.stepper;
            let places = (state.particles.iter().zip(&self.skeleton.goals))
                .map(|(it, &goal)| goal + it.offsets[0].lerp(it.offsets[1], view.blend));
            positions.clear();
            positions.extend(places.clone().map(|it| now.transform_point3a(it)));

            // A limb is drawn where it is now, ahead of the chains. So it is swept over that last stretch of its way, and moves
            // the shown particles aside. The simulation does not change.
            if !state.pressing.is_empty() && !view.colliders.is_empty() {
                starts.clear();
                starts.extend(places.map(|it| then.transform_point3a(it)));
                let paths = starts.iter().zip(&*positions).map(|(&start, &end)| [start, end - start]);
                fill_rows(rows, layout, &state.lengths, params.radius, paths);
                let sweep = Sweep {
                    layout,
                    rows,
                    colliders: view.colliders,
                    origin: state.origin,
                    seconds: 1.0,
                    friction: 0.0,
                    exit: 0.0,
                    drift: Affine3A::ZERO,
                };
                contacts.find(simd, &sweep, &state.pressing, &mut self.cleared);
                contacts.list.iter().for_each(|it| it.solve(positions, starts, 1.0, 1.0));
            }
            self.skeleton.aim(layout, &now, positions, params.cone);
        }));
        (&self.skeleton.locals, &self.skeleton.globals)
    }
}
