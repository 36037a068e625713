//! Puts each attached entity where its point of the cloth is drawn in this frame.
//!
//! The CPU says where that is. On the GPU the entity goes where a late readback foretells, and its meshes are put on the very
//! point as the frame is rendered.

use bevy::{
    ecs::{query::QueryData, system::SystemParam},
    math::{DAffine3, DVec3},
    prelude::*,
};
use drape_core::abi::{PlacedMesh, Pose};

use super::seats::{Seat, Triangle, frame_of};
use crate::cloth::{
    anchors::{Anchor, Anchors},
    components::ClothAttachment,
    rest::RestData,
    runtime::{
        ClothClock, FrameEntry, Measurement, Progress, SolverCloth, StateReadbacks, precise,
    },
    solver::{Backend, MeshPlacement, ShownParticles},
};

#[derive(QueryData)]
pub(super) struct Bearer {
    cloth: &'static SolverCloth,
    rest: &'static RestData,
    entry: &'static FrameEntry,
    anchors: &'static Anchors,
    shown: &'static ShownParticles,
    readbacks: &'static StateReadbacks,
    measurement: &'static Measurement,
    progress: &'static Progress,
}

#[derive(SystemParam)]
pub(super) struct Hierarchy<'w, 's> {
    poses: Query<
        'w,
        's,
        (&'static mut Transform, &'static mut GlobalTransform, Option<&'static ChildOf>),
    >,
    children: Query<'w, 's, &'static Children>,
    meshes: Query<'w, 's, (), With<Mesh3d>>,
}

pub(super) fn follow_cloths(
    mut attached: Query<(Entity, &ClothAttachment, &mut Seat)>,
    cloths: Query<Bearer>,
    mut hierarchy: Hierarchy,
    mut backend: ResMut<Backend>,
    clock: Res<ClothClock>,
    time: Res<Time<Fixed>>,
) {
    for (entity, attachment, mut seat) in &mut attached {
        let (Some(triangle), Ok(bearer)) = (&mut seat.0, cloths.get(attachment.cloth)) else {
            continue;
        };
        let corners =
            match bearer.shown.positions.get(triangle.first_shown..).and_then(<[_]>::first_chunk) {
                Some(&corners) => corners,
                None => bearer.foretell(triangle, &clock, &time),
            };
        let anchor_from_space = bearer.main_anchor().now.inverse();
        if anchor_from_space.is_finite() {
            triangle.last_drawn = corners.map(|it| anchor_from_space.transform_point3(it));
        }
        let point: DVec3 =
            (0..3).map(|it| corners[it] * f64::from(triangle.weights[it])).sum::<DVec3>()
                / triangle.weights.as_dvec3().element_sum();
        let frames = frame_of(corners.map(|it| (it - point).as_vec3())).zip(triangle.rest_frame);
        let frames = frames.filter(|_| attachment.turns);

        let drawn = bearer.entry.space.drawn;
        let turn = frames
            .map_or(Mat3::IDENTITY, |(now, rest)| drawn.matrix3.as_mat3() * now * rest.transpose());
        let position = drawn.transform_point3(point).as_vec3() + turn * attachment.offset;
        let rotation = (Quat::from_mat3(&turn) * attachment.rotation).normalize();
        if !position.is_finite() {
            continue;
        }
        hierarchy.put(entity, position, rotation);

        let Some(solver) = backend.solver.as_mut().filter(|_| bearer.shown.are_on_device) else {
            continue;
        };
        let frame = frames.map_or(Mat3::IDENTITY, |it| it.0).as_dmat3();
        let point_from_world = (drawn * DAffine3::from_mat3_translation(frame, point)).inverse();
        for mesh in hierarchy.lineage_down(entity).filter(|&it| hierarchy.meshes.contains(it)) {
            let Ok((_, pose, _)) = hierarchy.poses.get(mesh) else { continue };
            let own = point_from_world * precise(pose);
            let record = PlacedMesh {
                world_from_space: (drawn * DAffine3::from_translation(point.round())).into(),
                linear: Pose::from(own).linear,
                offset: own.translation.as_vec3(),
                turns: frames.is_some().into(),
                corners: UVec3::from(triangle.places) + bearer.cloth.particle_range().start,
                slot: bearer.cloth.slot(),
                weights: triangle.weights,
                first_row: 0,
                pivot: point.round().as_ivec3(),
                padding: 0,
            };
            solver.place_mesh(MeshPlacement { entity: mesh, record });
        }
    }
}

impl BearerItem<'_, '_> {
    fn main_anchor(&self) -> &Anchor {
        &self.anchors.list[self.rest.wearer().map_or(0, |it| it.anchor)]
    }

    /// Where a triangle's corners are likely to be drawn, in the cloth's space. With no readback, as after a jump, they go with
    /// the main anchor.
    fn foretell(&self, triangle: &Triangle, clock: &ClothClock, time: &Time<Fixed>) -> [DVec3; 3] {
        let (packed, main) = (&self.cloth.packed, self.main_anchor());
        let Some(readback) = self.readbacks.latest.as_ref().filter(|it| !it.particles.is_empty())
        else {
            return triangle.last_drawn.map(|it| main.now.transform_point3(it));
        };
        let blend = if self.progress.is_idle { 1.0 } else { f64::from(clock.blend(time)) };
        let until = self.progress.moving_until(readback.stamp, clock.now);
        let late =
            until.seconds - readback.stamp.seconds - (1.0 - blend) * time.timestep().as_secs_f64();
        let jump =
            self.measurement.jump(clock.now).filter(|_| readback.stamp == self.measurement.stamp);
        let lead = self.rest.wearer().map_or(DVec3::ZERO, |wearer| {
            let [before, after, now] = [main.before, main.world_from_rest, main.now]
                .map(|it| it.transform_point3(wearer.center.as_dvec3()));
            now - before.lerp(after, blend)
        });
        triangle.places.map(|place| {
            let particle =
                readback.particles[packed.source_of(place as usize, readback.particles.len())];
            let (jump, position) = (
                jump.unwrap_or_default(),
                readback.state.origin.as_dvec3() + particle.position.as_dvec3(),
            );
            let velocity = jump.motion.matrix3 * particle.velocity.as_dvec3() + jump.boost;
            jump.motion.transform_point3(position) + velocity * late + lead
        })
    }
}

impl Hierarchy<'_, '_> {
    /// The entity, and then its descendants.
    fn lineage_down(&self, entity: Entity) -> impl Iterator<Item = Entity> {
        std::iter::once(entity).chain(self.children.iter_descendants(entity))
    }

    /// Transforms have propagated already, so this does that too.
    fn put(&mut self, top: Entity, position: Vec3, rotation: Quat) {
        for entity in std::iter::once(top).chain(self.children.iter_descendants(top)) {
            let parent =
                self.poses.get(entity).ok().and_then(|it| self.poses.get(it.2?.parent()).ok());
            let parent = parent.map_or_else(default, |it| *it.1);
            let Ok((mut transform, mut global, _)) = self.poses.get_mut(entity) else { continue };
            if entity == top {
                let translation = parent.affine().inverse().transform_point3(position);
                let own = Transform {
                    translation,
                    rotation: parent.rotation().inverse() * rotation,
                    ..*transform
                };
                if !own.is_finite() || !transform.set_if_neq(own) {
                    return;
                }
            }
            *global = parent * *transform;
        }
    }
}
