//! Takes a cloth's anchors and joints through the frame's steps, and its teleports.

use bevy::{
    math::{DAffine3, DMat3},
    prelude::*,
};
use bytemuck::Zeroable;
use drape_core::abi::{Pose, Teleport};

use super::{
    inertia::rotation_of,
    instance::{Anchor, Instance},
    movers::{Motion, Movers},
    poses::{StepTimes, precise},
};
use crate::cloth::components::{ClothMotion, ClothProblem, ClothTeleport};

/// A wearer's speed asks for as many substeps as a wind this many times as fast.
const JOLTING: f32 = 2.0;

impl Movers<'_, '_> {
    /// Fills each anchor's path. One that is lost or disabled stays where it is.
    pub(super) fn trace_anchors(
        &mut self,
        instance: &mut Instance,
        times: &StepTimes,
    ) -> Result<(), ClothProblem> {
        let mut result = Ok(());
        for anchor in &mut instance.anchors {
            anchor.path.clear();
            let track = anchor.entity.and_then(|it| self.poses.track(it, &self.transforms, times));
            let Some(track) = track else {
                if let Some(lost) = anchor.entity.filter(|&it| !self.disabled.contains(it)) {
                    result = Err(ClothProblem::AnchorLost { anchor: lost });
                }
                anchor.path.resize(times.fractions.len() + 1, anchor.world_from_rest);
                (anchor.now, anchor.has_jumped) = (anchor.world_from_rest, false);
                continue;
            };
            let from_rest = *(anchor.anchor_from_rest)
                .get_or_insert_with(|| precise(&track.steps[0]).inverse() * anchor.world_from_rest);
            anchor.path.extend(track.steps.iter().map(|it| precise(it) * from_rest));
            (anchor.now, anchor.has_jumped) = (precise(&track.now) * from_rest, track.has_jumped);
        }
        result
    }

    /// What the cloth on `entity` is to do about a teleport, if there is one.
    pub(super) fn teleport_of(
        &self,
        entity: Entity,
        instance: &Instance,
        motion: &ClothMotion,
    ) -> Option<ClothTeleport> {
        let wearer = instance.wearer().map(|it| &instance.anchors[it.anchor]);
        let named = [wearer.and_then(|it| it.entity), Some(entity)].into_iter().flatten();
        let asked = named.filter_map(|it| self.poses.teleports.get(&it)).next();
        asked.copied().or(wearer.is_some_and(|it| it.has_jumped).then_some(motion.on_teleport))
    }
}

impl Instance {
    /// Puts it in its animated pose, still. It gives how far that is, in m.
    pub(super) fn reset(&mut self) -> f32 {
        let distance = self
            .anchors
            .iter()
            .map(|it| self.sweep(it.world_from_rest, it.now))
            .fold(0.0, f32::max);
        let poses: Vec<DAffine3> = self.anchors.iter().map(|it| it.now).collect();
        self.start =
            self.start.again(&self.packed, &poses, self.wearer().map_or(0, |it| it.anchor));
        self.anchors.iter_mut().for_each(|it| (it.before, it.world_from_rest) = (it.now, it.now));
        (self.inertia, self.measurement.state) = (default(), self.start.state);
        distance
    }

    /// Moves it as a whole to where its wearer starts this frame's steps, unless it is there: after
    /// a teleport, a pause or a spell disabled. It also gives how far that is, in m.
    pub(super) fn catch_up(&mut self) -> Option<(Teleport, f32)> {
        let wearer =
            self.wearer().filter(|it| it.is_alone || self.anchors[it.anchor].has_jumped)?;
        let Anchor { world_from_rest: from, ref path, has_jumped, .. } =
            self.anchors[wearer.anchor];
        let to = Some(path[0]).filter(|it| !it.abs_diff_eq(from, 1e-9))?;
        let [old_center, center] =
            [from, to].map(|it| it.transform_point3(wearer.center.as_dvec3()));
        let turn = match wearer.turns || has_jumped {
            true => rotation_of(to) * rotation_of(from).inverse(),
            false => default(),
        };
        let motion = DAffine3::from_rotation_translation(turn, center - turn * old_center);
        self.inertia.turn(motion.matrix3);
        self.errands.sighting = None;
        for anchor in &mut self.anchors {
            (anchor.before, anchor.world_from_rest) =
                (motion * anchor.before, motion * anchor.world_from_rest);
        }
        self.anchors[wearer.anchor].world_from_rest = to;

        let (pivot, placement) = (old_center.round(), self.placement());
        let jump = Teleport {
            motion: (motion * DAffine3::from_translation(pivot)).into(),
            pivot: pivot.as_ivec3(),
            slot: placement.slot,
            first_particle: placement.particles.start,
            particle_count: self.particle_count(),
            ..Zeroable::zeroed()
        };
        Some((jump, self.sweep(from, to)))
    }

    /// Adds its poses to each step's, in the order that `SolverFrame::anchors` gives. `kicks` has the
    /// velocity that it gains in each, or is empty.
    pub(super) fn walk(
        &mut self,
        motions: &mut [Motion],
        (steps, kicks): (&[f32], &[Vec3]),
        motion: &ClothMotion,
        damping: f32,
    ) {
        self.jolts.clear();
        for (step, (all, &seconds)) in motions.iter_mut().zip(steps).enumerate() {
            for anchor in &mut self.anchors {
                anchor.before =
                    std::mem::replace(&mut anchor.world_from_rest, anchor.path[step + 1]);
            }
            let sweeps = self.anchors.iter().map(|it| self.sweep(it.before, it.world_from_rest));
            all.furthest = sweeps.fold(all.furthest, f32::max);
            let mut fields: [Pose; 2] = Zeroable::zeroed();
            if let Some(wearer) = self.wearer().filter(|it| it.is_alone) {
                let Anchor { before, world_from_rest, .. } = self.anchors[wearer.anchor];
                fields = self.inertia.advance(
                    (wearer, [before, world_from_rest]),
                    motion,
                    damping,
                    seconds,
                );
                let radius = 0.5 * self.packed.at_rest.low.distance(self.packed.at_rest.high);
                let speed = JOLTING * self.inertia.felt_speed(radius);
                self.jolts.push(self.pattern.resolution.demand(speed, None));
            }
            let kick = kicks.get(step).copied().unwrap_or_default();
            all.hurried = all.hurried.max(kick.length() * seconds);
            let fields =
                [fields[0], fields[1], Pose::field(default(), kick.as_dvec3(), DMat3::ZERO)];
            self.push_poses(&mut all.anchors, fields);
        }
    }

    pub(super) fn push_poses(&self, poses: &mut Vec<Pose>, fields: [Pose; 3]) {
        poses.extend(self.anchors.iter().map(|it| Pose::from(it.world_from_rest)));
        if !self.packed.guides.is_empty() {
            poses.extend(self.anchors.iter().map(|it| Pose::from(it.before)));
        }
        if self.first_field().is_some() {
            poses.extend(fields);
        }
    }

    /// Where its fields lie among its poses of one step.
    pub(super) fn first_field(&self) -> Option<u32> {
        let copies = if self.packed.guides.is_empty() { 1 } else { 2 };
        let has_fields = self.is_kicked || self.wearer().is_some_and(|it| it.is_alone);
        has_fields.then_some(copies * self.anchors.len() as u32)
    }

    /// A bound on how far two maps from its rest shape take any point of that apart.
    pub(super) fn sweep(&self, start: DAffine3, end: DAffine3) -> f32 {
        let (low, high) = (self.packed.at_rest.low, self.packed.at_rest.high);
        let center = low.midpoint(high).as_dvec3();
        let turning = (end.matrix3 - start.matrix3).abs() * (0.5 * (high - low)).as_dvec3();
        (end.transform_point3(center).distance(start.transform_point3(center)) + turning.length())
            as f32
    }
}
