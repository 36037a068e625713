//! Gives each live cloth its activity.

use bevy::{
    ecs::{query::QueryData, system::SystemParam},
    math::bounding::{Aabb3d, BoundingVolume},
    prelude::*,
};
use drape_core::{
    abi::{REACH_SAFETY, TRIANGLE_REACH, WORLD_SPACE},
    geometry::{EMPTY_BOX, box_around, grown},
};

use super::{
    fallen::{UnlistedGround, WorldExtent},
    islands::IslandBuilder,
    lod::LevelOfDetail,
    node::{Findings, IslandNode},
    overload::Governor,
    pieces::{Piece, Pieces},
    shedding::{Burden, shed},
    sleep::{Calm, Surroundings},
};
use crate::cloth::{
    anchors::Anchors,
    components::{ClothActivity, ClothReadback, ClothRecorder, ClothSettings, ClothSleep},
    rest::RestData,
    runtime::{
        ClothClock, FrameBuilder, FrameEntry, Measurement, Progress, Reporter, SolverCloth,
        ValidSettings,
    },
    solver::StepStamp,
};

/// In m/s²: a vehicle that changes its velocity by less tilts a hanging metre by under half a millimetre.
const LEAST_JOLT: f32 = 0.005;

#[derive(QueryData)]
#[query_data(mutable)]
pub(super) struct LiveCloth {
    cloth: &'static SolverCloth,
    rest: &'static RestData,
    measurement: &'static Measurement,
    entry: &'static mut FrameEntry,
    progress: &'static mut Progress,
    anchors: &'static mut Anchors,
    detail: &'static mut LevelOfDetail,
    surroundings: &'static mut Surroundings,
    pieces: &'static mut Pieces,
    is_read: Has<ClothReadback>,
    is_recorded: Has<ClothRecorder>,
}

#[derive(SystemParam)]
pub(super) struct CriteriaSources<'w, 's> {
    settings: Res<'w, ValidSettings>,
    sleep: Res<'w, ClothSleep>,
    clock: Res<'w, ClothClock>,
    ground: Res<'w, UnlistedGround>,
    cameras: Query<'w, 's, (&'static Camera, &'static GlobalTransform), With<Camera3d>>,
}

/// What every cloth of one frame is judged by.
struct Criteria<'a> {
    settings: &'a ClothSettings,
    sleep: ClothSleep,
    cameras: &'a [Vec3A],
    world: WorldExtent,
    /// The length of one of the frame's steps and of all, and their end.
    step_seconds: f32,
    seconds: f32,
    until: StepStamp,
}

pub(super) fn choose_activities(
    mut cloths: Query<LiveCloth>,
    builder: Res<FrameBuilder>,
    CriteriaSources { settings, sleep, clock, ground, cameras }: CriteriaSources,
    mut governor: ResMut<Governor>,
    mut reporter: Reporter,
    mut islands: Local<IslandBuilder>,
    mut eyes: Local<Vec<Vec3A>>,
) {
    let is_valid = sleep.check().inspect_err(|problem| reporter.report(None, problem)).is_ok();
    // Each pass meets the live cloths in the order of their nodes.
    let is_live = |it: &LiveClothItem| it.entry.is_live();
    let Some(last) = builder.ticks.last() else {
        return cloths.iter_mut().filter(is_live).for_each(|mut it| it.go_on_as_before());
    };
    eyes.clear();
    eyes.extend(
        cameras
            .iter()
            .filter(|(camera, _)| camera.is_active)
            .map(|(_, pose)| pose.translation_vec3a()),
    );
    let criteria = Criteria {
        settings: &settings,
        sleep: if is_valid { *sleep } else { ClothSleep::NEVER },
        cameras: &eyes,
        world: WorldExtent::new(&last.colliders, &ground, &eyes),
        step_seconds: last.seconds,
        seconds: builder.ticks.iter().map(|it| it.seconds).sum(),
        until: builder.end_of_ticks(clock.now),
    };
    islands.clear();
    cloths.iter_mut().filter(is_live).for_each(|mut it| it.add_nodes(&mut islands, &criteria));
    islands.survey(&builder, &settings);
    cloths
        .iter_mut()
        .filter(is_live)
        .for_each(|mut it| it.find_least_activities(&mut islands, &criteria));
    islands.level();

    let works = cloths.iter_mut().filter(is_live).map(|it| it.work(&islands, &criteria));
    if let Some(allowance) = governor.allowance(works.sum()) {
        let burdens =
            cloths.iter_mut().filter(is_live).filter_map(|it| it.burden(&islands, &criteria));
        governor.has_shed = shed(burdens.collect(), &mut islands, builder.ticks.len(), allowance);
    }
    cloths
        .iter_mut()
        .filter(is_live)
        .for_each(|mut it| it.take_activity(&mut islands, last.air_travel));
}

impl LiveClothItem<'_, '_> {
    fn go_on_as_before(&mut self) {
        self.entry.activity = self.progress.activity;
        if matches!(self.entry.activity, ClothActivity::Unseen | ClothActivity::Paused) {
            self.anchors.stay_behind();
        }
    }

    /// The cloth's nodes among all.
    fn nodes(&self, islands: &IslandBuilder) -> std::ops::Range<usize> {
        let first = islands.first_of(self.cloth.slot());
        first..first + self.pieces.list.len().max(1)
    }

    /// Nothing could carry a cloth between two anchors that move, or round a vehicle's turn.
    fn can_be_carried(&self) -> bool {
        self.rest.sole_wearer().is_some()
            || !(self.anchors.are_moving() || self.entry.space.is_turning)
    }

    fn in_world(&self, bounds: Aabb3d) -> Aabb3d {
        bounds.translated_by(self.entry.space.offset.as_vec3())
    }

    fn can_be_halved(&self) -> bool {
        self.entry.params.can_tear == 0 && !self.entry.params.has_surface()
    }

    fn is_blended_out(&self) -> bool {
        self.anchors.simulated_share == 0.0 && !self.is_read
    }

    fn least_activity(&mut self, criteria: &Criteria) -> ClothActivity {
        let is_unseen =
            self.detail.may_pause(criteria.seconds) || (self.detail.is_hidden && !self.is_read);
        let was_distant = self.progress.activity == ClothActivity::Distant;
        let bounds = || {
            self.in_world(self.measurement.reach(
                StepStamp { changes: criteria.until.changes, ..self.measurement.stamp },
                0.0,
            ))
        };
        if self.is_recorded && !self.entry.is_frozen {
            ClothActivity::Awake
        } else if self.is_blended_out() || (is_unseen && self.can_be_carried()) {
            ClothActivity::Unseen
        } else if self.entry.is_frozen && self.can_be_carried() {
            ClothActivity::Paused
        } else if self.detail.is_distant(was_distant, bounds, criteria.cameras)
            && self.can_be_halved()
        {
            ClothActivity::Distant
        } else {
            ClothActivity::Awake
        }
    }

    fn add_nodes(&mut self, islands: &mut IslandBuilder, criteria: &Criteria) {
        let least_activity = self.least_activity(criteria);
        let (pieces, state) = (&self.pieces, &self.measurement.state);
        islands.begin_cloth(
            self.cloth.slot(),
            (!pieces.list.is_empty()).then_some(&self.cloth.packed),
        );
        if pieces.list.is_empty() {
            let [min, max] = [state.summary.low, state.summary.high]
                .map(|it| (state.origin.as_vec3() + it).into());
            let whole = Piece {
                bounds: Aabb3d { min, max },
                top_speed: state.summary.top_speed,
                particle_count: self.cloth.particle_count(),
                is_pinned: self.cloth.packed.is_pinned,
            };
            islands.nodes.push(self.node(
                whole,
                self.progress.calm_since,
                least_activity,
                criteria,
            ));
        }
        for (&piece, calm) in pieces.list.iter().zip(&pieces.calms) {
            islands.nodes.push(self.node(piece, calm.since, least_activity, criteria));
        }
    }

    fn node(
        &self,
        piece: Piece,
        calm_since: i64,
        least_activity: ClothActivity,
        criteria: &Criteria,
    ) -> IslandNode {
        let (settings, measurement, entry) = (criteria.settings, self.measurement, &*self.entry);
        let FrameEntry { params, fabric, kicks, .. } = entry;
        let is_piece = !self.pieces.list.is_empty();
        let is_anchored = piece.is_pinned || !is_piece;
        let is_calm = piece.top_speed < criteria.sleep.speed * params.time_scale
            && kicks.is_empty()
            && entry.steps.iter().all(|it| it.space.acceleration.length() < LEAST_JOLT)
            && !(is_anchored && self.anchors.are_moving());
        let margin = TRIANGLE_REACH * measurement.state.summary.largest_size.max(fabric.thickness);
        let corners = [piece.bounds.min, piece.bounds.max].map(|it| it.as_dvec3());
        let [min, max] =
            measurement.teleported(criteria.until, corners, !is_anchored).map(|it| it.as_vec3a());
        let piece = Piece { bounds: Aabb3d { min, max }, ..piece };
        let measured = grown(piece.bounds, margin);
        let mut reach = measured;
        if !is_calm || calm_since > measurement.stamp.step as i64 {
            let travel = measurement.travel(criteria.until, piece.top_speed)
                + REACH_SAFETY * entry.driven_travel();
            reach = grown(reach, travel);
        }
        let mut node = IslandNode {
            slot: self.cloth.slot(),
            filter: params.filter(),
            carrier: params.carrier,
            self_collides: params.self_collides != 0,
            particle_count: piece.particle_count,
            is_piece,
            measured,
            reach,
            least_activity,
            is_pinned: piece.is_pinned,
            is_stranded: (is_piece || criteria.world.has_colliders)
                && self.has_fallen(piece, criteria),
            feels_air: settings.air_density * fabric.drag > 0.0,
            is_calm,
            rest_from_space: default(),
            found: Findings {
                has_load: !kicks.is_empty(),
                needs_every_step: entry.is_struck,
                ..default()
            },
            can_sleep: false,
            activity: least_activity,
            is_halved: false,
        };
        if is_calm {
            node.rest_from_space = self.anchors.list[0].world_from_rest.inverse();
            node.note(&params.without_offsets());
            let headwind = entry.steps.last().map_or(Vec3::ZERO, |it| it.space.velocity);
            if node.feels_air && headwind != Vec3::ZERO {
                node.note_direction(headwind);
            }
            node.note(&[
                settings.air_density,
                fabric.strength.unwrap_or(0.0),
                entry.substeps.unwrap_or(0) as f32,
            ]);
            node.note_direction(settings.gravity);
            let anchors = self.anchors.list.iter().filter(|_| is_anchored);
            anchors.for_each(|it| node.note_anchor(it.world_from_rest));
        }
        node
    }

    fn has_fallen(&self, piece: Piece, criteria: &Criteria) -> bool {
        let Some(depth) = criteria.sleep.fall_depth.filter(|_| {
            !piece.is_pinned && self.entry.kicks.is_empty() && self.entry.space.id == WORLD_SPACE
        }) else {
            return false;
        };
        let places = self.anchors.list.iter().map(|it| it.world_from_rest.translation.as_vec3a());
        let home = places.map(|it| Aabb3d { min: it, max: it }).fold(EMPTY_BOX, box_around);
        let down =
            (criteria.settings.gravity * self.entry.params.gravity_scale).normalize_or_zero();
        criteria.world.depth_of(piece.bounds, home, down.into()) > depth
    }

    /// Finds the least that each of the cloth's nodes may do, apart from its island.
    fn find_least_activities(&mut self, islands: &mut IslandBuilder, criteria: &Criteria) {
        let nodes = self.nodes(islands);
        let was_paused =
            matches!(self.progress.activity, ClothActivity::Unseen | ClothActivity::Paused);
        let has_jumped = std::mem::take(&mut self.progress.has_jumped);
        let step_seconds = criteria.step_seconds * self.entry.params.time_scale;
        let mut whole = [Calm {
            since: self.progress.calm_since,
            surroundings: self.surroundings.0,
            layout: self.surroundings.1,
        }];
        let Pieces { list, calms, .. } = &mut *self.pieces;
        let calms = if list.is_empty() { &mut whole[..] } else { calms };
        for (node, calm) in islands.nodes[nodes].iter_mut().zip(calms) {
            let Findings { surroundings, layout, has_unsteady_wind, has_load, .. } = node.found;
            let has_changed = if has_jumped {
                !calm.layout.matches(&layout)
            } else {
                calm.surroundings != surroundings
            };
            (calm.surroundings, calm.layout) = (surroundings, layout);
            if !node.is_calm || has_unsteady_wind || has_changed || was_paused {
                calm.since = criteria.until.step as i64;
            }
            let calm_steps = self.measurement.stamp.step as i64 - calm.since;
            node.can_sleep =
                node.is_stranded || calm_steps as f32 * step_seconds >= criteria.sleep.seconds;
            node.activity = if has_load { ClothActivity::Awake } else { node.least_activity };
        }
        [Calm {
            since: self.progress.calm_since,
            surroundings: self.surroundings.0,
            layout: self.surroundings.1,
        }] = whole;
    }

    /// The work of one of the cloth's steps, as its nodes stand.
    fn work(&self, islands: &IslandBuilder, criteria: &Criteria) -> f32 {
        let Some(node) =
            islands.nodes[self.nodes(islands)].iter().find(|it| it.activity.takes_steps())
        else {
            return 0.0;
        };
        let work = self.entry.expected_work(&self.measurement.state.pace, criteria.step_seconds);
        if node.is_halved { 0.5 * work } else { work }
    }

    /// `None` if the cloth takes no steps.
    fn burden(&self, islands: &IslandBuilder, criteria: &Criteria) -> Option<Burden> {
        let awake = || self.nodes(islands).filter(|&it| islands.nodes[it].activity.takes_steps());
        let any = |has: fn(&Findings) -> bool| awake().any(|it| has(&islands.nodes[it].found));
        let node = awake().next()?;
        Some(Burden {
            node,
            work: self.work(islands, criteria),
            can_be_halved: self.can_be_halved()
                && self.entry.substeps.is_none()
                && !islands.nodes[node].is_halved,
            needs_every_step: self.is_recorded || any(|it| it.needs_every_step),
            can_pause: self.can_be_carried() && !any(|it| it.has_load),
            is_swept: any(|it| it.sweep > 0.0),
            is_carried: awake()
                .map(|it| &islands.nodes[it])
                .any(|it| !it.is_pinned && it.found.sweep > 0.0),
            is_noticed: self.detail.is_seen || self.is_read,
            prominence: self
                .detail
                .prominence(self.in_world(islands.nodes[node].measured), criteria.cameras),
            paused_frames: self.detail.paused_frames,
        })
    }

    /// `air_travel` is that of the global wind in a step.
    fn take_activity(&mut self, islands: &mut IslandBuilder, air_travel: f32) {
        let (ids, is_blended_out, entry) =
            (self.nodes(islands), self.is_blended_out(), &mut *self.entry);
        let busiest = ids.clone().max_by_key(|&it| islands.nodes[it].activity).unwrap_or(ids.start);
        let root = islands.root_of(busiest);
        let (nodes, root) = (&islands.nodes[ids], &islands.nodes[root]);
        let IslandNode { activity, is_halved, .. } = islands.nodes[busiest];
        (entry.activity, entry.params.plan_divisor) = (activity, if is_halved { 2 } else { 1 });
        let travels = nodes.iter().map(|it| it.found.sweep.max(it.found.zone_travel + air_travel));
        entry.nearby_travel = travels.fold(0.0, f32::max);
        entry.params.is_in_pieces = (nodes.len() > 1).into();
        if root.is_piece {
            entry.params.leader = root.slot;
        }
        let is_stopped = |it: &IslandNode| it.activity == ClothActivity::Asleep;
        if activity.takes_steps()
            && nodes.len() > 1
            && !nodes.iter().map(is_stopped).eq(entry.stopped.iter().copied())
        {
            entry.stopped = nodes.iter().map(is_stopped).collect();
            entry.stopped_particles =
                nodes.iter().filter(|it| is_stopped(it)).map(|it| it.particle_count).sum();
        }

        let is_paused = matches!(activity, ClothActivity::Unseen | ClothActivity::Paused);
        self.detail.paused_frames =
            if is_paused { self.detail.paused_frames.saturating_add(1) } else { 0 };
        if is_paused {
            self.anchors.has_left_pose |= is_blended_out;
            self.anchors.stay_behind();
        }
    }
}
