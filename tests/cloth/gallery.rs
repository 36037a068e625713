//! Files that are dropped on the gallery, its films, and the scenes that play by themselves.

use std::{fs, path::Path};

use bevy::prelude::*;
use bevy_drape::prelude::*;
use drape_support::{
    actors::{HERO, RUNNER, direct_actors},
    dropped::Drops,
    exhibits::Exhibit,
    games::GamesPlugin,
    headless::HeadlessOptions,
    outline::Outline,
    own_files::{OwnFile, scene_failure},
    scenes::assets,
    studio::StudioPlugin,
};

use crate::{common::pixels_of, rig::*};

fn studio() -> Rig {
    let options = HeadlessOptions { assets: assets(), ..options_for(ClothBackend::Cpu) };
    Rig::with(options, |app| {
        app.add_plugins((GamesPlugin, StudioPlugin)).add_systems(Update, direct_actors);
    })
}

#[test]
fn a_dropped_model_is_dressed_by_its_names_and_a_bad_one_is_explained() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("assets");
    let [hero, runner] = [HERO, RUNNER].map(|it| fs::read(folder.join(it)).unwrap());
    let (mut rig, mut drops) = (studio(), Drops::default());
    let cloths_of = |rig: &mut Rig, file: Result<OwnFile, String>| {
        file?.open(rig.world_mut(), &folder, 1.0);
        rig.wait_for_scene()?;
        scene_failure(rig.world()).map_or(Ok(rig.cloths().len()), Err)
    };

    let dropped =
        FileDragAndDrop::DroppedFile { window: Entity::PLACEHOLDER, path_buf: folder.join(HERO) };
    rig.world_mut().write_message(dropped);
    let file = drops.take(rig.world()).unwrap();
    assert_eq!(cloths_of(&mut rig, file), Ok(1));
    assert!(drops.take(rig.world()).is_none());

    let mut from_page = |name: &str, bytes: &[u8]| {
        let files = vec![("notes.txt".into(), Vec::new()), (name.into(), bytes.to_vec())];
        let file = drops.hold(rig.world(), files);
        cloths_of(&mut rig, file)
    };
    assert_eq!(from_page("My hero #2.GLB", &hero), Ok(1));
    assert_eq!(from_page("My hero #2.GLB", &runner), Ok(2));
    assert!(from_page("cut.glb", &hero[..99]).unwrap_err().contains("cannot read cut.glb"));
    assert!(from_page("hero.fbx", &hero).unwrap_err().contains("drop a .glb"));
    let lonely =
        br#"{"asset": {"version": "2.0"}, "buffers": [{"uri": "left.bin", "byteLength": 4}]}"#;
    assert!(from_page("lonely.gltf", lonely).unwrap_err().contains("left.bin"));
    let hollow = br#"{"asset": {"version": "2.0"}, "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}]}"#;
    assert!(from_page("hollow.gltf", hollow).unwrap_err().contains("accessor 0"));
    assert_eq!(rig.errors(), []);
}

#[test]
fn another_programs_extras_do_not_keep_a_node_from_being_dressed() {
    let nodes_with = |extras: serde_json::Value| {
        let file = serde_json::json!({
            "asset": { "version": "2.0" },
            "nodes": [{ "name": "Cape", "mesh": 0, "extras": extras }],
            "meshes": [{ "primitives": [] }],
        });
        Outline::of(file.to_string().as_bytes()).unwrap().nodes.len()
    };
    assert_eq!(nodes_with(serde_json::json!({ "Clothing": 1, "tag": "cloth" })), 1);
    assert_eq!(nodes_with(serde_json::json!({ "user": { "Cloth_fabric": "silk" } })), 0);
}

#[test]
fn only_a_whole_word_names_a_garment() {
    let names = ["MageCape", "old_cape.001", "SKIRT", "Landscape", "Flagpole", "Dresser"];
    let mut outline = Outline::default();
    outline.nodes = names.map(|it| (it.to_owned(), false)).into();
    outline.guess();
    assert!(outline.nodes.iter().map(|it| it.1).eq([true, true, true, false, false, false]));
}

#[test]
fn a_film_has_a_picture_for_each_moment() {
    let folder = tempfile::tempdir().unwrap();
    let mut gallery = example("gallery");
    gallery.current_dir(&folder).envs(NO_DRIVERS);
    gallery.args(
        "--scene banner --png %d.png --from 0.1 --seconds 0.3 --every 12 --size 64 48".split(' '),
    );
    assert!(gallery.output().unwrap().status.success());
    let [first, last] = ["1.png", "2.png"].map(|it| pixels_of(&folder.path().join(it)));
    assert!(first.len() == 64 * 48 && first != last && fs::read_dir(&folder).unwrap().count() == 2);
}

#[test]
fn the_woven_banner_is_slashed_then_torn_and_a_field_replays_one_flag() {
    let mut rig = studio();
    Exhibit::Torn.open(rig.world_mut());
    let (mut cursor, mut cuts) =
        (rig.world().resource::<Messages<ClothTorn>>().get_cursor(), Vec::new());
    for _ in 0..90 {
        rig.frame_of(2);
        cuts.extend(cursor.read(rig.world().resource()).map(|it| it.is_cut));
    }
    assert!(cuts.first() == Some(&true) && cuts.contains(&false), "{cuts:?}");
    let banner = rig.cloths()[0];
    let material = rig.get::<MeshMaterial3d<StandardMaterial>>(banner);
    let material = rig.world().resource::<Assets<StandardMaterial>>().get(material).unwrap();
    let weave = rig
        .world()
        .resource::<Assets<Image>>()
        .get(material.normal_map_texture.as_ref().unwrap())
        .unwrap();
    // In a plain weave the upper thread turns at every crossing.
    let slope =
        |crossing: u32| weave.get_color_at(4 * crossing, 0).unwrap().to_linear().to_vec3() - 0.5;
    assert!((0..20).all(|it| (slope(it).x.abs() > slope(it).y.abs()) == (it % 2 == 0)));

    Exhibit::Replay.open(rig.world_mut());
    rig.run(250);
    let count = |world: &mut World| world.query::<(&ClothPlayback, &Mesh3d)>().iter(world).len();
    rig.wait_until("the players", |world| count(world) == 179).unwrap();
    assert!(rig.stats().cloths == 1 && rig.errors().is_empty());
}
