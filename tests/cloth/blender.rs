//! Files as today's Blender exports them. `scripts/paint_samples.py` makes those in `tests/exports`.

use std::fs::File;

use bevy::{
    gltf::{
        Gltf, GltfLoaderSettings, convert_coordinates::GltfConvertCoordinates,
        extensions::GltfExtensionHandlers,
    },
    log::tracing_subscriber,
    mesh::VertexAttributeValues::Float32x4,
    prelude::*,
};
use bevy_drape::prelude::*;
use drape_support::{
    actors::{actor, direct_actors},
    headless::{Headless, HeadlessOptions},
};

use crate::rig::*;

const VERSIONS: [&str; 2] = ["4.2", "5.3"];

fn options() -> HeadlessOptions {
    let assets = AssetPlugin { file_path: env!("CARGO_MANIFEST_DIR").into(), ..default() };
    HeadlessOptions { assets, ..options_for(ClothBackend::Cpu) }
}

fn open(file: String) -> Rig {
    let mut rig = Rig::with(options(), |app| _ = app.add_systems(Update, direct_actors));
    actor(rig.world_mut(), format!("tests/exports/{file}"), None);
    rig.wait_for_scene().unwrap();
    rig.cloths().into_iter().for_each(|it| rig.insert(it, ClothReadback::default()));
    rig
}

/// The primitives of a banner.
fn banner(rig: &mut Rig, name: &str) -> Vec<Entity> {
    let nodes = rig.named(name);
    nodes.iter().filter_map(|&it| rig.world().get::<Children>(it)).flatten().copied().collect()
}

/// The row of each vertex of a primitive, from the top. Call it before the banner moves.
fn rows_of(rig: &Rig, primitive: Entity) -> Vec<usize> {
    let world = rig.world();
    let mut lists = world.try_query::<&ClothParts>().unwrap();
    let mut parts = lists.iter(world).flat_map(|it| &it.0);
    let source = match world.get::<Cloth>(primitive) {
        Some(Cloth::Mesh(source)) => source,
        _ => &parts.find(|it| it.entity == primitive).unwrap().mesh,
    };
    let mesh = world.resource::<Assets<Mesh>>().get(source).unwrap();
    let positions = mesh.attribute(Mesh::ATTRIBUTE_POSITION).unwrap().as_float3().unwrap();
    positions.iter().map(|it| (-4.0 * it[1]).round() as usize).collect()
}

fn is_painted(values: &[f32], rows: &[usize], truth: [f32; 5]) -> bool {
    let is_near =
        |(&it, &row): (&f32, &usize)| it == truth[row] || (it / truth[row] - 1.0).abs() < 0.01;
    values.len() == rows.len() && values.iter().zip(rows).all(is_near)
}

/// The lowest blue among the drawn vertex colours, which is 1 where nothing tints the material.
fn tint_of(rig: &Rig, primitive: Entity) -> f32 {
    match rig.drawn_mesh(primitive).attribute(Mesh::ATTRIBUTE_COLOR) {
        Some(Float32x4(colors)) => colors.iter().map(|it| it[2]).fold(1.0, f32::min),
        _ => 1.0,
    }
}

#[test]
fn each_way_of_painting_pins_holds_the_top_row_and_only_real_colours_tint() {
    let ways = [
        "Points",
        "Corners",
        "Shown",
        "NoMaterial",
        "TwoMaterials",
        "Unnamed",
        "UnnamedRed",
        "Tinted",
        "TintedUnnamed",
        "Colours",
        "Numbers",
        "Number",
    ];
    for (version, has_attributes) in VERSIONS.into_iter().flat_map(|it| [(it, true), (it, false)]) {
        let file =
            format!("blender-{version}{}.glb", if has_attributes { "" } else { "-no-attributes" });
        let mut rig = open(file.clone());
        // Without attributes a number is not exported at all.
        let ways = &ways[..ways.len() - usize::from(!has_attributes)];
        for way in ways {
            for primitive in banner(&mut rig, way) {
                // Paint that is the first set of colours is left to the bake.
                if has_attributes || !["Shown", "NoMaterial"].contains(way) {
                    let (mask, rows) = (&rig.get::<PinMask>(primitive).0, rows_of(&rig, primitive));
                    assert!(
                        is_painted(mask, &rows, [1.0, 0.5, 0.0, 0.0, 0.0]),
                        "{file}, {way}: {mask:?}"
                    );
                }
                let truth = if way.starts_with("Tinted") { 0.02 } else { 1.0 };
                assert!((tint_of(&rig, primitive) - truth).abs() < 1e-3, "{file}, {way}");
            }
        }
        let white = banner(&mut rig, "White")[0];
        assert!(rig.world().get::<PinMask>(white).is_none());

        rig.settings().wind = Vec3::Z * 4.0;
        rig.run(20);
        for way in ways {
            let cloth = banner(&mut rig, way)[0];
            let (held, free): (Vec<Vec3>, Vec<Vec3>) =
                rig.positions(cloth).iter().partition(|it| it.z == 0.0 && it.y == 0.0);
            assert!(
                held.len() >= 3 && free.iter().all(|it| it.y < 0.0 && it.y > -1.1),
                "{file}, {way}"
            );
            assert!(free.iter().any(|it| it.z > 0.05), "{file}, {way}");
        }
    }
}

#[test]
fn max_distance_stiffness_and_mass_come_from_colours_and_from_numbers() {
    for version in VERSIONS {
        let mut rig = open(format!("blender-{version}.glb"));
        let [colours, numbers, alone] =
            ["Colours", "Numbers", "MassAlone"].map(|it| banner(&mut rig, it)[0]);
        for (cloth, white) in [(colours, f32::INFINITY), (numbers, 1.0)] {
            let (paint, rows) = (rig.get::<ClothPaint>(cloth), rows_of(&rig, cloth));
            assert!(
                is_painted(&paint.max_distance, &rows, [0.0, 0.0, 0.0, 0.5, white]),
                "{paint:?}"
            );
            assert!(is_painted(&paint.stiffness, &rows, [1.0, 1.0, 1.0, 50.5, 100.0]), "{paint:?}");
            assert!(is_painted(&paint.mass, &rows, [1.0, 1.0, 1.0, 5.5, 10.0]), "{paint:?}");
        }
        // Its hem is white in the first set of colours too, and is neither tinted nor pinned by that.
        assert!(rig.world().get::<PinMask>(alone).is_none() && tint_of(&rig, alone) == 1.0);
        assert!(rig.get::<ClothPaint>(alone).stiffness.is_empty());
    }
}

/// The meshes of a file, as an app with or without our hook in the loader makes them.
fn meshes_of(file: &str, is_hooked: bool) -> Vec<Mesh> {
    let hooks = |app: &App| app.world().resource::<GltfExtensionHandlers>().0.clone();
    let mut early = 0;
    let mut app =
        Headless::new(options(), |app| early = hooks(app).try_read().unwrap().len()).unwrap();
    // A hook that came only as the plugins finish would miss the files that were asked for by then.
    assert_eq!(hooks(&app).try_read().unwrap().len(), early);
    if !is_hooked {
        hooks(&app).try_write().unwrap().clear();
    }
    let rotate = |it: &mut GltfLoaderSettings| {
        it.convert_coordinates = Some(GltfConvertCoordinates { rotate_meshes: true, ..default() });
    };
    let loader = app.world().resource::<AssetServer>().load_builder();
    let gltf: Handle<Gltf> = loader.with_settings(rotate).load(file.to_owned());
    let state = |world: &World| world.resource::<AssetServer>().load_state(&gltf);
    app.wait_until("the file", |it| state(it).is_loaded() || state(it).is_failed()).unwrap();
    assert!(state(app.world()).is_loaded(), "{:?}", state(app.world()));
    let world = app.world();
    let meshes = world.resource::<Assets<Gltf>>().get(&gltf).unwrap().meshes.iter();
    let primitives = meshes.flat_map(|it| {
        &world.resource::<Assets<bevy::gltf::GltfMesh>>().get(it).unwrap().primitives
    });
    primitives.map(|it| world.resource::<Assets<Mesh>>().get(&it.mesh).unwrap().clone()).collect()
}

#[test]
fn paint_draws_no_warning_and_its_mesh_is_otherwise_bevys_own() {
    if !is_alone() {
        return;
    }
    let log = tempfile::NamedTempFile::new().unwrap();
    let logger = tracing_subscriber::fmt().with_env_filter("bevy_gltf=warn,bevy_drape=warn");
    logger.with_writer(File::create(&log).unwrap()).init();
    let warnings = || std::fs::read_to_string(&log).unwrap().matches("vertex attribute").count();
    let files =
        ["tests/exports/blender-4.2.glb", "tests/exports/blender-5.3.glb", "assets/runner.glb"];

    let ours = files.map(|it| meshes_of(it, true)).concat();
    assert_eq!(warnings(), 0);
    let bevys = files.map(|it| meshes_of(it, false)).concat();
    assert!(
        warnings() > 20 && ours.iter().any(Mesh::has_morph_targets) && ours.len() == bevys.len()
    );
    for (ours, mut bevys) in ours.into_iter().zip(bevys) {
        if !ours.contains_attribute(Mesh::ATTRIBUTE_COLOR) {
            bevys.remove_attribute(Mesh::ATTRIBUTE_COLOR);
        }
        assert!(ours == bevys);
    }
}
