//! What a `ClothPlayback` shows, and what it costs.

use std::{fs, path::Path, time::Duration};

use bevy::{
    camera::primitives::Aabb, platform::collections::HashSet, prelude::*,
    world_serialization::DynamicWorldBuilder,
};
use bevy_drape::prelude::*;
use drape_support::headless::HeadlessOptions;

use super::{FLAG, positions_at};
use crate::rig::*;

fn add_flag(rig: &mut Rig) -> (Handle<ClothRecording>, ClothRecording) {
    let recording = ClothRecording::from_bytes(FLAG).unwrap();
    (rig.world_mut().add_asset(recording.clone()), recording)
}

fn edit(rig: &mut Rig, player: Entity, edit: impl FnOnce(&mut ClothPlayback)) {
    edit(&mut rig.world_mut().get_mut(player).unwrap());
}

fn pass(rig: &mut Rig, seconds: f32) {
    rig.frame(Duration::from_secs_f32(seconds));
}

/// The meshes that a frame makes or changes, which are what Bevy uploads.
fn meshes_written(rig: &mut Rig) -> usize {
    rig.world_mut().resource_mut::<Messages<AssetEvent<Mesh>>>().clear();
    pass(rig, 0.013);
    let mut events = rig.world_mut().resource_mut::<Messages<AssetEvent<Mesh>>>();
    let written = events.drain().filter_map(|event| match event {
        AssetEvent::Added { id } | AssetEvent::Modified { id } => Some(id),
        _ => None,
    });
    HashSet::<_>::from_iter(written).len()
}

#[test]
fn it_keeps_to_its_speed_start_pause_and_transform() {
    let mut rig = Rig::new(ClothBackend::Cpu);
    let (handle, recording) = add_flag(&mut rig);
    let place = Transform::from_xyz(3.0, 1.0, 0.0)
        .with_scale(Vec3::splat(2.0))
        .looking_to(Vec3::X, Vec3::Y);
    let (cycle, own_mesh) =
        (recording.loop_range(), rig.world_mut().add_asset::<Mesh>(Cuboid::default()));
    let once = rig.spawn((ClothPlayback::once(handle.clone()), place, Mesh3d(own_mesh.clone())));
    let looped = rig.spawn((ClothPlayback::new(handle).with_start(cycle.start), place));
    let shows = |rig: &Rig, player: Entity, seconds: f32| {
        let expected = positions_at(&recording, seconds, player == looped);
        let expected = Vec::from_iter(expected.into_iter().map(|it| place * it));
        let [low, high] = rig.bounds(player);
        assert!(expected.iter().all(|it| it.clamp(low, high) == *it) && low.distance(high) < 3.0);
        furthest_apart(&rig.played(player), &expected) < 1e-3
    };
    pass(&mut rig, 0.1);
    assert!(shows(&rig, once, 0.0) && !shows(&rig, once, 0.02));
    pass(&mut rig, 0.11);
    assert!(shows(&rig, once, 0.11) && shows(&rig, looped, cycle.start + 0.11));
    edit(&mut rig, once, |it| it.speed = 2.0);
    edit(&mut rig, looped, |it| it.speed = -1.0);
    pass(&mut rig, 0.2);
    assert!(shows(&rig, once, 0.51) && shows(&rig, looped, cycle.end - 0.09));
    [once, looped].into_iter().for_each(|player| edit(&mut rig, player, |it| it.paused = true));
    assert!(meshes_written(&mut rig) == 0 && shows(&rig, once, 0.51));
    edit(&mut rig, once, |it| (it.paused, it.start) = (false, Some(1.2)));
    (0..2).for_each(|_| pass(&mut rig, 0.2));
    assert!(shows(&rig, once, 1.5) && meshes_written(&mut rig) == 0);
    assert_eq!((rig.stats().cloths, rig.errors()), (0, &[][..]));

    edit(&mut rig, looped, |it| (it.paused, it.speed) = (false, f32::NAN));
    (0..2).for_each(|_| pass(&mut rig, 0.1));
    assert!(shows(&rig, looped, cycle.end - 0.09));
    assert!(
        matches!(rig.errors(), [it] if it.problem.to_string().contains("ClothPlayback::speed"))
    );

    // It gives way to a cloth, comes back, and at last leaves the entity as it found it.
    rig.insert(once, sheet(0.05, 3));
    rig.run(1);
    assert_eq!(rig.played(once).len(), 9);
    rig.world_mut().entity_mut(once).remove::<Cloth>();
    pass(&mut rig, 0.1);
    assert!(shows(&rig, once, 1.2));
    rig.world_mut().entity_mut(once).remove::<ClothPlayback>();
    rig.world_mut().despawn(looped);
    let before = rig.world().resource::<Assets<Mesh>>().len();
    rig.run(2);
    assert_eq!(
        (&rig.get::<Mesh3d>(once).0, rig.get::<Aabb>(once).half_extents),
        (&own_mesh, Vec3A::splat(0.5))
    );
    assert!(rig.world().resource::<Assets<Mesh>>().len() <= before - 2);
}

#[test]
fn a_crowd_is_out_of_step_and_writes_few_meshes_and_none_while_unseen() {
    let mut rig = Rig::new(ClothBackend::Cpu);
    let ((handle, recording), eye) = (add_flag(&mut rig), rig.eye());
    let (mut crowd, place) = (Vec::new(), Transform::from_xyz(0.0, 0.0, -5.0));
    for _ in 0..4 {
        crowd.extend((0..50).map(|_| rig.spawn((ClothPlayback::new(handle.clone()), place))));
        pass(&mut rig, 0.037);
    }
    assert_eq!(meshes_written(&mut rig), 32);
    assert!(
        crowd.windows(2).all(|it| furthest_apart(&rig.played(it[0]), &rig.played(it[1])) > 0.01)
    );

    // One that leaves its phase takes no other along.
    let held = rig.played(crowd[0]);
    edit(&mut rig, crowd[0], |it| it.paused = true);
    pass(&mut rig, 0.05);
    assert!(meshes_written(&mut rig) == 32 && furthest_apart(&rig.played(crowd[0]), &held) < 1e-5);
    assert!(furthest_apart(&rig.played(crowd[32]), &held) > 0.01);

    let watched = rig.spawn((ClothPlayback::new(handle).with_start(0.5), place));
    rig.insert(eye, Transform::default().looking_to(Vec3::Z, Vec3::Y));
    (0..2).for_each(|_| rig.run(0));
    assert_eq!(meshes_written(&mut rig), 0);
    // The very frame that sees it again has its shape.
    rig.insert(eye, Transform::default());
    pass(&mut rig, 0.1);
    let expected =
        Vec::from_iter(positions_at(&recording, 0.613, true).into_iter().map(|it| place * it));
    assert!(furthest_apart(&rig.played(watched), &expected) < 1e-3);
    crowd.iter().for_each(|&it| rig.insert(it, Visibility::Hidden));
    assert_eq!((meshes_written(&mut rig), rig.errors()), (1, &[][..]));
}

fn rig_in(folder: &Path) -> Rig {
    let assets = AssetPlugin { file_path: folder.to_str().unwrap().into(), ..default() };
    Rig::with(HeadlessOptions { assets, ..options_for(ClothBackend::Cpu) }, |_| ())
}

#[test]
fn files_play_from_scenes_and_a_damaged_one_is_reported_once() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("flag.clothrec"), FLAG).unwrap();
    fs::write(folder.path().join("cut.clothrec"), &FLAG[..500]).unwrap();
    let mut rig = rig_in(folder.path());
    let scene = bsn! {
        Transform
        Visibility
        Children [
            (#Plain ClothPlayback::new("flag.clothrec")),
            (#Slow ClothPlayback { recording: "flag.clothrec", speed: 0.5, looped: false }),
            ClothPlayback::new("cut.clothrec"),
            ClothPlayback::once("cut.clothrec"),
        ]
    };
    rig.world_mut().spawn_scene(scene).unwrap();
    let [plain, slow] = ["Plain", "Slow"].map(|it| rig.named(it)[0]);
    let handle = rig.get::<ClothPlayback>(plain).recording.clone();
    assert_eq!(*rig.get::<ClothPlayback>(plain), ClothPlayback::new(handle.clone()));

    let registry = rig.world().resource::<AppTypeRegistry>().clone();
    let saved = DynamicWorldBuilder::from_world(rig.world(), &registry.read())
        .deny_all()
        .allow_component::<ClothPlayback>()
        .allow_component::<Name>()
        .extract_entity(slow)
        .build();
    let text = saved.serialize(&registry.read()).unwrap().replace("Slow", "Saved");
    assert!(text.contains("bevy_drape::ClothPlayback") && text.contains("flag.clothrec"), "{text}");
    fs::write(folder.path().join("flag.scn.ron"), text).unwrap();
    let file = rig.world().load_asset("flag.scn.ron");
    rig.spawn(DynamicWorldRoot(file));
    let cut: Handle<ClothRecording> = rig.world().load_asset("cut.clothrec");
    rig.wait_until("the players", |world| {
        world.query::<(&ClothPlayback, &Mesh3d)>().iter(world).count() == 3
            && world.resource::<AssetServer>().load_state(&cut).is_failed()
    })
    .unwrap();
    (0..2).for_each(|_| pass(&mut rig, 0.2));

    let expected = positions_at(&ClothRecording::from_bytes(FLAG).unwrap(), 0.2, false);
    for player in [slow, rig.named("Saved")[0]] {
        assert!(furthest_apart(&rig.played(player), &expected) < 1e-3);
    }
    let problems = Vec::from_iter(rig.errors().iter().map(|it| it.problem.to_string()));
    let is_clear =
        |it: &String| it.contains("cut.clothrec") && it.contains("truncated to 500 bytes; copy");
    assert!(matches!(&problems[..], [only] if is_clear(only)), "{problems:?}");
}

#[test]
fn both_sides_are_lit_alike_even_in_a_mirror_and_it_casts_a_shadow() {
    let options = HeadlessOptions { takes_pictures: true, ..options_for(ClothBackend::Cpu) };
    let mut rig = Rig::with(options, |_| ());
    rig.keep_recordings();
    // The material is single-sided, as Bevy's are by default.
    let white = MeshMaterial3d(rig.world_mut().add_asset::<StandardMaterial>(Color::WHITE));
    let mirror = Transform::from_scale(Vec3::new(-1.0, 1.0, 1.0));
    let flat = rig.spawn((
        sheet(0.8, 3),
        Pins::above(-1.0),
        white.clone(),
        mirror,
        ClothRecorder::new(0.0),
    ));
    let (handle, _) = rig.recording_of(flat);
    rig.world_mut().despawn(flat);

    let half_turn = Quat::from_rotation_y(std::f32::consts::PI);
    let places = [
        Transform::from_xyz(-1.1, 0.8, 0.0),
        Transform::from_xyz(0.0, 0.8, 0.0).with_rotation(half_turn),
        mirror.with_translation(Vec3::new(1.1, 0.8, 0.0)),
    ];
    for place in places {
        rig.spawn((ClothPlayback::new(handle.clone()), white.clone(), place));
    }
    let wall = Mesh3d(rig.world_mut().add_asset::<Mesh>(Rectangle::from_length(9.0)));
    rig.spawn((wall, white, Transform::from_xyz(0.0, 0.0, -1.0)));
    let sun = DirectionalLight { illuminance: 2000.0, shadow_maps_enabled: true, ..default() };
    let cascades = bevy::light::CascadeShadowConfigBuilder {
        num_cascades: 1,
        maximum_distance: 6.0,
        ..default()
    };
    rig.insert_resource(bevy::light::DirectionalLightShadowMap { size: 256 });
    rig.spawn((
        sun,
        cascades.build(),
        Transform::default().looking_to(Vec3::new(0.0, -0.8, -1.0), Vec3::Y),
    ));
    let camera = rig.spawn((Camera3d::default(), Msaa::Off, Transform::from_xyz(0.0, 0.0, 4.0)));
    let film = rig.film(camera, UVec2::splat(32));
    (0..3).for_each(|_| rig.run(0));
    let image = rig.capture(&film, Duration::ZERO).unwrap();
    let red_at = |x: u32, y: u32| image.get_color_at(x, y).unwrap().to_srgba().red;
    let (lit, shadow, sides) = (red_at(16, 27), red_at(16, 16), [5, 16, 26].map(|x| red_at(x, 8)));
    assert!(lit > 0.4 && shadow < lit - 0.15, "{shadow} beside {lit}");
    assert!(sides.iter().all(|it| (it - lit).abs() < 0.05), "{sides:?} beside {lit}");
    assert_eq!(rig.errors(), []);
}
