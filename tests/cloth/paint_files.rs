//! Paint that the inspector saves beside a glTF file, and that any game loads with it. No backend matters here.

use std::{fs, path::Path};

use bevy::prelude::*;
use bevy_drape::{inspector::*, prelude::*};
use drape_support::{
    actors::{actor, direct_actors},
    headless::HeadlessOptions,
    own_files::OwnFile,
};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{desk::Desk, rig::*};

const FILE: &str = "My banners #2.glb";
const PAINT: &str = "My banners #2.glb.paint.json";

/// A folder with Blender's banners. Each is 0.5 m wide, has rows 0.25 m apart, and hangs from a height of zero.
fn folder_with(export: &str) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/exports").join(export);
    fs::copy(source, folder.path().join(FILE)).unwrap();
    folder
}

/// Spawns the file with the top left corner of `banner` at the origin.
fn spawn(rig: &mut Rig, banner: &str) {
    let places = [("Points", 0.0), ("Number", 2.0), ("NoMaterial", 4.0), ("TwoMaterials", 5.0)];
    let (_, x) = places.into_iter().find(|it| it.0 == banner).unwrap();
    let root = actor(rig.world_mut(), Path::new(FILE).to_owned(), None);
    rig.insert(root, Transform::from_xyz(-x, 0.0, 0.0));
    rig.wait_for_scene().unwrap();
}

fn desk_with(folder: &TempDir, banner: &str) -> Desk {
    let mut desk = Desk::watching(false, ClothBackend::Cpu, folder.path());
    desk.add_systems(Update, direct_actors);
    spawn(&mut desk, banner);
    desk.idle(3);
    desk
}

/// An app with no inspector.
fn game_with(folder: &TempDir, banner: &str) -> Rig {
    let assets = AssetPlugin { file_path: folder.path().to_str().unwrap().into(), ..default() };
    let options = HeadlessOptions { assets, ..options_for(ClothBackend::Cpu) };
    let mut rig = Rig::with(options, |app| _ = app.add_systems(Update, direct_actors));
    spawn(&mut rig, banner);
    rig
}

fn primitives_of(rig: &mut Rig, banner: &str) -> Vec<Entity> {
    let nodes = rig.named(banner);
    nodes.iter().find_map(|&it| rig.world().get::<Children>(it)).unwrap().to_vec()
}

fn cloth_of(rig: &mut Rig, banner: &str) -> Entity {
    primitives_of(rig, banner)[0]
}

/// Dabs at a vertex of the banner at the origin, from just inside it.
fn dab(desk: &mut Desk, tool: InspectorTool, column: u32, row: u32) {
    let mut inspector = desk.inspector();
    (inspector.tool, inspector.brush_radius) = (tool, 0.02);
    let vertex = Vec3::new(0.25 * column as f32, -0.25 * row as f32, 0.0);
    desk.stroke(&[vertex.move_towards(Vec3::new(0.26, -0.4, 0.0), 0.01)]);
    desk.run(0);
}

/// All that paint makes of a banner.
#[derive(Debug, PartialEq)]
struct Painted {
    /// In cm at rest.
    pins: Vec<[i32; 2]>,
    layers: Vec<Option<ClothPaint>>,
    subdivisions: u32,
    is_tinted: bool,
}

fn painted(rig: &mut Rig, banner: &str) -> Painted {
    let primitives = primitives_of(rig, banner);
    let (info, particles) =
        (rig.get::<ClothInfo>(primitives[0]), rig.get::<ClothParticles>(primitives[0]));
    let pinned = (0..).zip(&particles.positions).filter(|it| info.is_pinned(it.0));
    let mut pins: Vec<[i32; 2]> =
        pinned.map(|it| (100.0 * it.1.xy()).round().as_ivec2().into()).collect();
    pins.sort_unstable();
    Painted {
        pins,
        layers: primitives.iter().map(|&it| rig.world().get(it).cloned()).collect(),
        subdivisions: info.subdivisions(),
        is_tinted: rig.drawn_mesh(primitives[0]).contains_attribute(Mesh::ATTRIBUTE_COLOR),
    }
}

/// Saves, and waits for the scene to reload with its paint.
fn save(desk: &mut Desk, banner: &str) {
    let before = cloth_of(desk, banner);
    desk.save("scene").unwrap();
    desk.wait_until("the reload", |world| world.get_entity(before).is_err()).unwrap();
    desk.wait_for_scene().unwrap();
    desk.idle(3);
}

#[test]
fn paint_across_two_materials_comes_back_with_the_file_and_with_the_scene() {
    let (folder, banner) = (folder_with("blender-5.3.glb"), "TwoMaterials");
    let mut desk = desk_with(&folder, banner);
    desk.save("scene").unwrap();
    assert!(!folder.path().join(PAINT).exists());
    dab(&mut desk, InspectorTool::Pin, 0, 3);
    dab(&mut desk, InspectorTool::Unpin, 2, 0);
    dab(&mut desk, InspectorTool::Mass, 1, 1);
    dab(&mut desk, InspectorTool::MaxDistance, 2, 4);
    let live = painted(&mut desk, banner);
    assert_eq!(live.pins, [[0, -75], [0, 0], [25, 0]]);
    // The vertex of the mass is on the seam, and so in both meshes.
    let count = |values: &[f32], value: f32| values.iter().filter(|&&it| it == value).count();
    let counts = live
        .layers
        .iter()
        .flatten()
        .map(|it| [count(&it.mass, 5.0), count(&it.max_distance, 0.05)]);
    assert_eq!(Vec::from_iter(counts), [[1, 0], [1, 1]]);

    let cloth = cloth_of(&mut desk, banner);
    let tuned = (Fabric::DENIM, SelfCollision::Off, ClothGuide::default().with_pull(3.0));
    desk.insert(cloth, tuned);
    save(&mut desk, banner);
    let cloth = cloth_of(&mut desk, banner);
    assert_eq!((*desk.get(cloth), *desk.get(cloth), *desk.get(cloth)), tuned);
    let mut game = game_with(&folder, banner);
    assert!(painted(&mut game, banner) == live && painted(&mut desk, banner) == live);
    assert!(painted(&mut game, "Points").layers == [None] && game.errors().is_empty());

    let mut scene = Desk::watching(false, ClothBackend::Cpu, folder.path());
    let file = OwnFile::new(&folder.path().join("scene.scn.ron")).unwrap();
    file.open(scene.world_mut(), &folder.path().canonicalize().unwrap(), 1.0);
    scene.wait_for_scene().unwrap();
    let world = scene.world_mut();
    let (own, parts) = world.query::<(&ClothPaint, &ClothParts)>().single(world).unwrap();
    let (own, part) = (own.clone(), parts.0[0].entity);
    assert_eq!(live.layers, [Some(own), Some(scene.get::<ClothPaint>(part).clone())]);
    assert!(scene.get::<MeshMaterial3d<StandardMaterial>>(part).0.path().is_some());

    // Pins for one material of the two cannot be used, and that is said.
    let path = folder.path().join(PAINT);
    let text = fs::read_to_string(&path).unwrap();
    let mut file: Value = serde_json::from_str(&text).unwrap();
    file["nodes"][0]["primitives"][1]["pins"].take();
    fs::write(&path, file.to_string()).unwrap();
    let problem = game_with(&folder, banner).errors()[0].problem.to_string();
    assert!(problem.contains("pins for only some of its materials"), "{problem}");
    let wide =
        format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    fs::write(&path, wide).unwrap();

    // A later save adds to the file, even one in UTF-16.
    dab(&mut desk, InspectorTool::Stiffness, 1, 3);
    let later = painted(&mut desk, banner);
    save(&mut desk, banner);
    assert!(later != live && painted(&mut game_with(&folder, banner), banner) == later);
}

#[test]
fn inferred_pins_and_pins_in_the_colours_are_painted_on_and_come_back() {
    let folder = folder_with("blender-5.3-no-attributes.glb");
    for banner in ["Number", "NoMaterial"] {
        let mut desk = desk_with(&folder, banner);
        let before = painted(&mut desk, banner);
        assert_eq!(before.subdivisions > 0, banner == "Number");
        dab(&mut desk, InspectorTool::Pin, 2, 4);
        let mut pins = before.pins.clone();
        pins.push([50, -100]);
        pins.sort_unstable();
        let live = Painted { pins, ..before };
        assert_eq!(painted(&mut desk, banner), live);

        fs::remove_file(folder.path().join("scene.scn.ron")).ok();
        save(&mut desk, banner);
        assert!(painted(&mut game_with(&folder, banner), banner) == live && !live.is_tinted);
    }
}

#[test]
fn a_stale_or_damaged_paint_file_is_named_and_never_overwritten() {
    let (folder, banner) = (folder_with("blender-4.2.glb"), "Points");
    let path = folder.path().join(PAINT);
    let mut desk = desk_with(&folder, banner);
    let bare = painted(&mut desk, banner);
    dab(&mut desk, InspectorTool::Mass, 1, 4);
    save(&mut desk, banner);
    let text = fs::read_to_string(&path).unwrap();
    let edited = |pointer: &str, value: Value| {
        let mut file: Value = serde_json::from_str(&text).unwrap();
        *file.pointer_mut(pointer).unwrap() = value;
        file.to_string()
    };
    let stale = edited("/nodes/0/mesh", json!(7));
    let entry = serde_json::from_str::<Value>(&text).unwrap()["nodes"][0].take();
    let faults = [
        (text[..text.len() / 2].to_owned(), "it is damaged"),
        (edited("/version", json!(2)), "update bevy_drape"),
        (edited("/nodes/0/name", json!("Pointz")), "The nearest is \"Points\""),
        (edited("/nodes/0/primitives/0", json!({ "mass": [1] })), "1 values for 15 vertices"),
        (edited("/nodes/0/primitives/0", json!({ "pins": [15] })), "it pins vertex 15"),
        (edited("/nodes/0/primitives/0/mass/3", json!(-1)), "from 0.01 to 100"),
        (edited("/nodes", json!([entry, entry])), "it has two entries"),
        (stale.clone(), "its mesh has changed since it was painted"),
    ];
    drop(desk);
    for (file, remedy) in faults {
        fs::write(&path, file).unwrap();
        let mut game = game_with(&folder, banner);
        let errors: Vec<String> = game.errors().iter().map(|it| it.problem.to_string()).collect();
        assert!(
            errors.len() == 1 && errors[0].starts_with(PAINT) && errors[0].contains(remedy),
            "{errors:?}"
        );
        assert_eq!(painted(&mut game, banner), bare);
    }

    let mut desk = desk_with(&folder, banner);
    dab(&mut desk, InspectorTool::Stiffness, 1, 4);
    let live = painted(&mut desk, banner);
    fs::remove_file(folder.path().join("scene.scn.ron")).unwrap();
    save(&mut desk, banner);
    let [old, new]: [Value; 2] =
        [stale, fs::read_to_string(&path).unwrap()].map(|it| serde_json::from_str(&it).unwrap());
    assert!(new["nodes"][0] == old["nodes"][0] && painted(&mut desk, banner) == live);
    drop(desk);

    fs::write(&path, "{").unwrap();
    let mut desk = desk_with(&folder, banner);
    dab(&mut desk, InspectorTool::Mass, 1, 4);
    let refusal = desk.save("other").unwrap_err();
    assert!(refusal.contains(PAINT) && refusal.contains("damaged"), "{refusal}");
    assert!(
        fs::read_to_string(&path).unwrap() == "{" && folder.path().join("other.scn.ron").exists()
    );
}

#[test]
fn a_character_reloads_when_its_paint_file_changes() {
    let (folder, banner) = (folder_with("blender-5.3.glb"), "Points");
    let mut desk = desk_with(&folder, banner);
    dab(&mut desk, InspectorTool::Mass, 1, 4);
    save(&mut desk, banner);
    let mut game = Desk::new(ClothBackend::Cpu, folder.path());
    game.add_systems(Update, direct_actors);
    spawn(&mut game, banner);
    let path = folder.path().join(PAINT);
    fs::write(&path, fs::read_to_string(&path).unwrap().replace("5.0", "7.0")).unwrap();
    let is_heavier = |world: &mut World| {
        world.query::<(&ClothPaint, &Cloth)>().iter(world).any(|it| it.0.mass.contains(&7.0))
    };
    game.wait_until("the new paint", is_heavier).unwrap();
}

mod real_meshes {
    use super::*;

    #[test]
    #[ignore = "needs DRAPE_MESHES"]
    fn a_pin_on_a_bought_garment_adds_to_its_inferred_ones_and_comes_back() {
        let garments = [
            ("Mage.glb", "Mage_Cape", None),
            ("Knight.glb", "Knight_Cape", None),
            ("Witch.glb", "Witch_Legs", Some("Purple, Gold")),
            ("Viking_boat.glb", "Sail", None),
        ];
        for (file, node, materials) in garments {
            let folder = tempfile::tempdir().unwrap();
            fs::copy(crate::cpu::real_meshes::folder().join(file), folder.path().join(FILE))
                .unwrap();
            let mut desk = Desk::watching(false, ClothBackend::Cpu, folder.path());
            desk.add_systems(Update, direct_actors);
            let root = actor(desk.world_mut(), Path::new(FILE).to_owned(), None);
            let properties = ClothProperties::default().with(node, "cloth", true);
            desk.insert(
                root,
                materials.iter().fold(properties, |all, it| all.with(node, "cloth_materials", it)),
            );
            desk.wait_for_scene().unwrap();
            let state = |desk: &mut Desk| {
                desk.idle(3);
                desk.run(0);
                let cloth = desk.cloths()[0];
                let (info, count) =
                    (desk.get::<ClothInfo>(cloth), desk.positions(cloth).len() as u32);
                let pins: Vec<u32> = (0..count).filter(|&it| info.is_pinned(it)).collect();
                (pins, count, info.subdivisions(), info.is_skirt())
            };
            let before = state(&mut desk);

            let cloth = desk.cloths()[0];
            let middles = desk.triangles(cloth).into_iter().map(|it| center(&it));
            let hem = middles.min_by(|a, b| a.y.total_cmp(&b.y)).unwrap();
            let world = desk.world_mut();
            let mut camera =
                world.query_filtered::<&mut Transform, With<Camera>>().single_mut(world).unwrap();
            *camera = Transform::from_translation(hem + Vec3::new(0.6, 0.0, 1.0))
                .looking_at(hem, Vec3::Y);
            desk.idle(2);
            desk.inspector().tool = InspectorTool::Pin;
            desk.stroke(&[hem]);
            let live = state(&mut desk);
            println!(
                "{file}: {} pins, and then {}, of {} particles",
                before.0.len(),
                live.0.len(),
                live.1
            );
            assert_eq!((before.1, before.2, before.3), (live.1, live.2, live.3));
            assert!(live.0.len() > before.0.len() && before.0.iter().all(|it| live.0.contains(it)));

            save(&mut desk, node);
            assert!(state(&mut desk) == live && desk.errors().is_empty(), "{:?}", desk.errors());
        }
    }
}
