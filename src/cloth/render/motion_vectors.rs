//! Gives cloth motion vectors, once a camera asks for them.
//!
//! Bevy takes them from transforms, skins and morph weights alone. So the vertices hold the last
//! frame's positions, and two morph targets take turns to hold the way from there to this frame's. The
//! other is zero, which makes the last frame's weights give the last frame's positions.

use bevy::{
    core_pipeline::prepass::MotionVectorPrepass,
    ecs::system::SystemParam,
    mesh::morph::{MAX_TEXTURE_WIDTH, MeshMorphWeights, MorphAttributes},
    prelude::*,
    render::{renderer::RenderDevice, storage_buffers_are_unsupported},
};

use super::outputs::Shown;
use crate::cloth::{runtime::VertexBinding, solver::Backend};

/// Bevy picks a mesh's pipeline when the mesh changes, and uses the last frame's weights only if it
/// had some then. So it is asked to pick again for this many frames after the targets are added.
const FRAMES_TO_RESPECIALIZE: u32 = 3;

/// A camera's demand for motion vectors, and the device's room for them.
#[derive(SystemParam)]
pub(super) struct Demand<'w, 's> {
    cameras: Query<'w, 's, (), With<MotionVectorPrepass>>,
    device: Option<Res<'w, RenderDevice>>,
}

impl Demand<'_, '_> {
    /// Without storage buffers Bevy keeps morph targets in a 3D texture, and quits if that is too long for the device.
    fn covers(&self, vertex_count: u32) -> bool {
        let fits = |device: &RenderDevice| {
            let (limits, length) =
                (device.limits(), vertex_count * MorphAttributes::COMPONENT_COUNT as u32);
            !storage_buffers_are_unsupported(&limits)
                || length.min(MAX_TEXTURE_WIDTH) <= limits.max_texture_dimension_3d
        };
        !self.cameras.is_empty() && self.device.as_deref().is_none_or(fits)
    }
}

pub(super) fn alternate_morphs(
    mut commands: Commands,
    demand: Demand,
    cloths: Query<&VertexBinding>,
    mut all_shown: Query<(&mut Shown, &mut Mesh3d, Option<&mut MeshMorphWeights>)>,
    mut meshes: ResMut<Assets<Mesh>>,
    backend: Res<Backend>,
    mut newly_morphed: Local<Vec<(Entity, u32)>>,
) {
    newly_morphed.retain_mut(|(entity, frames_left)| {
        all_shown.get_mut(*entity).iter_mut().for_each(|it| it.1.set_changed());
        *frames_left -= 1;
        *frames_left > 0
    });
    // The GPU stages all targets in one buffer.
    let mut room = backend.arenas.buffer_bytes / size_of::<[MorphAttributes; 2]>() as u64;
    for binding in cloths.iter().flat_map(|it| &it.0) {
        let entity = binding.entity;
        let Ok((mut shown, _, morphs)) = all_shown.get_mut(entity) else { continue };
        let Shown { mesh: Some(mesh), morph_target, .. } = &mut *shown else { continue };
        let count = binding.drawing.vertex_count;
        if morph_target.is_none() {
            let is_wanted = demand.covers(count) && room >= count.into();
            let mesh = is_wanted.then(|| meshes.get_mut(mesh.id())).flatten();
            let targets = || vec![default(); 2 * count as usize];
            if mesh.is_none_or(|mut it| it.try_set_morph_targets(targets()).is_err()) {
                // On WebGL2, weights for a mesh without targets quit the app.
                if morphs.is_some() {
                    commands.entity(entity).try_remove::<MeshMorphWeights>();
                }
                continue;
            }
            newly_morphed.push((entity, FRAMES_TO_RESPECIALIZE));
        }
        room = room.saturating_sub(count.into());
        let next = morph_target.map_or(0, |it| 1 - it);
        let target = *morph_target.insert(next);
        let weights = weights_showing(target);
        match morphs.map(Mut::into_inner) {
            Some(MeshMorphWeights::Value { weights: shown }) if shown.len() == 2 => {
                shown.copy_from_slice(&weights)
            }
            _ => {
                _ = commands
                    .entity(entity)
                    .try_insert(MeshMorphWeights::Value { weights: weights.into() })
            }
        }
    }
}

pub(super) fn weights_showing(target: u32) -> [f32; 2] {
    [1.0 - target as f32, target as f32]
}
