//! bevy_silk's solver alone, without its systems and its mesh update.

use bevy::math::Vec3;
use bevy_drape::Fabric;
use bevy_silk::{components::cloth::Cloth, prelude::*};
use drape_support::timing::Timing;

use crate::scene::{SUBSTEPS, Scene};

/// It has no substeps of its own. Ten short steps of one sweep stretch less than one step of ten.
pub fn run(scene: &Scene) -> Timing {
    let positions: Vec<_> = scene.positions.iter().map(|it| it.to_array().into()).collect();
    let mut cloth = Cloth::new(
        &positions,
        scene.triangles.as_flattened(),
        scene.pins.iter().map(|&pin| (pin as usize, VertexAnchor::default())).collect(),
        StickGeneration::Triangles,
        StickLen::Auto,
        StickMode::Fixed,
        &Default::default(),
    );
    let seconds = 1.0 / (60 * SUBSTEPS) as f32;
    let fall = [0.0, -9.81 * seconds * seconds, 0.0].into();
    let steps = scene.time(|| {
        for _ in 0..SUBSTEPS {
            cloth.update_points(1.0 - Fabric::COTTON.damping * seconds, fall);
            cloth.update_sticks(1);
        }
    });
    let [now, before]: [Vec<Vec3>; 2] =
        [cloth.current_point_positions, cloth.previous_point_positions]
            .map(|all| all.iter().map(|it| it.to_array().into()).collect());
    scene.outcome(steps, &now, now.iter().zip(before).map(|(now, before)| (now - before) / seconds))
}
