//! One step of a set of chains: XPBD with small substeps and one sweep in each, as cloth has.
//!
//! All tips weigh the same. The pull is a spring on each bone, from its direction to the animated one, with the stiffness
//! `pull · load / length`. On a bone of fixed length that has the energy of a second gravity along the animated direction,
//! so a chain bends evenly and alike at any size.

use bevy_math::{Affine3A, prelude::*};
use fearless_simd::prelude::*;

use super::{
    contacts::{ChainRow, ColliderBoxes, Contacts, LEAST_MARGIN, Sweep, meet_mesh},
    inputs::{ChainParams, ChainStep},
    layout::ChainLayout,
    state::{Candidate, ChainState},
};
use crate::{abi::WORLD_SPACE, geometry::grown};
use crate::{
    abi::{SHELL, TINY},
    cpu::{
        cloth::{lane_of, set_lane},
        wind::Wind,
    },
    simd::lanes::*,
};

/// The radius of a bone that is given none, as a share of its length.
const RADIUS_SHARE: f32 = 0.2;
/// The most that the weight and the pull on a link may move its tip in a substep, as a share of its length.
const STRAIN_PER_SUBSTEP: f32 = 0.1;
const LEAST_SUBSTEPS: u32 = 2;
const MOST_SUBSTEPS: u32 = 16;
/// How near and how far joined chains may be, as shares of their animated distance. A sheet folds, and a skirt must
/// give a little to a stride.
const CROSS_LINK_RANGE: [f32; 2] = [0.5, 1.2];
/// A bone that grows or shrinks by more than this factor in a step starts again in its animated direction.
const SUDDEN_GROWTH: f32 = 1.25;
/// In m/s: how fast a particle that is found inside a collider leaves it. It keeps that speed.
const LEAVING_SPEED: f32 = 0.5;

/// A link during one step.
#[derive(Clone, Copy)]
struct Spring {
    /// From the head to the tip in the animated pose.
    rest: Vec3A,
    length: f32,
    /// In 1/m: `load / length`. Once the substeps are known, the share of the way to `rest` that the pull takes in each.
    stiffness: f32,
    head: u32,
    /// The head's share of a correction.
    head_share: f32,
}

/// What becomes of a particle's motion in a substep: it is multiplied by `kept`, and then `added` is added.
#[derive(Clone, Copy)]
struct Forces {
    added: Vec3A,
    kept: f32,
}

/// The scratch memory of a step, which all chains share.
#[derive(Default)]
pub(super) struct Stepper {
    pub rows: Vec<ChainRow>,
    pub contacts: Contacts,
    /// Where each particle is, and where it began the substep.
    pub positions: Vec<Vec3A>,
    pub starts: Vec<Vec3A>,
    /// Where the animation has each particle as the step ends.
    targets: Vec<Vec3A>,
    /// How far the bones' own animation moves each in the step, in the wearer's space.
    gestures: Vec<Vec3A>,
    winds: Vec<Vec3A>,
    forces: Vec<Forces>,
    springs: Vec<Spring>,
    /// In m²: the square of each cross link's animated length.
    cross_squares: Vec<f32>,
    /// The convex colliders that the chains can reach, and the indices of the meshes.
    candidates: Vec<Candidate>,
    meshes: Vec<usize>,
}

/// One set of chains, and all that acts on it in a step.
pub(super) struct Job<'a> {
    pub layout: &'a ChainLayout,
    pub state: &'a mut ChainState,
    /// This frame's animated pose, in the wearer's space.
    pub goals: &'a [Vec3A],
    pub params: &'a ChainParams,
    pub step: &'a ChainStep<'a>,
    pub boxes: &'a ColliderBoxes,
}

impl Stepper {
    /// Says whether the chains are still finite.
    pub fn step<S: Simd>(&mut self, simd: S, mut job: Job) -> bool {
        apart!(simd, {
            job.state.recenter();
            let [start, end] =
                [job.state.wearer, job.step.wearer].map(|it| it.seen_from(job.state.origin));
            // The velocity of each point that goes with the wearer.
            let drift = Affine3A {
                matrix3: (end.matrix3 - start.matrix3) / job.step.seconds,
                translation: (end.translation - start.translation) / job.step.seconds,
            } * start.inverse();

            let substeps = self.aim_links(&mut job, &end, &drift);
            let bounds = self.predict(&mut job, &drift);
            self.sample_wind(simd, &job, bounds);
            self.find_contacts(simd, &mut job, bounds, &drift);
            self.weigh_forces(&job, &end, &drift, substeps);
            for index in 0..substeps {
                self.take_substep(&job, index, substeps);
                self.meet_meshes(simd, &job, index, substeps);
            }
            self.finish(&mut job, &end, substeps)
        })
    }

    /// Takes the animated pose on to the step's end, and gives the number of substeps.
    #[inline(always)]
    fn aim_links(&mut self, job: &mut Job, end: &Affine3A, drift: &Affine3A) -> u32 {
        let Job { layout, goals, params, step, .. } = *job;
        let ChainState { particles, lengths, .. } = &mut *job.state;
        let first_tip = layout.pivots.len();
        self.targets.clear();
        self.gestures.clear();
        self.gestures.extend(
            particles.iter().zip(goals).map(|(it, &goal)| (goal - it.goal) * step.goal_share),
        );
        self.targets.extend(particles.iter_mut().zip(&self.gestures).map(
            |(particle, &gesture)| {
                particle.goal += gesture;
                end.transform_point3a(particle.goal)
            },
        ));
        let targets = &self.targets[..];

        // A pivot that jumps by itself, with no wearer to tell of it, takes its chain along.
        for (index, &target) in targets[..first_tip].iter().enumerate() {
            let position = particles[index].position;
            let jump = target - position - drift.transform_point3a(position) * step.seconds;
            if jump.length_squared() > params.teleport_distance * params.teleport_distance {
                particles[index].position += jump;
                let tips = particles[first_tip..].iter_mut().zip(&layout.links);
                tips.filter(|it| it.1.pivot as usize == index).for_each(|it| it.0.position += jump);
            }
        }

        let mut stiffest = 0.0_f32;
        self.springs.clear();
        self.springs.extend(layout.links.iter().zip(lengths).zip(first_tip..).map(
            |((link, last_length), tip)| {
                let head = link.head as usize;
                let rest = targets[tip] - targets[head];
                let length = (rest.length_squared() + TINY).sqrt();
                if length > SUDDEN_GROWTH * *last_length || *last_length > SUDDEN_GROWTH * length {
                    particles[tip].position = particles[head].position + rest;
                    particles[tip].velocity = particles[head].velocity;
                }
                *last_length = length;
                let (stiffness, head_share) =
                    (link.load / length, if head < first_tip { 0.0 } else { 0.5 });
                stiffest = stiffest.max(stiffness);
                Spring { rest, length, stiffness, head: link.head, head_share }
            },
        ));
        self.cross_squares.clear();
        let square = |&[a, b]: &[u32; 2]| targets[a as usize].distance_squared(targets[b as usize]);
        self.cross_squares.extend(layout.cross_links.iter().map(square));

        let own_seconds = step.seconds * params.time_scale;
        let wanted = own_seconds
            * ((params.gravity.length() + params.pull) * stiffest / STRAIN_PER_SUBSTEP).sqrt();
        let substeps =
            params.substeps.unwrap_or((wanted.ceil() as u32).clamp(LEAST_SUBSTEPS, MOST_SUBSTEPS));
        let pull = params.pull * (own_seconds / substeps as f32).powi(2);
        for spring in &mut self.springs {
            let mobility = if spring.head_share == 0.0 { 1.0 } else { 2.0 };
            spring.stiffness = 1.0 - (1.0 + mobility * pull * spring.stiffness).recip();
        }
        substeps
    }

    /// Gives the particles the velocities that they start the step with, and finds the box in the world that they can reach.
    #[inline(always)]
    fn predict(&mut self, job: &mut Job, drift: &Affine3A) -> [Vec3; 2] {
        let Job { layout, params, step, .. } = *job;
        let ChainState { particles, origin, time_scale, lengths, .. } = &mut *job.state;
        let first_tip = layout.pivots.len();
        let retiming =
            params.time_scale / time_scale.replace(params.time_scale).unwrap_or(params.time_scale);
        let kick = step.fields[1].field_from(*origin);
        let [mut low, mut high, mut fastest] = [Vec3A::MAX, Vec3A::MIN, Vec3A::ZERO];
        for (index, particle) in particles.iter_mut().enumerate() {
            if index < first_tip {
                particle.velocity = (self.targets[index] - particle.position) / step.seconds;
            } else {
                if retiming != 1.0 {
                    particle.velocity = drift
                        .transform_point3a(particle.position)
                        .lerp(particle.velocity, retiming);
                }
                particle.velocity += kick.transform_point3a(particle.position);
            }
            (low, high) = (low.min(particle.position), high.max(particle.position));
            fastest = fastest.max(particle.velocity.abs());
        }
        let paths = particles.iter().map(|it| [it.position, it.velocity]);
        let thickest = fill_rows(&mut self.rows, layout, lengths, params.radius, paths);
        let reach = step.seconds * fastest.length() + 1.5 * thickest + LEAST_MARGIN;
        [low - reach, high + reach].map(|it| Vec3::from(it) + origin.as_vec3())
    }

    /// Fills `winds` with how the wind at each particle differs from the global one, unless it is even.
    #[inline(always)]
    fn sample_wind<S: Simd>(&mut self, simd: S, job: &Job, [low, high]: [Vec3; 2]) {
        let ChainStep { wind: global, zones, eddies, .. } = *job.step;
        let near = zones.iter().filter(|zone| {
            let bounds = grown(zone.bounds(), zone.wake());
            zone.space == WORLD_SPACE
                && (bounds.min.cmple(high.into()) & bounds.max.cmpge(low.into())).all()
        });
        self.winds.clear();
        if eddies.is_empty() && near.clone().next().is_none() {
            return;
        }
        apart!(simd, {
            for particles in job.state.particles.chunks(LANES) {
                let mut positions = [Column::default(); 3];
                for (lane, particle) in particles.iter().enumerate() {
                    set_lane(&mut positions, lane, particle.position.into());
                }
                let (wind, positions) =
                    (Wind { global, zones, eddies }, Vectors::load(simd, &positions));
                let local = wind
                    .local_part_among(simd, near.clone(), job.state.origin, Vec3::ZERO, positions)
                    .columns();
                self.winds.extend((0..particles.len()).map(|it| Vec3A::from(lane_of(&local, it))));
            }
        })
    }

    #[inline(always)]
    fn find_contacts<S: Simd>(
        &mut self,
        simd: S,
        job: &mut Job,
        bounds: [Vec3; 2],
        drift: &Affine3A,
    ) {
        let Job { layout, params, step, boxes, .. } = *job;
        self.meshes.clear();
        self.candidates.clear();
        boxes.find(simd, bounds, &mut self.meshes);
        self.meshes.retain(|&index| {
            let kind = step.colliders.get(index).filter(|_| (step.meets)(index)).map(|it| it.kind);
            if kind.is_some_and(|it| it < SHELL) {
                self.candidates.push(Candidate { collider: index, packs: u64::MAX });
            }
            kind.is_some_and(|it| it >= SHELL)
        });
        let sweep = Sweep {
            layout,
            rows: &self.rows,
            colliders: step.colliders,
            origin: job.state.origin,
            seconds: step.seconds,
            friction: params.friction,
            exit: LEAVING_SPEED * step.seconds,
            drift: *drift,
        };
        self.contacts.find(simd, &sweep, &self.candidates, &mut job.state.pressing);
    }

    /// Gravity, the air and damping, held linear for the step and applied implicitly, so that no wind is too strong. Damping
    /// spares the motion of the animation.
    #[inline(always)]
    fn weigh_forces(&mut self, job: &Job, end: &Affine3A, drift: &Affine3A, substeps: u32) {
        let Job { layout, params, step, .. } = *job;
        let seconds = step.seconds / substeps as f32;
        let fall = Vec3A::from(params.gravity) * (params.time_scale * params.time_scale * seconds);
        let (damping, carried) = (
            params.damping * params.time_scale * seconds,
            step.fields[0].field_from(job.state.origin),
        );
        let (particles, per_second) = (&job.state.particles, end.matrix3 / step.seconds);
        self.forces.clear();
        self.forces.resize(layout.pivots.len(), Forces { added: Vec3A::ZERO, kept: 1.0 });
        self.forces.extend(particles.iter().enumerate().skip(layout.pivots.len()).map(
            |(index, it)| {
                let wind =
                    Vec3A::from(step.wind) + self.winds.get(index).copied().unwrap_or_default();
                let air = wind * params.time_scale + carried.transform_point3a(it.position);
                let drag = params.drag * seconds * air.distance(it.velocity);
                let kept = (1.0 + drag + damping).recip();
                let undamped =
                    drift.transform_point3a(it.position) + per_second * self.gestures[index];
                let added = fall + air * drag + undamped * damping;
                Forces { added: added * (kept * seconds), kept }
            },
        ));
        self.positions.clear();
        self.positions.extend(particles.iter().map(|it| it.position));
        self.starts.clear();
        self.starts.extend(particles.iter().map(|it| it.position - it.velocity * seconds));
    }

    /// Contacts come last, so that nothing pushes a particle back into a collider.
    #[inline(always)]
    fn take_substep(&mut self, job: &Job, index: u32, substeps: u32) {
        let (positions, starts) = (&mut self.positions[..], &mut self.starts[..]);
        for ((position, start), forces) in positions.iter_mut().zip(&mut *starts).zip(&self.forces)
        {
            let motion = (*position - *start) * forces.kept + forces.added;
            (*start, *position) = (*position, *position + motion);
        }

        let [nearest, furthest] = CROSS_LINK_RANGE.map(|it| it * it);
        for (&[a, b], &rest) in job.layout.cross_links.iter().zip(&self.cross_squares) {
            let gap = positions[b as usize] - positions[a as usize];
            let square = gap.length_squared();
            if square < nearest * rest || square > furthest * rest {
                let allowed = square.max(nearest * rest).min(furthest * rest);
                let correction = gap * (0.5 * (allowed / (square + TINY)).sqrt() - 0.5);
                positions[a as usize] -= correction;
                positions[b as usize] += correction;
            }
        }

        let cone = job.params.cone;
        for (spring, tip) in self.springs.iter().zip(job.layout.pivots.len()..) {
            let bone = positions[tip] - positions[spring.head as usize];
            let mut pulled = bone + (spring.rest - bone) * spring.stiffness;
            let mut length = (pulled.length_squared() + TINY).sqrt();
            if pulled.dot(spring.rest) < cone.cosine * length * spring.length {
                (pulled, length) = (cone.nearest_to(pulled, spring.rest / spring.length), 1.0);
            }
            let correction = pulled * (spring.length / length) - bone;
            positions[spring.head as usize] -= correction * spring.head_share;
            positions[tip] += correction * (1.0 - spring.head_share);
        }

        let share = (substeps as f32).recip();
        for contact in &self.contacts.list {
            contact.solve(positions, starts, share, (index + 1) as f32 * share);
        }
    }

    #[inline(always)]
    fn meet_meshes<S: Simd>(&mut self, simd: S, job: &Job, index: u32, substeps: u32) {
        let Job { layout, params, step, .. } = *job;
        let (origin, seconds) = (job.state.origin, step.seconds / substeps as f32);
        for &mesh in &self.meshes {
            for (row, (&start, &end)) in
                self.rows.iter_mut().zip(self.starts.iter().zip(&self.positions))
            {
                *row = [start.extend(row[0].w), ((end - start) / seconds).extend(row[1].w)];
            }
            let sweep = Sweep {
                layout,
                rows: &self.rows,
                colliders: step.colliders,
                origin,
                seconds,
                friction: params.friction,
                exit: 0.0,
                drift: Affine3A::ZERO,
            };
            meet_mesh(simd, &sweep, mesh, [index, substeps], step.bvhs, &mut self.positions);
        }
    }

    #[inline(always)]
    fn finish(&mut self, job: &mut Job, end: &Affine3A, substeps: u32) -> bool {
        let (from_end, rate) = (end.matrix3.inverse(), substeps as f32 / job.step.seconds);
        // One sum in place of one for each substep, which would round a slow pivot's motion away.
        let first_tip = job.layout.pivots.len();
        self.positions[..first_tip].copy_from_slice(&self.targets[..first_tip]);
        let mut sum = Vec3A::ZERO;
        let ends = self.positions.iter().zip(&self.starts).zip(&self.targets);
        for (particle, ((&position, &start), &target)) in job.state.particles.iter_mut().zip(ends) {
            (particle.position, particle.velocity) = (position, (position - start) * rate);
            particle.offsets = [particle.offsets[1], from_end * (position - target)];
            sum += particle.offsets[1];
        }
        job.state.wearer = job.step.wearer;
        sum.is_finite()
    }
}

/// Refills `rows` from each particle's position and velocity, and gives the greatest radius.
#[inline(always)]
pub(super) fn fill_rows(
    rows: &mut Vec<ChainRow>,
    layout: &ChainLayout,
    lengths: &[f32],
    radius: Option<f32>,
    paths: impl Iterator<Item = [Vec3A; 2]>,
) -> f32 {
    rows.clear();
    rows.extend(paths.map(|it| it.map(|it| it.extend(0.0))));
    let mut thickest = 0.0_f32;
    for ((link, &length), tip) in layout.links.iter().zip(lengths).zip(layout.pivots.len()..) {
        let radius = radius.unwrap_or(RADIUS_SHARE * length);
        let reach = rows[link.head as usize][0].w + length;
        rows[tip] = [rows[tip][0].with_w(reach), rows[tip][1].with_w(radius)];
        thickest = thickest.max(radius);
    }
    thickest
}
