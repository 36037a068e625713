//! Takes one set of chains after another through a frame.

use bevy_math::{Affine3A, prelude::*};
use fearless_simd::Level;

use super::{
    cone::Cone,
    contacts::{ColliderBoxes, Sweep, pose_collider},
    inputs::{ChainParams, ChainStep, ChainView},
    layout::{ChainLayout, LocalPose},
    skeleton::Skeleton,
    state::{ChainState, Pair},
    step::{Job, Stepper, fill_rows},
};
use crate::{
    abi::{Pose, SHELL},
    simd::lanes::*,
};

/// For each set of chains in turn: [`animate`](Self::animate), then [`step`](Self::step) for each tick, then
/// [`show`](Self::show).
pub struct ChainSolver {
    level: Level,
    skeleton: Skeleton,
    stepper: Stepper,
    /// The pairs that the last clearing found, which nothing needs.
    cleared: Vec<Pair>,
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
        self.skeleton.animate(layout)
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
        self.stepper.step(self.level, Job { layout, state, goals, params, step, boxes })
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
        let [then, now] = view.wearer.map(|it| it.seen_from(state.origin));
        let Stepper { positions, starts, .. } = &mut self.stepper;
        let places = (state.particles.iter().zip(&self.skeleton.goals))
            .map(|(it, &goal)| goal + it.offsets[0].lerp(it.offsets[1], view.blend));
        positions.clear();
        positions.extend(places.clone().map(|it| now.transform_point3a(it)));
        if !state.pairs.is_empty() && !view.colliders.is_empty() {
            starts.clear();
            starts.extend(places.map(|it| then.transform_point3a(it)));
            self.clear_colliders(layout, state, params, view);
        }
        self.skeleton.aim(layout, &now, &self.stepper.positions, Cone::new(params.max_angle));
        (&self.skeleton.locals, &self.skeleton.globals)
    }

    /// A limb is drawn where it is now, ahead of the chains. This sweeps those that were near in the last step over that
    /// last stretch of their way, and moves the shown particles aside. The simulation does not change.
    fn clear_colliders(
        &mut self,
        layout: &ChainLayout,
        state: &ChainState,
        params: &ChainParams,
        view: &ChainView,
    ) {
        let Stepper { rows, contacts, positions, starts, .. } = &mut self.stepper;
        contacts.colliders.clear();
        for &Pair { collider: index, .. } in &state.pairs {
            if let Some(collider) = view.colliders.get(index).filter(|it| it.kind < SHELL)
                && contacts.colliders.iter().all(|it| it.0 != index)
            {
                let mut posed = pose_collider(collider, state.origin, 0.0, 0, 1);
                posed.friction = 0.0;
                contacts.colliders.push((index, posed));
            }
        }
        let paths = starts.iter().zip(&*positions).map(|(&start, &end)| [start, end - start]);
        fill_rows(rows, layout, &state.lengths, params.radius, paths);
        let sweep = Sweep { layout, rows, origin: state.origin, seconds: 1.0, exit: 0.0 };
        let was_near = |pair: Pair| state.pairs.contains(&pair);
        in_lanes!(self.level, simd => contacts.find(simd, &sweep, &was_near, &mut self.cleared));
        contacts.list.iter().for_each(|it| it.solve(positions, starts, 1.0, 1.0));
    }
}
