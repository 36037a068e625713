//! Decides whether cloth must shed work, and how much it may keep.
//!
//! A step that takes longer than its tick gives the next frame more ticks, and so on until Bevy's limit. That happens only
//! if the app's clock follows the time that frames take. One that is moved by hand sheds nothing, and keeps its bits.

use std::time::Duration;

use bevy::{
    ecs::system::SystemParam, platform::time::Instant, prelude::*, time::TimeUpdateStrategy,
};

use super::cost::CostModel;
use crate::cloth::{
    components::{ClothBudget, ClothProblem},
    runtime::{FrameBuilder, Reporter},
    solver::Backend,
};

/// In s. A shorter frame is no overload, whatever its ticks.
const LONG_FRAME: f32 = 1.0 / 30.0;
/// Overload begins once a step would take this share of its tick, and work is then shed down to the second.
const OVERLOADED_SHARE: f32 = 0.75;
const ALLOWED_SHARE: f32 = 0.6;
/// In s. Cloth in view takes turns to pause only if its steps would take longer than this in a frame.
const LONGEST_STEPS: f32 = 0.025;
/// In s: an overload is over once nothing has been shed for this long.
const RELIEF_SECONDS: f32 = 5.0;
/// A clock follows the frames while each delta is within this factor of the time that passed, give or take the slack in s.
const FOLLOWING_FACTOR: f32 = 1.7;
const FOLLOWING_SLACK: f32 = 0.005;
/// A clock is moved by hand once this many of its last eight uneven deltas did not follow the frames.
const MOST_STRAYS: u32 = 3;

/// The work that one frame may have.
#[derive(Clone, Copy)]
pub(super) struct Allowance {
    pub work: f32,
    /// Above the first, cloth in view pauses. Above the second, it does so though colliders then pass through it.
    pub before_pausing: f32,
    pub at_any_cost: f32,
}

#[derive(Resource, Default)]
pub(super) struct Governor {
    /// The frame in hand sheds work.
    pub has_shed: bool,
    model: CostModel,
    /// The work of the last frame.
    work: f32,
    /// When the last frame was judged, when this one's ticks began, and how long they took.
    judged_at: Option<Instant>,
    ticks_began: Option<Instant>,
    ticks_took: Duration,
    /// The last frame's real delta, and a bit for each of the last uneven ones that did not follow its frame.
    delta: Duration,
    strays: u8,
    frame: Frame,
    /// During an overload: the frames that shed work, and the time in s since the last.
    overload: Option<(u32, f32)>,
}

/// What the frame in hand is judged by. Times are real ones, in s.
#[derive(Default)]
struct Frame {
    budget: Option<f32>,
    /// The clock follows the frames, as far as is known; and this frame shows that it does.
    may_follow: bool,
    follows: bool,
    delta: f32,
    tick: f32,
    ticks: usize,
}

#[derive(SystemParam)]
pub(super) struct Clocks<'w> {
    real: Res<'w, Time<Real>>,
    virtual_time: Res<'w, Time<Virtual>>,
    fixed: Res<'w, Time<Fixed>>,
    strategy: Option<Res<'w, TimeUpdateStrategy>>,
}

pub(super) fn begin_ticks(mut governor: ResMut<Governor>) {
    governor.ticks_began = Some(Instant::now());
}

pub(super) fn end_ticks(mut governor: ResMut<Governor>) {
    governor.ticks_took = governor.ticks_began.take().map(|it| it.elapsed()).unwrap_or_default();
}

pub(super) fn judge_frame(
    mut governor: ResMut<Governor>,
    mut backend: ResMut<Backend>,
    builder: Res<FrameBuilder>,
    budget: Res<ClothBudget>,
    clocks: Clocks,
    mut reporter: Reporter,
) {
    let (governor, now) = (&mut *governor, Instant::now());
    let passed = now - governor.judged_at.replace(now).unwrap_or(now);
    let measured = backend.solver.as_mut().and_then(|it| it.take_cost());
    // The game's own ticks grow with the frames too, and must not pass for cloth's.
    governor.model.add_frame(
        governor.work,
        passed.saturating_sub(governor.ticks_took).as_secs_f32(),
        measured,
    );

    let is_valid = budget.check().inspect_err(|problem| reporter.report(None, problem)).is_ok();
    let [may_follow, follows] = match (*budget, clocks.strategy.as_deref()) {
        (ClothBudget::Unlimited, _) => [false; 2],
        (_, None | Some(TimeUpdateStrategy::Automatic)) => [true; 2],
        _ => governor.judge_manual_clock(clocks.real.delta(), clocks.fixed.timestep(), passed),
    };
    governor.has_shed = false;
    governor.frame = Frame {
        budget: match *budget {
            ClothBudget::Milliseconds(most) if is_valid => Some(1e-3 * most),
            _ => None,
        },
        may_follow,
        follows,
        delta: clocks.real.delta_secs(),
        tick: clocks.fixed.timestep().as_secs_f32() / clocks.virtual_time.effective_speed(),
        ticks: builder.ticks.len(),
    };
}

/// An overload is reported once, from the second frame that sheds work: one alone cannot be seen.
pub(super) fn note_work(
    mut governor: ResMut<Governor>,
    builder: Res<FrameBuilder>,
    mut reporter: Reporter,
) {
    governor.work = builder.frame.work.all;
    let (frames, relieved) = governor.overload.unwrap_or_default();
    governor.overload = match governor.has_shed {
        true => Some((frames.saturating_add(1), 0.0)),
        false => governor
            .overload
            .map(|_| (frames, relieved + governor.frame.delta))
            .filter(|it| it.1 < RELIEF_SECONDS),
    };
    if governor.overload.is_some_and(|(frames, _)| frames > 1) {
        reporter.report(None, &ClothProblem::Overloaded);
    }
}

impl Governor {
    /// Gives `Frame::may_follow` and `Frame::follows` for a `delta` that the app has set, while so much time has `passed`.
    fn judge_manual_clock(
        &mut self,
        delta: Duration,
        timestep: Duration,
        passed: Duration,
    ) -> [bool; 2] {
        let is_whole = delta.as_nanos().is_multiple_of(timestep.as_nanos());
        let is_uneven = std::mem::replace(&mut self.delta, delta) != delta && !is_whole;
        let is_within = |a: Duration, b: Duration| {
            a.as_secs_f32() <= FOLLOWING_FACTOR * b.as_secs_f32() + FOLLOWING_SLACK
        };
        let is_alike = is_within(passed, delta) && is_within(delta, passed);
        if is_uneven {
            self.strays = self.strays << 1 | u8::from(!is_alike);
        }
        let may_follow =
            !is_whole && is_within(passed, delta) && self.strays.count_ones() < MOST_STRAYS;
        [may_follow, may_follow && is_uneven && is_alike]
    }

    /// What the frame may keep, if each of its ticks would have so much `work` and that may be too much.
    pub fn allowance(&mut self, work: f32) -> Option<Allowance> {
        let (cost, spent) = (self.model.cost(), self.model.last_seconds());
        let Frame { budget, may_follow, follows, delta, tick, ticks } = self.frame;
        let is_spiralling = follows
            && ticks > 1
            && delta >= LONG_FRAME
            && spent >= 0.5 * delta
            && cost * work >= OVERLOADED_SHARE * tick;
        let is_overloaded = may_follow
            && (is_spiralling || self.overload.is_some())
            && cost * work > ALLOWED_SHARE * tick;
        // In a game that is slow anyway, cloth may add half to the frame.
        let automatic = is_overloaded.then(|| (ALLOWED_SHARE * tick).max(0.5 * (delta - spent)));
        let within_budget = |seconds: Option<f32>| {
            seconds.into_iter().chain(budget).fold(f32::MAX, f32::min) / cost
        };
        let allowance = Allowance {
            work: within_budget(automatic),
            before_pausing: within_budget(automatic.map(|it| it.max(LONGEST_STEPS))),
            at_any_cost: within_budget(None),
        };
        (work * ticks as f32 > allowance.work).then_some(allowance)
    }
}
