//! Gives cloth motion vectors, once a camera asks for them.
//!
//! Bevy takes them from transforms, skins and morph weights alone. So the vertices hold the last
//! frame's positions, and two morph targets take turns to hold the way from there to this frame's. The
//! other is zero, which makes the last frame's weights give the last frame's positions.

use bevy::{
    core_pipeline::prepass::MotionVectorPrepass,
    mesh::morph::{MeshMorphWeights, MorphAttributes},
    prelude::*,
};

use super::{Backend, life::Life};

/// Bevy picks a mesh's pipeline when the mesh changes, and uses the last frame's weights only if it
/// had some then. So it is asked to pick again for this many frames after the targets are added.
const FRAMES_TO_RESPECIALIZE: u32 = 3;

pub(crate) fn alternate_morphs(
    mut commands: Commands,
    cameras: Query<(), With<MotionVectorPrepass>>,
    mut cloths: Query<(Entity, &mut Life, Option<&mut MeshMorphWeights>)>,
    (mut meshes, backend): (ResMut<Assets<Mesh>>, Res<Backend>),
    (mut handles, mut newly_morphed): (Query<&mut Mesh3d>, Local<Vec<(Entity, u32)>>),
) {
    newly_morphed.retain_mut(|(entity, frames_left)| {
        handles.get_mut(*entity).iter_mut().for_each(DetectChangesMut::set_changed);
        *frames_left -= 1;
        *frames_left > 0
    });
    // The GPU stages all targets in one buffer.
    let mut room = backend.arenas.buffer_bytes / size_of::<[MorphAttributes; 2]>() as u64;
    for (entity, mut life, shown) in &mut cloths {
        let Some(drawn) = life.instance_mut().and_then(|it| it.drawn.as_mut()) else { continue };
        let count = drawn.drawing.vertex_count;
        if drawn.morph_target.is_none() {
            let is_wanted = !cameras.is_empty() && room >= count.into();
            let mesh = is_wanted.then(|| meshes.get_mut(&drawn.mesh)).flatten();
            let targets = || vec![default(); 2 * count as usize];
            if mesh.is_none_or(|mut it| it.try_set_morph_targets(targets()).is_err()) {
                // A tear brings a mesh without targets, and on WebGL2 weights for none quit the app.
                if shown.is_some() {
                    commands.entity(entity).try_remove::<MeshMorphWeights>();
                }
                continue;
            }
            newly_morphed.push((entity, FRAMES_TO_RESPECIALIZE));
        }
        room = room.saturating_sub(count.into());
        let target = *drawn.morph_target.insert(drawn.morph_target.map_or(0, |it| 1 - it));
        let weights = [1.0 - target as f32, target as f32];
        match shown.map(Mut::into_inner) {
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

/// For the CPU, whose mesh has this frame's positions: puts back the last frame's, and fills `target`.
pub(super) fn morph_from_last_frame(mesh: &mut Mesh, last_drawn: &mut Vec<[f32; 3]>, target: u32) {
    let Ok(bevy::mesh::VertexAttributeValues::Float32x3(positions)) =
        mesh.try_attribute_mut(Mesh::ATTRIBUTE_POSITION)
    else {
        return;
    };
    if last_drawn.len() != positions.len() {
        last_drawn.clone_from(positions);
    }
    std::mem::swap(positions, last_drawn);
    let mut targets = vec![MorphAttributes::default(); 2 * positions.len()];
    let active = &mut targets[target as usize * positions.len()..];
    for (morph, (&now, &before)) in active.iter_mut().zip(last_drawn.iter().zip(&*positions)) {
        morph.position = Vec3::from(now) - Vec3::from(before);
    }
    mesh.set_morph_targets(targets);
}
