//! Takes a cloth's anchors through the frame's steps, and through its teleports.

use bevy::{
    ecs::{entity_disabling::Disabled, query::QueryData},
    math::{DAffine3, DMat3},
    prelude::*,
};
use bytemuck::Zeroable;
use drape_core::abi::{NO_WEARER, NONE, Pose, Teleport};

use super::anchor::{Anchor, Anchors, furthest_travel};
use crate::cloth::{
    components::{ClothCollider, ClothGuide, ClothMotion, ClothProblem, ClothTeleport},
    rest::{RestData, rotation_of},
    runtime::{
        FrameBuilder, FrameEntry, GREATEST_JOLT, Jump, Jumps, Measurement, PoseTrack, PoseTracker,
        Poses, Progress, Reporter, SolverCloth, StartCause, StateReadbacks, StepBuilder, Wearers,
    },
    solver::Backend,
};

/// A wearer's speed asks for as many substeps as a wind this many times as fast.
const JOLTING: f32 = 2.0;

#[derive(QueryData)]
#[query_data(mutable)]
pub(super) struct Anchored {
    entity: Entity,
    cloth: &'static mut SolverCloth,
    rest: &'static RestData,
    anchors: &'static mut Anchors,
    entry: &'static mut FrameEntry,
    progress: &'static mut Progress,
    measurement: &'static mut Measurement,
    readbacks: &'static mut StateReadbacks,
    jumps: &'static mut Jumps,
}

/// Fills each anchor's path, and puts the cloths that start again in their animated pose.
pub(super) fn trace_anchors(
    mut cloths: Query<(Anchored, Option<&ClothMotion>, Option<&ClothGuide>), Allow<Disabled>>,
    disabled: Query<(), With<Disabled>>,
    colliders: Query<Entity, With<ClothCollider>>,
    wearers: Wearers,
    mut tracker: PoseTracker,
    builder: Res<FrameBuilder>,
    mut reporter: Reporter,
) {
    for (mut cloth, motion, guide) in &mut cloths {
        let motion = reporter.checked(cloth.entity, motion, ClothMotion::check).unwrap_or_default();
        cloth.anchors.motion =
            if cloth.anchors.is_worn { motion } else { motion.of_rigging(GREATEST_JOLT) };
        let space = cloth.entry.space.id;
        let (mut lost, shrunk) = (None, cloth.anchors.shrunk);
        for anchor in &mut cloth.anchors.list {
            let track = anchor
                .entity
                .filter(|_| shrunk.is_none())
                .and_then(|it| tracker.track_in(space, it));
            if track.is_none() && shrunk.is_none() {
                lost = anchor.entity.filter(|&it| !disabled.contains(it)).or(lost);
            }
            trace(anchor, track, builder.ticks.len());
        }
        // Where the ground teleports too, the origin has shifted.
        let wearer = cloth.rest.wearer().and_then(|it| cloth.anchors.list[it.anchor].entity);
        let is_ground = |collider: &Entity| {
            let is_within =
                |inner: Entity, outer: Entity| wearers.lineage(inner).any(|it| it == outer);
            tracker.poses.teleports.contains_key(collider)
                && wearers.id_of(*collider) == NO_WEARER
                && wearer.is_some_and(|it| !is_within(*collider, it) && !is_within(it, *collider))
        };
        let may_have_shifted = cloth.rest.is_torn() && !tracker.poses.teleports.is_empty();
        cloth.anchors.takes_pieces = !cloth.anchors.is_worn
            || (may_have_shifted && colliders.iter().any(|it| is_ground(&it)));
        if let Some(anchor) = lost {
            reporter.report(Some(cloth.entity), &ClothProblem::AnchorLost { anchor });
        }
        if cloth.entry.start.is_none()
            && cloth.teleport(&tracker.poses) == Some(ClothTeleport::ResetShape)
        {
            cloth.entry.start = Some(StartCause::Teleported);
        }
        // While it was blended out the cloth did not follow the animation, which is what was last drawn.
        if cloth.entry.start.is_none()
            && cloth.anchors.has_left_pose
            && guide.is_none_or(|it| it.blend > 0.0)
        {
            cloth.entry.start = Some(StartCause::Lost);
        }
        cloth.anchors.has_left_pose &= cloth.entry.start.is_none();
        let needs_pose = match cloth.entry.start {
            Some(StartCause::New) => {
                !cloth.rest.anchor_bindings.joints.is_empty() || cloth.anchors.resized.is_some()
            }
            Some(StartCause::Lost | StartCause::Teleported) => true,
            Some(StartCause::Restored) | None => false,
        };
        if needs_pose {
            cloth.put_in_pose();
        }
        if cloth.entry.start.is_some() {
            (cloth.anchors.resized, cloth.jumps.pending) = (None, None);
        }
        if let Some(shrunk) = shrunk {
            cloth.anchors.list.iter_mut().for_each(|it| it.now = shrunk * it.now);
        }
    }
}

/// An anchor without a track, being the world or lost or disabled, stays where it is.
fn trace(anchor: &mut Anchor, track: Option<&PoseTrack>, step_count: usize) {
    anchor.path.clear();
    let Some(track) = track else {
        anchor.path.resize(step_count + 1, anchor.world_from_rest);
        (anchor.now, anchor.has_teleported) = (anchor.world_from_rest, false);
        return;
    };
    let from_rest = *anchor
        .anchor_from_rest
        .get_or_insert_with(|| track.precise(&track.steps[0]).inverse() * anchor.world_from_rest);
    anchor.path.extend(track.steps.iter().map(|it| track.precise(it) * from_rest));
    (anchor.now, anchor.has_teleported) =
        (track.precise(&track.now) * from_rest, track.has_teleported);
}

/// Adds each cloth's poses to the ticks' steps, or to the settling step if it sits the ticks out.
pub(super) fn move_anchors(
    mut cloths: Query<Anchored, Allow<Disabled>>,
    mut builder: ResMut<FrameBuilder>,
    backend: Res<Backend>,
) {
    // A GPU that is not ready would miss a teleport.
    let can_teleport = backend.is_ready();
    for mut cloth in &mut cloths {
        if cloth.entry.is_held {
            cloth.hold(&builder);
        } else if can_teleport && !cloth.entry.sits_out() {
            cloth.catch_up(&builder);
        }
        if can_teleport {
            cloth.commit_jump(&builder);
        }
        let sits_out = cloth.entry.sits_out();
        let first_anchor = builder.steps_mut(sits_out).first().map_or(0, |it| it.anchors.len());
        let first_field = cloth.first_field().unwrap_or(NONE);
        let params = &mut cloth.entry.params;
        (params.first_anchor, params.first_field) = (first_anchor as u32, first_field);
        params.anchor_count = cloth.anchors.list.len() as u32;
        if sits_out {
            cloth.push_poses(&mut builder.settling.anchors, Zeroable::zeroed());
            continue;
        }
        let time_scale = cloth.entry.params.time_scale;
        let before = cloth.anchors.time_scale.replace(time_scale).unwrap_or(time_scale);
        cloth.anchors.inertia.retime(time_scale / before);
        cloth.anchors.inertia_before = cloth.anchors.inertia;
        for (index, step) in builder.ticks.iter_mut().enumerate() {
            cloth.take_step(index, step);
        }
    }
}

impl AnchoredItem<'_, '_> {
    /// What the cloth is to do about a teleport, if there is one.
    fn teleport(&self, poses: &Poses) -> Option<ClothTeleport> {
        let wearer = self.rest.wearer().map(|it| &self.anchors.list[it.anchor]);
        let mut named = [wearer.and_then(|it| it.entity), Some(self.entity)].into_iter().flatten();
        let asked = named.find_map(|it| poses.teleports.get(&it)).copied();
        asked.or(wearer
            .is_some_and(|it| it.has_teleported)
            .then_some(self.anchors.motion.on_teleport))
    }

    /// Puts the cloth in its animated pose, still.
    fn put_in_pose(&mut self) {
        let (cloth, anchors) = (&mut *self.cloth, &mut *self.anchors);
        let poses: Vec<DAffine3> = anchors.list.iter().map(|it| it.now).collect();
        cloth.start =
            cloth.start.again(&cloth.packed, &poses, self.rest.wearer().map_or(0, |it| it.anchor));
        anchors.list.iter_mut().for_each(|it| (it.before, it.world_from_rest) = (it.now, it.now));
        anchors.inertia = default();
        *self.measurement = Measurement::new(cloth.start.state, self.measurement.stamp);
    }

    /// Carries a cloth that sits the ticks out, as a whole, to where the frame draws its wearer.
    fn hold(&mut self, builder: &FrameBuilder) {
        if self.anchors.shrunk.is_none() {
            self.anchors.list.iter_mut().for_each(|it| it.path.fill(it.now));
        }
        self.catch_up(builder);
        self.anchors.inertia_before = default();
        self.anchors.stay_behind();
    }

    /// Teleports the cloth as a whole to where its wearer starts this frame's steps, unless it is there. The two are
    /// apart after the wearer's own teleport, a pause or a spell disabled.
    fn catch_up(&mut self, builder: &FrameBuilder) {
        let anchors = &mut *self.anchors;
        let Some(wearer) =
            self.rest.wearer().filter(|it| it.is_alone || anchors.list[it.anchor].has_teleported)
        else {
            return;
        };
        let Anchor { world_from_rest: from, ref path, has_teleported, .. } =
            anchors.list[wearer.anchor];
        let (to, resized) = (path[0], anchors.resized.take());
        if to.abs_diff_eq(from, 1e-9) && resized.is_none() {
            return;
        }
        let [old_center, center] =
            [from, to].map(|it| it.transform_point3(wearer.center.as_dvec3()));
        let turn = match wearer.turns || has_teleported {
            true => rotation_of(to) * rotation_of(from).inverse(),
            false => default(),
        };
        let motion = DAffine3::from_rotation_translation(turn, center - turn * old_center);
        anchors.move_by(motion);
        let motion = resized.map_or(motion, |it| motion * it);
        anchors.inertia.turn(motion.matrix3);
        anchors.list[wearer.anchor].world_from_rest = to;

        let piece_motion = if has_teleported && anchors.takes_pieces { motion } else { default() };
        let jump = Jump { motion, piece_motion, boost: default() };
        self.jumps.add(jump, old_center);
        self.measurement.add_teleport(builder.changes, jump);
        if resized.is_some() {
            self.progress.disturb(builder.steps_after());
        }
    }

    /// Has the solver move the cloth by all its jumps, before this frame's steps.
    fn commit_jump(&mut self, builder: &FrameBuilder) {
        let Some((jump, pivot)) = self.jumps.pending.take().map(|it| *it) else { return };
        let pivot = pivot.round();
        let [motion, piece_motion] = [jump.motion, jump.piece_motion]
            .map(|it| (it * DAffine3::from_translation(pivot)).into());
        self.entry.teleport = Some(Teleport {
            motion,
            piece_motion,
            pivot: pivot.as_ivec3(),
            slot: self.cloth.slot(),
            boost: jump.boost.as_vec3(),
            first_particle: self.cloth.particle_range().start,
            particle_count: self.cloth.particle_count(),
            ..Zeroable::zeroed()
        });
        self.readbacks.latest = None;
        self.progress.note_jump(builder.steps_after());
    }

    /// Moves the anchors on to the end of the frame's step `index`, and adds their poses to `step`.
    fn take_step(&mut self, index: usize, step: &mut StepBuilder) {
        let (packed, anchors) = (&self.cloth.packed, &mut *self.anchors);
        let FrameEntry { params, fabric, steps, kicks, .. } = &mut *self.entry;
        let needs = &mut steps[index];
        needs.space.velocity = anchors.felt_part(needs.space.velocity);
        for anchor in &mut anchors.list {
            anchor.before = std::mem::replace(&mut anchor.world_from_rest, anchor.path[index + 1]);
            needs.anchor_travel = needs.anchor_travel.max(furthest_travel(
                packed,
                anchor.before,
                anchor.world_from_rest,
            ));
        }
        let mut fields: [Pose; 2] = Zeroable::zeroed();
        if let Some(wearer) = self.rest.sole_wearer() {
            let Anchor { before, world_from_rest, .. } = anchors.list[wearer.anchor];
            let damping = if params.pulls == 0 { fabric.damping * params.time_scale } else { 0.0 };
            // What carried a cloth that pulls would give it momentum that no body had lost.
            let is_free = params.pulls != 0 || (needs.is_launched && !anchors.is_worn);
            let limits =
                if is_free { anchors.motion.of_rigging(f32::INFINITY) } else { anchors.motion };
            fields = anchors.inertia.advance(
                wearer,
                [before, world_from_rest],
                &limits.in_time(params.time_scale),
                damping,
                step.seconds,
            );
            let radius = 0.5 * packed.at_rest.low.distance(packed.at_rest.high);
            let speed = JOLTING * anchors.inertia.felt_speed(radius) / params.time_scale;
            needs.demand = needs.demand.max(self.rest.resolution.demand(speed, None));
        }
        let kick = kicks.get(index).copied().unwrap_or_default();
        needs.has_impulses |= kick != Vec3::ZERO;
        needs.pulled_travel = needs.pulled_travel.max(kick.length() * step.seconds);
        self.push_poses(
            &mut step.anchors,
            [fields[0], fields[1], Pose::field(default(), kick.as_dvec3(), DMat3::ZERO)],
        );
    }

    /// Adds the cloth's poses of one step, in the order that `SolverFrame::anchors` gives.
    fn push_poses(&self, poses: &mut Vec<Pose>, fields: [Pose; 3]) {
        poses.extend(self.anchors.list.iter().map(|it| Pose::from(it.world_from_rest)));
        if !self.cloth.packed.guides.is_empty() {
            poses.extend(self.anchors.list.iter().map(|it| Pose::from(it.before)));
        }
        if self.first_field().is_some() {
            poses.extend(fields);
        }
    }

    /// Where the fields of velocity lie among the cloth's poses of one step, if it has any.
    fn first_field(&self) -> Option<u32> {
        let copies = if self.cloth.packed.guides.is_empty() { 1 } else { 2 };
        let has_fields = !self.entry.kicks.is_empty() || self.rest.sole_wearer().is_some();
        has_fields.then_some(copies * self.anchors.list.len() as u32)
    }
}
