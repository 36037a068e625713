//! Reads the deforming colliders' meshes, and poses each for the frame.

use std::sync::Arc;

use bevy::{
    ecs::{entity::EntityHashMap, system::SystemParam},
    math::{Affine3A, DAffine3},
    mesh::skinning::{SkinnedMesh, SkinnedMeshInverseBindposes},
    platform::collections::HashMap,
    prelude::*,
};
use drape_core::{abi::KEY_SHAPES, frame::Bvhs};

use super::{
    body::{Body, Timing},
    morphs::Weights,
    shape::MeshPose,
    source::DeformingSource,
};
use crate::cloth::{
    colliders::shapes::{ColliderMeshes, missing_asset, missing_component},
    components::{ClothCollider, ClothColliderShape, ClothProblem},
    runtime::{ClothClock, MeshSource, PoseTracker, Reporter, precise},
    solver::Backend,
};

#[derive(Resource, Default)]
pub(crate) struct DeformingMeshes {
    /// Each mesh that is used, unless it is still loading.
    sources: HashMap<AssetId<Mesh>, Result<Arc<DeformingSource>, ClothProblem>>,
    /// The colliders that have a shape in this frame.
    pub bodies: EntityHashMap<Body>,
    /// The BVHs of all colliders, and among them those of the rigid ones.
    bvhs: Bvhs,
    rigid_bvhs: Bvhs,
    /// A body has changed since `bvhs` was made.
    is_stale: bool,
    /// The `Backend::epoch` whose room the bodies have.
    epoch: u32,
}

impl DeformingMeshes {
    /// The bodies' BVHs together with the `rigid` ones. It is the same list for as long as none changes.
    pub fn bvhs_with(&mut self, rigid: &Bvhs) -> Bvhs {
        if std::mem::take(&mut self.is_stale) || !rigid.is(&self.rigid_bvhs) {
            let own = self.bodies.values().map(Body::part);
            (self.bvhs, self.rigid_bvhs) =
                (rigid.parts().iter().cloned().chain(own).collect(), rigid.clone());
        }
        self.bvhs.clone()
    }
}

fn deforms(collider: &ClothCollider) -> bool {
    collider.shape == ClothColliderShape::DeformingMesh
}

pub(crate) fn read_deforming_meshes(
    mut deforming: ResMut<DeformingMeshes>,
    mut rigid: ResMut<ColliderMeshes>,
    colliders: Query<(&ClothCollider, &Mesh3d)>,
    meshes: MeshSource,
    mut events: Option<MessageReader<AssetEvent<Mesh>>>,
) {
    let mut known = std::mem::take(&mut deforming.sources);
    for event in events.iter_mut().flat_map(MessageReader::read) {
        // A file that failed to load arrives as a new asset once it is mended.
        if let AssetEvent::Added { id } | AssetEvent::Modified { id } = event
            && known.get(id).is_some_and(|it| it.is_err() || event.is_modified(*id))
        {
            known.remove(id);
        }
    }
    for (_, handle) in colliders.iter().filter(|it| deforms(it.0)) {
        let read = || match meshes.read(handle).transpose() {
            None if meshes.is_loading(handle) => None,
            read => Some(
                read.unwrap_or(Err(missing_asset())).and_then(DeformingSource::new).map(Arc::new),
            ),
        };
        if !deforming.sources.contains_key(&handle.id()) {
            let source = known.remove(&handle.id()).or_else(read);
            rigid.are_loading |= source.is_none();
            deforming.sources.extend(source.map(|it| (handle.id(), it)));
        }
    }
}

#[derive(SystemParam)]
pub(crate) struct Clocks<'w> {
    clock: Res<'w, ClothClock>,
    frame_time: Res<'w, Time<Virtual>>,
    fixed_time: Res<'w, Time<Fixed>>,
}

#[derive(SystemParam)]
pub(crate) struct Skeletons<'w, 's> {
    tracker: PoseTracker<'w, 's>,
    drawn_poses: Query<'w, 's, &'static GlobalTransform>,
    skins: Query<'w, 's, &'static SkinnedMesh>,
    bindposes: Option<Res<'w, Assets<SkinnedMeshInverseBindposes>>>,
}

/// A mesh's joints through one frame.
struct Motion {
    frame: Entity,
    /// `MeshPose::maps` for each key shape.
    maps: [Vec<Affine3A>; KEY_SHAPES],
    /// As `Body::swing`.
    swing: f32,
}

pub(crate) fn deform_meshes(
    mut deforming: ResMut<DeformingMeshes>,
    colliders: Query<(Entity, &ClothCollider, Option<&Mesh3d>)>,
    mut skeletons: Skeletons,
    weights: Weights,
    clocks: Clocks,
    backend: Res<Backend>,
    mut reporter: Reporter,
) {
    let DeformingMeshes { sources, bodies, is_stale, epoch, .. } = &mut *deforming;
    let (mut known, timing) = (std::mem::take(bodies), clocks.timing());
    let (count, mut has_changed) = (known.len(), false);
    if std::mem::replace(epoch, backend.epoch) != backend.epoch {
        known.clear();
    }
    for (entity, _, mesh) in colliders.iter().filter(|it| deforms(it.1)) {
        let mut deform = || {
            let Some(source) = sources.get(&mesh.ok_or_else(missing_component)?.id()) else {
                return Ok(());
            };
            let source = source.clone()?;
            let Some(Motion { frame, maps, swing }) = skeletons.motion_of(entity, &source)? else {
                return Ok(());
            };
            let mut body = match known.remove(&entity).filter(|it| Arc::ptr_eq(&it.source, &source))
            {
                Some(body) => body,
                None => Body::new(source, frame, &backend.arenas)?,
            };
            (body.frame, body.swing) = (frame, swing);
            let mut weights = body.follow_weights(weights.of(entity), timing).into_iter();
            let poses =
                maps.map(|maps| MeshPose { maps, weights: weights.next().unwrap_or_default() });
            has_changed |= body.deform(poses, timing)?;
            bodies.insert(entity, body);
            Ok(())
        };
        deform().unwrap_or_else(|problem: ClothProblem| reporter.report(Some(entity), &problem));
    }
    *is_stale |= has_changed || bodies.len() != count;
}

impl Clocks<'_> {
    fn timing(&self) -> Timing {
        let left = self.fixed_time.overstep().as_secs_f32();
        Timing {
            step_count: self.clock.pending.len(),
            last_fraction: (1.0 - left / self.frame_time.delta_secs().max(f32::MIN_POSITIVE))
                .max(0.0),
            blend: self.clock.blend(&self.fixed_time),
        }
    }
}

impl Skeletons<'_, '_> {
    /// `None` while the skin loads, or if it has no usable pose.
    fn motion_of(
        &mut self,
        entity: Entity,
        source: &DeformingSource,
    ) -> Result<Option<Motion>, ClothProblem> {
        let unusable = |cause: String| ClothProblem::UnusableMesh(cause);
        let (mut frame, mut joints) = (entity, vec![(entity, Mat4::IDENTITY)]);
        if let (Ok(skin), Some(&last)) = (self.skins.get(entity), source.joints.last()) {
            let bindposes = self.bindposes.as_ref().and_then(|it| it.get(&skin.inverse_bindposes));
            let Some(bindposes) = bindposes else { return Ok(None) };
            let count = skin.joints.len().min(bindposes.len());
            if usize::from(last) >= count {
                return Err(unusable(format!(
                    "it is weighted to joint {last}, and its skin has {count}; export the whole skeleton"
                )));
            }
            frame = skin.joints[0];
            joints = source
                .joints
                .iter()
                .map(|&it| (skin.joints[it as usize], bindposes[it as usize]))
                .collect();
        }
        let gone = |joint: Entity| {
            unusable(format!("its joint {joint} is gone; despawn the mesh with its skeleton"))
        };
        self.drawn_poses.get(frame).map_err(|_| gone(frame))?;
        let Some(frames) = self.key_poses(frame) else { return Ok(None) };
        let frames = frames.map(|it| {
            let Transform { translation, rotation, .. } = it.compute_transform();
            DAffine3::from_rotation_translation(
                rotation.as_dquat().normalize(),
                translation.as_dvec3(),
            )
            .inverse()
        });
        let mut motion = Motion { frame, maps: default(), swing: 0.0 };
        for (joint, bindpose) in joints {
            // A joint that is scaled to nothing hides its part of the body, and has no track.
            let drawn = *self.drawn_poses.get(joint).map_err(|_| gone(joint))?;
            let (poses, bindpose) =
                (self.key_poses(joint), DAffine3::from_mat4(bindpose.as_dmat4()));
            for (key, maps) in motion.maps.iter_mut().enumerate() {
                let map = match poses {
                    Some(poses) => frames[key] * precise(&poses[key]),
                    None => frames[KEY_SHAPES - 1] * precise(&drawn),
                };
                maps.push((map * bindpose).as_affine3a());
            }
            if let Some([start, end, _]) = poses.filter(|it| joint != entity && it[0] != it[1]) {
                let [start, end] = [start, end].map(|it| it.rotation().normalize());
                motion.swing = motion.swing.max(start.angle_between(end));
            }
        }
        Ok(Some(motion))
    }

    /// An entity's pose in each key shape. Without a step, the first two are the moment that the frame shows of cloth.
    fn key_poses(&mut self, entity: Entity) -> Option<[GlobalTransform; KEY_SHAPES]> {
        let track = self.tracker.track_limb(drape_core::abi::WORLD_SPACE, entity)?;
        Some(match track.steps[..] {
            [first, .., last] => [first, last, track.now],
            _ => [track.lag()[0], track.lag()[0], track.now],
        })
    }
}
