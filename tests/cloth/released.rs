//! The files in `tests/released` are those of past releases, and must always load as they did.

use std::{fs, path::Path};

use bevy::prelude::*;
use bevy_drape::prelude::*;
use drape_support::headless::HeadlessOptions;

use crate::{files::write_gltf_cape, rig::*};

const SCENE: &str = include_str!("../released/0.1/everything.scn.ron");
const SNAPSHOT: &[u8] = include_bytes!("../released/0.1/cut_sheet.snapshot");

fn rig_in(folder: &Path) -> Rig {
    let assets = AssetPlugin { file_path: folder.to_str().unwrap().into(), ..default() };
    Rig::with(HeadlessOptions { assets, ..options_for(ClothBackend::Cpu) }, |app| {
        app.add_plugins(VoronoiCirclesPlugin::default());
    })
}

#[test]
fn no_type_path_names_a_module() {
    let rig = rig_in(Path::new("."));
    let registry = rig.world().resource::<AppTypeRegistry>().read();
    let ours =
        registry.iter().filter_map(|it| it.type_info().type_path().strip_prefix("bevy_drape::"));
    let ours: Vec<&str> = ours.filter(|it| !it.ends_with("Gizmos")).collect();
    assert!(ours.len() > 30 && ours.iter().all(|it| !it.contains("::")), "{ours:?}");
}

#[test]
fn the_scene_of_0_1_loads_whole_and_runs() {
    let folder = tempfile::tempdir().unwrap();
    write_gltf_cape(folder.path());
    fs::write(folder.path().join("everything.scn.ron"), SCENE).unwrap();
    let mut rig = rig_in(folder.path());
    let file = rig.world().load_asset("everything.scn.ron");
    rig.spawn(DynamicWorldRoot(file));
    rig.wait_for_scene().unwrap();
    rig.run(10);
    let problems: Vec<String> = rig.errors().iter().map(|it| it.problem.to_string()).collect();
    assert!(problems.iter().all(|it| it.contains("skinned mesh")), "{problems:?}");
    assert_eq!(
        (rig.stats().cloths, rig.stats().particles, rig.stats().substeps),
        (4, 9 + 6 + 5 + 24, 7)
    );

    let [hook, sheet, skinned, balloon, hand, circle] =
        ["Hook", "Sheet", "Skinned", "Balloon", "Hand", "Circle"].map(|it| rig.named(it)[0]);
    let fabric = Fabric::default()
        .with_density(0.31)
        .with_warp_stiffness(900.0)
        .with_weft_stiffness(800.0)
        .with_shear_stiffness(70.0)
        .with_bending(0.0002)
        .with_thickness(0.003)
        .with_friction(0.45)
        .with_damping(0.7)
        .with_drag(1.1)
        .with_lift(0.9)
        .with_strength(5000.0);
    assert_eq!(*rig.get::<Fabric>(sheet), fabric);
    assert_eq!(rig.get::<Pins>(sheet).anchor, Some(hook));
    assert_eq!(rig.get::<ClothGrab>(hand).cloth, balloon);
    assert_eq!(*rig.get::<Pressure>(balloon), Pressure::new(10.0).with_ambient(100.0));
    assert_eq!(rig.get::<CircleBody>(circle).mass(), 2.0);
    assert!(rig.positions(sheet)[0].distance(Vec3::new(-0.5, 1.5, 0.01)) < 1e-5);
    assert!(rig.positions(skinned)[0].distance(Vec3::new(2.0, 2.0, 0.5)) < 1e-5);
}

#[test]
fn the_snapshot_of_0_1_restores_its_cut_and_its_motion() {
    let mut rig = Rig::new(ClothBackend::Cpu);
    // It was cut across its middle half a second before, so the lower half has fallen freely since.
    let restore = RestoreClothSnapshot(ClothSnapshot::from_bytes(SNAPSHOT).unwrap());
    let cloth = rig.cloth((sheet(1.0, 5), Pins::above(0.5), UNDAMPED, restore));
    rig.run(0);
    let hem_after = |seconds: f32| Vec3::new(-0.5, -0.5 - 0.5 * 9.81 * seconds * seconds, 0.0);
    assert!(
        rig.positions(cloth).len() == 30
            && rig.positions(cloth)[20].distance(hem_after(0.5)) < 0.01
    );
    rig.run(30);
    assert!(rig.positions(cloth)[20].distance(hem_after(1.0)) < 0.02);
    assert!(rig.positions(cloth)[0] == Vec3::new(-0.5, 0.5, 0.0) && rig.errors().is_empty());
}
