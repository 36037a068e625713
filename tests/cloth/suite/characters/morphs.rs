//! A mesh's own morph weights, which the plugin takes over while it is cloth.

use std::time::Duration;

use bevy::{
    core_pipeline::prepass::MotionVectorPrepass,
    mesh::morph::{MeshMorphWeights, MorphAttributes},
    prelude::*,
    render::settings::{WgpuLimits, WgpuSettings},
};
use bevy_drape::prelude::*;
use drape_support::{grid::Grid, headless::HeadlessOptions};

use super::super::{BACKEND, ON_GPU};
use crate::rig::*;

fn weights_of(rig: &Rig, entity: Entity) -> Option<Vec<f32>> {
    match rig.world().get::<MeshMorphWeights>(entity)? {
        MeshMorphWeights::Value { weights } => Some(weights.clone()),
        MeshMorphWeights::Reference(_) => panic!("no test sets one"),
    }
}

/// The CPU's half has WebGL2's limits, under which weights that do not suit their mesh quit the app. Bevy
/// decides once for a process whether it has storage buffers.
#[test]
fn they_are_put_back_when_the_cloth_stops_or_fails_and_ours_are_taken_away() {
    if !ON_GPU && !is_alone() {
        return;
    }
    let constrained_limits = (!ON_GPU).then(WgpuLimits::downlevel_webgl2_defaults);
    let gpu = WgpuSettings { constrained_limits, ..default() };
    let options = HeadlessOptions { gpu, takes_pictures: true, ..options_for(BACKEND) };
    let mut rig = Rig::with(options, |_| ());
    let camera = (Camera3d::default(), MotionVectorPrepass, Msaa::Off);
    let camera = rig.spawn((camera, Transform::from_xyz(0.0, 0.0, 3.0)));
    let film = rig.film(camera, UVec2::splat(16));
    let material = StandardMaterial { unlit: true, ..default() };
    let material = MeshMaterial3d::<StandardMaterial>(rig.world_mut().add_asset(material));
    let plain = Grid::new(Vec2::ONE, UVec2::splat(3)).mesh();
    let morphing = plain.clone().with_morph_targets(vec![MorphAttributes::default(); 9]);
    let [plain, morphing] = [plain, morphing].map(|mesh| {
        let mesh = Mesh3d(rig.world_mut().add_asset(mesh));
        let unsmoothed = ClothDetail::default().with_smoothing(1);
        rig.spawn((mesh, material.clone(), unsmoothed, Pins::above(0.5), SelfCollision::Off))
    });
    // Its targets would not fit the least 3D texture of WebGL2.
    rig.spawn((sheet(1.0, 3), material.clone(), Transform::from_xyz(0.0, 0.0, -1.0)));
    rig.insert(morphing, MeshMorphWeights::Value { weights: vec![0.25] });
    // Bevy's shaders load in the background. The white sheets fill the middle once they have.
    assert!((0..2000).any(|_| {
        let picture = rig.capture(&film, Duration::ZERO).unwrap();
        picture.get_color_at(8, 8).unwrap().luminance() > 0.3
    }));

    let endings: [fn(&mut Rig, Entity); 2] = [
        |rig, cloth| _ = rig.world_mut().entity_mut(cloth).remove::<Cloth>(),
        |rig, cloth| rig.insert(cloth, sheet(0.0, 3)),
    ];
    for end in endings {
        for entity in [plain, morphing] {
            rig.insert(entity, Cloth::from_mesh(rig.get::<Mesh3d>(entity).0.clone()));
        }
        (0..3).for_each(|_| rig.frame_of(1));
        assert!([plain, morphing].iter().all(|&it| weights_of(&rig, it).unwrap().len() == 2));
        [plain, morphing].into_iter().for_each(|it| end(&mut rig, it));
        (0..3).for_each(|_| rig.frame_of(1));
        assert_eq!([plain, morphing].map(|it| weights_of(&rig, it)), [None, Some(vec![0.25])]);
    }

    // A cut brings a new mesh, which gets no targets once no camera wants motion vectors.
    rig.insert(plain, sheet(1.0, 5));
    (0..3).for_each(|_| rig.frame_of(1));
    rig.world_mut().entity_mut(camera).remove::<MotionVectorPrepass>();
    let [from, to] = [-1.0, 1.0].map(|y| [-1.0, 1.0].map(|z| Vec3::new(0.1, y, z)));
    rig.world_mut().write_message(ClothCut::stroke(from, to));
    (0..4).for_each(|_| rig.frame_of(1));
    assert!(rig.drawn_mesh(plain).count_vertices() > 25 && weights_of(&rig, plain).is_none());
}
