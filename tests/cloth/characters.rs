//! glTF properties, which mean the same to both backends. The rest is in `suite/characters`.

use std::path::Path;

use bevy::{
    gltf::{GltfLoaderSettings, convert_coordinates::GltfConvertCoordinates},
    mesh::skinning::SkinnedMesh,
    prelude::*,
};
use bevy_drape::prelude::*;
use drape_support::{
    actors::{RUNNER, actor, direct_actors},
    grid::Grid,
    headless::HeadlessOptions,
    scenes::assets,
};
use serde_json::{Value, json};

use crate::{rig::*, windows::share_of_red};

/// Writes a scene of `nodes`. Its meshes are 1 m sheets of 4×4 vertices, whose top row is painted
/// in: `_Pin`; a colour; nothing; and the fourth is white all over. The fifth has that sheet in `Red`, the same to its right
/// in `Blue`, and below it in `Oak`.
fn write_scene(path: &Path, nodes: Value) {
    let grid = Grid::new(Vec2::ONE, UVec2::splat(4));
    let paint: Vec<[u8; 4]> = (0..16).map(|it| [if it < 4 { 255 } else { 0 }; 4]).collect();
    let [beside, below] = [Vec3::X, Vec3::NEG_Y]
        .map(|by| grid.positions.iter().map(|&it| it + by).collect::<Vec<_>>());
    let parts: [&[u8]; 6] = [
        bytemuck::cast_slice(&grid.positions),
        bytemuck::cast_slice(&grid.triangles),
        paint.as_flattened(),
        &[255; 64],
        bytemuck::cast_slice(&beside),
        bytemuck::cast_slice(&below),
    ];
    let views: Vec<Value> = (0..6).map(|it| json!({ "buffer": 0, "byteOffset": parts[..it].concat().len(), "byteLength": parts[it].len() })).collect();
    let colors = |view: u32| json!({ "bufferView": view, "componentType": 5121, "normalized": true, "count": 16, "type": "VEC4" });
    let meshes =
        [("_Pin", 2), ("COLOR_0", 2), ("POSITION", 0), ("COLOR_0", 3)].map(|(name, accessor)| {
            let mut attributes = json!({ "POSITION": 0 });
            attributes[name] = accessor.into();
            json!({ "primitives": [{ "attributes": attributes, "indices": 1 }] })
        });
    let striped = [0, 4, 5].iter().zip(0..).map(|(at, material)| json!({ "attributes": { "POSITION": at }, "indices": 1, "material": material }));
    let meshes = [&meshes[..], &[json!({ "primitives": striped.collect::<Vec<_>>() })]].concat();
    let document = json!({
        "asset": { "version": "2.0" },
        "scenes": [{ "nodes": (0..nodes.as_array().unwrap().len()).collect::<Vec<_>>() }],
        "nodes": nodes,
        "meshes": meshes,
        "materials": [{ "name": "Red" }, { "name": "Blue" }, { "name": "Oak" }],
        "accessors": [
            { "bufferView": 0, "componentType": 5126, "count": 16, "type": "VEC3", "min": [-0.5, -0.5, 0], "max": [0.5, 0.5, 0] },
            { "bufferView": 1, "componentType": 5125, "count": 54, "type": "SCALAR" },
            colors(2),
            colors(3),
            { "bufferView": 4, "componentType": 5126, "count": 16, "type": "VEC3", "min": [0.5, -0.5, 0], "max": [1.5, 0.5, 0] },
            { "bufferView": 5, "componentType": 5126, "count": 16, "type": "VEC3", "min": [-0.5, -1.5, 0], "max": [0.5, -0.5, 0] },
        ],
        "bufferViews": views,
        "buffers": [{ "uri": "data.bin", "byteLength": parts.concat().len() }],
    });
    std::fs::write(path.with_file_name("data.bin"), parts.concat()).unwrap();
    std::fs::write(path, document.to_string()).unwrap();
}

/// Each node is a name, a mesh and its extras. They stand 3 m apart.
fn open(
    file: &'static str,
    nodes: &[(&str, Option<u32>, Value)],
    properties: ClothProperties,
) -> Rig {
    let folder = tempfile::tempdir().unwrap();
    let nodes = (0..).zip(nodes).map(|(index, (name, mesh, extras))| json!({ "name": name, "mesh": mesh, "extras": extras, "translation": [3 * index, 0, 0] }));
    open_nodes(folder.path(), file, nodes.collect(), properties)
}

fn open_nodes(folder: &Path, file: &'static str, nodes: Value, properties: ClothProperties) -> Rig {
    write_scene(&folder.join(file), nodes);
    let assets = AssetPlugin { file_path: folder.to_str().unwrap().into(), ..default() };
    let mut rig = Rig::with(HeadlessOptions { assets, ..options_for(ClothBackend::Cpu) }, |_| ());
    rig.add_systems(Update, direct_actors);
    let root = actor(rig.world_mut(), file, None);
    rig.insert(root, properties);
    rig.wait_for_scene().unwrap();
    rig.cloths().into_iter().for_each(|it| rig.insert(it, ClothReadback::default()));
    rig
}

fn node(rig: &mut Rig, name: &str) -> Entity {
    let world = rig.world_mut();
    world.query::<(Entity, &Name)>().iter(world).find(|it| it.1.as_str() == name).unwrap().0
}

fn last_child(rig: &mut Rig, name: &str) -> Entity {
    let node = node(rig, name);
    *rig.get::<Children>(node).last().unwrap()
}

#[test]
fn properties_make_cloth_and_colliders_however_they_are_typed() {
    let tuned = json!({
        "cloth": 1, "cloth_fabric": "canvas", "cloth_density": 0.5, "cloth_max_distance": 0.25, "cloth_self_collision": false,
        "cloth_linear_motion": 0.5, "cloth_on_teleport": "reset", "cloth_role": "rigged", "cloth_strength": 900, "color": "red", "slot": [1, 2],
    });
    let sloppy = json!({
        "Cloth": "TRUE", "CLOTH_FABRIC": " Canvas ", "Cloth Density": "0,5", "cloth-max-distance": "0.25", "cloth_self_collision": "Off",
        "cloth_linear_motion": ".5", "cloth_on_teleport": "Reset", "Cloth Role": " Rigged", "Cloth Strength": " 900",
    });
    let nodes = [
        ("Tuned", Some(0), tuned),
        ("Sloppy", Some(1), sloppy),
        ("Coded", Some(2), json!({ "cloth": "silk" })),
        ("Off", Some(0), json!({ "cloth": "0", "cloth_density": 1 })),
        ("Wall", Some(2), json!({ "cloth_collider": true, "cloth_friction": 0.25 })),
        ("Ball", None, json!({ "cloth_collider": "Sphere" })),
        ("Crate", Some(2), json!({ "cloth_collider": "box" })),
        (
            "Fine",
            Some(2),
            json!({ "cloth": "wool", "cloth_proxy": "coarse", "cloth_subdivisions": "1" }),
        ),
        ("Coarse", Some(0), json!("other data")),
    ];
    let coded = [("cloth", "denim"), ("cloth_pin_above", "0.5"), ("cloth_bone", "Ball")];
    let mut rig = open(
        "good.gltf",
        &nodes,
        coded.iter().fold(default(), |all, it| all.with("coded", it.0, it.1)),
    );
    let [tuned, sloppy, coded, off, wall, ball, wooden, fine, coarse] =
        nodes.map(|it| last_child(&mut rig, it.0));
    rig.settings().wind = Vec3::Z * 3.0;
    rig.run(30);
    assert!(rig.world().get::<ClothMotion>(coded).is_none());
    for cloth in [tuned, sloppy] {
        assert_eq!(*rig.get::<ClothRole>(cloth), ClothRole::Rigged);
        assert_eq!(
            *rig.get::<Fabric>(cloth),
            Fabric::CANVAS.with_density(0.5).with_strength(900.0)
        );
        assert_eq!(
            (rig.get::<ClothGuide>(cloth).max_distance, *rig.get(cloth)),
            (Some(0.25), SelfCollision::Off)
        );
        assert_eq!(
            *rig.get::<ClothMotion>(cloth),
            ClothMotion::default().with_linear(0.5).with_on_teleport(ClothTeleport::ResetShape)
        );
    }
    let held =
        |cloth: Entity| rig.positions(cloth).iter().filter(|it| it.z == 0.0 && it.y == 0.5).count();
    assert_eq!([tuned, sloppy, coded, fine].map(held), [4, 4, 4, 7]);
    assert!(!rig.drawn_mesh(sloppy).contains_attribute(Mesh::ATTRIBUTE_COLOR));
    assert!(rig.positions(fine).len() == 49 && rig.drawn_positions(fine).len() == 54);
    assert!(rig.world().get::<Cloth>(off).is_none() && rig.world().get::<Mesh3d>(coarse).is_none());
    let colliders = [
        ClothCollider::mesh().with_friction(0.25),
        ClothCollider::sphere(1.0),
        ClothCollider::cuboid(Vec3::new(1.0, 1.0, 0.0)),
    ];
    assert_eq!([wall, ball, wooden].map(|it| *rig.get::<ClothCollider>(it)), colliders);
    assert_eq!(*rig.get::<Fabric>(coded), Fabric::DENIM);
    assert_eq!(Some(node(&mut rig, "Ball")), rig.get::<Pins>(coded).anchor);
    assert_eq!(rig.errors(), []);
}

#[test]
fn the_gallery_opens_a_file_by_its_path_and_says_why_it_cannot() {
    let folder = tempfile::tempdir().unwrap();
    let runner = Path::new(env!("CARGO_MANIFEST_DIR")).join("assets").join(RUNNER);
    std::fs::copy(runner, folder.path().join("My hero #2.GLB")).unwrap();
    std::fs::write(folder.path().join("broken.glb"), "glTF").unwrap();
    let show = |file: &str| {
        let mut gallery = example("gallery");
        gallery.current_dir(&folder).envs(NO_DRIVERS);
        gallery.args(["--open", file, "--png", "hero.png", "--seconds", "0.2"]).output().unwrap()
    };
    let (broken, good) = (show("broken.glb"), show("My hero #2.GLB"));
    let complaint = String::from_utf8_lossy(&broken.stderr);
    assert!(
        !broken.status.success() && complaint.contains("cannot read broken.glb"),
        "{complaint}"
    );
    assert!(good.status.success(), "{}", String::from_utf8_lossy(&good.stderr));
    assert!(share_of_red(&folder.path().join("hero.png")) > 0.003);
}

#[test]
fn each_fault_names_file_node_and_remedy_and_leaves_the_mesh_drawn() {
    let faults = [
        ("Slip", 0, json!({ "cloth": true, "cloth_densty": 1 }), "the nearest is `cloth_density`"),
        ("Typo", 0, json!({ "colth": true }), "the nearest is `cloth`"),
        ("Velvet", 0, json!({ "cloth": "velvet" }), "one of silk, wool"),
        ("Words", 0, json!({ "cloth": true, "cloth_drag": "lots" }), "set it to a number"),
        ("Negative", 0, json!({ "cloth": true, "cloth_density": -1 }), "above zero"),
        ("Alone", 0, json!({ "cloth_density": 1 }), "add the property `cloth`"),
        ("Boneless", 0, json!({ "cloth": true, "cloth_bone": "Slap" }), "the nearest is \"Slip\""),
        (
            "Lace",
            4,
            json!({ "cloth": true, "cloth_materials": "Red, Lace" }),
            "no material \"Lace\"; the nearest is \"Blue\", and the others are \"Oak\", \"Red\"",
        ),
        (
            "Tail",
            0,
            json!({ "cloth_chains": "Slip, Lowe" }),
            "no node or bone \"Lowe\"; the nearest is \"Low\", and the others are",
        ),
        ("Comma", 0, json!({ "cloth": true, "cloth_warp_stiffness": "5,000" }), "its comma"),
        ("Low", 0, json!({ "cloth": true, "cloth_pin_above": -1 }), "raise it above -0.5"),
        ("Rigid", 0, json!({ "cloth_collider": "body" }), "to mesh or a shape"),
        ("Menu", 0, json!({ "cloth_collider": 2 }), "one of body, mesh"),
        ("Icy", 0, json!({ "cloth_collider": "box", "cloth_friction": -1 }), "zero or more"),
        ("Both", 0, json!({ "cloth": true, "cloth_collider": "box" }), "remove one"),
    ];
    let nodes = faults.clone().map(|(name, mesh, extras, _)| (name, Some(mesh), extras));
    let mut rig =
        open("faulty.gltf", &nodes, ClothProperties::default().with("Vevlet", "cloth", 1));
    rig.run(5);
    let lines = logged("faulty.gltf");
    for (name, .., remedy) in faults {
        let named: Vec<_> =
            lines.iter().filter(|it| it.contains(&format!("node \"{name}\""))).collect();
        assert!(named.len() == 1 && named[0].contains(remedy), "{name}: {named:?}");
        let primitive = last_child(&mut rig, name);
        // Cloth that runs is drawn curved, with further vertices.
        assert!(rig.drawn_mesh(primitive).count_vertices() >= 54);
    }
    assert!(
        lines.iter().any(|it| it.contains("no node or bone \"Vevlet\"; the nearest is \"Velvet\""))
    );
    assert_eq!(rig.errors().len(), 16);
}

/// A CPU app with the runner spawning at `place`, standing still.
fn runner(place: Transform, properties: ClothProperties) -> (Rig, Entity) {
    let options = HeadlessOptions { assets: assets(), ..options_for(ClothBackend::Cpu) };
    let mut rig = Rig::with(options, |app| _ = app.add_systems(Update, direct_actors));
    let root = actor(rig.world_mut(), RUNNER, None);
    rig.insert(root, (place, properties));
    rig.wait_for_scene().unwrap();
    (rig, root)
}

fn collider_count(rig: &mut Rig) -> usize {
    let world = rig.world_mut();
    world.query::<&ClothCollider>().iter(world).count()
}

#[test]
fn a_file_spawned_again_and_around_the_first_is_dressed_once_each() {
    let (mut rig, inner) = runner(Transform::from_xyz(3.0, 0.0, 0.0), default());
    let outer = actor(rig.world_mut(), RUNNER, None);
    rig.insert(inner, ChildOf(outer));
    rig.wait_for_scene().unwrap();
    rig.run(2);
    assert_eq!((rig.stats().particles, collider_count(&mut rig)), (2 * (375 + 560), 50));
    rig.world_mut().despawn(outer);
    actor(rig.world_mut(), RUNNER, None);
    rig.wait_for_scene().unwrap();
    rig.run(2);
    assert_eq!((rig.stats().particles, collider_count(&mut rig)), (375 + 560, 25));
    assert_eq!(rig.errors(), []);
}

#[test]
fn a_garment_that_stops_being_cloth_is_drawn_skinned_again() {
    let bad_fabric = ClothProperties::default().with("Skirt", "cloth_density", 0);
    let (mut rig, _) = runner(default(), bad_fabric);
    let [cape, skirt] = ["Cape", "Skirt"].map(|it| last_child(&mut rig, it));
    let Cloth::Mesh(source) = rig.get::<Cloth>(cape).clone() else { panic!() };
    let is_as_loaded = |rig: &mut Rig| {
        rig.run(2);
        let is_skinned = rig.world().get::<SkinnedMesh>(cape).is_some();
        assert_eq!(is_skinned, rig.get::<Mesh3d>(cape).0 == source);
        is_skinned
    };
    assert!(!is_as_loaded(&mut rig) && rig.world().get::<SkinnedMesh>(skirt).is_some());
    rig.insert(cape, ClothDetail::subdivided(7));
    assert!(is_as_loaded(&mut rig));
    rig.insert(cape, ClothDetail::default());
    assert!(!is_as_loaded(&mut rig));
    rig.world_mut().entity_mut(cape).remove::<Cloth>();
    assert!(is_as_loaded(&mut rig));
    rig.insert(skirt, Fabric::WOOL);
    rig.run(1);
    assert_eq!(rig.stats().particles, 560);
    assert_eq!(rig.errors().len(), 2);
}

#[test]
fn a_skinned_cloth_on_a_bone_ignores_its_own_transform() {
    let [as_exported, as_if_scaled] = [1.0, 0.01].map(|scale| {
        let (mut rig, _) = runner(default(), default());
        let (cape, chest) = (last_child(&mut rig, "Cape"), node(&mut rig, "Chest"));
        let place = Transform::from_scale(Vec3::splat(scale));
        rig.insert(cape, (place, Pins::painted().attached_to(chest), ClothReadback::default()));
        rig.run(3);
        rig.positions(cape)
    });
    assert!(furthest_apart(&as_exported, &as_if_scaled) < 1e-4);
}

#[test]
fn a_capsule_fits_a_node_that_was_made_long_by_its_scale() {
    let folder = tempfile::tempdir().unwrap();
    let pole = json!({ "name": "Pole", "scale": [0.1, 0.1, 0.5], "extras": { "cloth_collider": "capsule" } });
    let mut rig = open_nodes(folder.path(), "pole.gltf", json!([pole]), default());
    let capsule = last_child(&mut rig, "Pole");
    assert_eq!(*rig.get::<ClothCollider>(capsule), ClothCollider::capsule(0.1, 0.8));
    let axes = rig.get::<GlobalTransform>(capsule).affine().matrix3;
    assert!(axes.abs_diff_eq(Mat3A::from_rotation_x(std::f32::consts::FRAC_PI_2), 1e-5), "{axes}");
}

#[test]
fn cloth_alone_infers_pins_and_a_nodes_materials_make_one_cloth() {
    let nodes = [
        ("Bare", Some(2), json!({ "cloth": true })),
        ("White", Some(3), json!({ "cloth": true })),
        ("Loose", Some(2), json!({ "cloth": true, "cloth_pinned": false })),
        ("Deep", Some(2), json!({ "cloth": true, "cloth_pin_top": 0.4, "cloth_subdivisions": 0 })),
        ("All", Some(4), json!({ "cloth": true, "cloth_subdivisions": 0 })),
        (
            "Some",
            Some(4),
            json!({ "cloth": true, "cloth_subdivisions": 0, "cloth_materials": ["red", "Blue"] }),
        ),
    ];
    let mut rig = open("striped.gltf", &nodes, default());
    rig.run(0);
    let figures = nodes.map(|it| {
        let node = node(&mut rig, it.0);
        let cloth = rig.get::<Children>(node)[0];
        let (count, info) = (rig.positions(cloth).len(), rig.get::<ClothInfo>(cloth));
        [count, (0..count as u32).filter(|&it| info.is_pinned(it)).count()]
    });
    // The last is also held where it meets the oak.
    assert_eq!(figures, [[625, 25], [625, 25], [16, 0], [16, 8], [40, 7], [28, 11]]);
    let oak = last_child(&mut rig, "Some");
    assert!(rig.get::<Mesh3d>(oak).0.path().is_some() && rig.cloths().len() == 6);
    assert_eq!(rig.errors(), []);
}

#[test]
fn properties_are_found_where_other_exporters_nest_them() {
    let typed = |value: Value| json!({ "type": "eFbxString", "value": value });
    let nodes = [
        json!({ "fromFBX": { "userProperties": { "cloth": typed("silk".into()), "cloth_density": typed(0.5.into()) } } }),
        json!({ "userData": { "Cloth": "silk", "cloth_density": 1, "colth": 1 }, "cloth_density": 0.5 }),
        json!({ "cloth": { "fabric": "silk", "density": 0.5 } }),
    ];
    let names = ["Converted", "Wrapped", "Grouped"];
    let nodes: Vec<_> =
        names.into_iter().zip(nodes).map(|(name, extras)| (name, Some(0), extras)).collect();
    let mut rig = open("nested.gltf", &nodes, default());
    for name in names {
        let cloth = last_child(&mut rig, name);
        assert_eq!(*rig.get::<Fabric>(cloth), Fabric::SILK.with_density(0.5), "{name}");
    }
    assert_eq!(rig.errors(), []);
}

#[test]
fn colliders_and_cloth_lie_on_their_meshes_under_rotate_meshes() {
    let folder = tempfile::tempdir().unwrap();
    let nodes = json!([
        { "name": "Crate", "mesh": 4, "extras": { "cloth_collider": "box" } },
        { "name": "Sail", "mesh": 4, "translation": [0, 0, 5], "extras": { "cloth": true } },
    ]);
    write_scene(&folder.path().join("turned.gltf"), nodes);
    let assets = AssetPlugin { file_path: folder.path().to_str().unwrap().into(), ..default() };
    let mut rig = Rig::with(HeadlessOptions { assets, ..options_for(ClothBackend::Cpu) }, |_| ());
    let turn = |it: &mut GltfLoaderSettings| {
        it.convert_coordinates = Some(GltfConvertCoordinates { rotate_meshes: true, ..default() });
    };
    let scene = rig
        .world()
        .resource::<AssetServer>()
        .load_builder()
        .with_settings(turn)
        .load("turned.gltf#Scene0");
    rig.spawn(WorldAssetRoot(scene));
    rig.wait_until("the sail", |world| world.query::<&ClothInfo>().iter(world).count() == 1)
        .unwrap();
    let (collider, sail) = (last_child(&mut rig, "Crate"), rig.cloths()[0]);
    assert_eq!(rig.get::<Transform>(sail).rotation.y.abs(), 1.0);
    assert!(rig.get::<Transform>(collider).translation.distance(Vec3::new(0.5, -0.5, 0.0)) < 1e-5);
    rig.insert(sail, ClothReadback::default());
    rig.run(1);
    assert!((greatest(rig.positions(sail).iter().map(|it| it.x)) - 1.5).abs() < 0.01);
}
