//! The files in `tests/released` are those of past releases, and must always load as they did.

use std::{fs, path::Path};

use bevy::{ecs::entity_disabling::Disabled, prelude::*, render::render_resource::TextureFormat};
use bevy_drape::prelude::*;

use crate::{
    files::{rig_in, words_of, write_gltf_cape},
    rig::*,
    saved_looks::{WEAR, image_of, material_of, weave},
};

const SCENE: &str = include_str!("../released/0.1/everything.scn.ron");
const SNAPSHOT: &[u8] = include_bytes!("../released/0.1/cut_sheet.snapshot");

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

fn folder_of_0_2() -> std::path::PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/released/0.2")
}

#[test]
fn the_scene_of_0_2_loads_whole_and_runs() {
    let mut rig = rig_in(&folder_of_0_2());
    let file = rig.world().load_asset("new.scn.ron");
    rig.spawn(DynamicWorldRoot(file.clone()));
    rig.wait_for_scene().unwrap();
    rig.run(5);
    assert_eq!((rig.errors(), logged("new.scn.ron")), (&[][..], vec![]));

    // Every value of the file is among those that were loaded.
    let scene = rig.world().resource::<Assets<DynamicWorld>>().get(&file).unwrap();
    let mut loaded =
        words_of(&scene.serialize(&rig.world().resource::<AppTypeRegistry>().read()).unwrap());
    let text = fs::read_to_string(folder_of_0_2().join("new.scn.ron")).unwrap();
    for word in words_of(text.split_once('\n').unwrap().1) {
        let place = loaded.iter().position(|it| *it == word);
        loaded.swap_remove(place.unwrap_or_else(|| panic!("`{word}` did not load")));
    }

    let [coat, hem, body, brooch, tail, ramp] =
        ["Coat", "Hem", "Body", "Brooch", "Tail", "Ramp"].map(|it| rig.named(it)[0]);
    assert_eq!((rig.get::<ClothParts>(coat).0[0].entity, rig.positions(coat).len()), (hem, 4));
    assert_eq!(
        (rig.get::<ClothReadback>(coat).substeps(), rig.get::<Pins>(coat).gather),
        (7, 0.25)
    );
    assert_eq!(rig.get::<ClothPaint>(coat).max_distance, [0.5, f32::INFINITY, 0.5]);
    assert!(
        rig.get::<ClothAttachment>(brooch).cloth == coat
            && rig.get::<ChildOf>(tail).parent() == body
    );
    assert_eq!(rig.get::<FixedSegment>(ramp).end, Vec2::new(2.0, 1.0));
    assert!(!rig.world().resource::<CircleSettings>().sleeps);

    let mesh = rig.drawn_mesh(body);
    let wear = vec![[0.0, 1.0], [0.5, 2.0], [0.25, 3.0]].into();
    assert!(
        mesh.attribute(WEAR) == Some(&wear) && mesh.morph_targets().unwrap()[2].position.z == 0.5
    );
    let material = material_of(&rig, hem);
    assert!(std::ptr::eq(material, material_of(&rig, coat)) && material.cull_mode.is_none());
    assert_eq!(
        (material.base_color, material.alpha_mode),
        (Color::srgb(1.0, 0.5, 0.25), AlphaMode::Mask(0.3))
    );
    assert_eq!(material.uv_transform, bevy::math::Affine2::from_scale(Vec2::splat(9.0)));
    assert!(
        *image_of(&rig, &material.base_color_texture) == weave(4, TextureFormat::Rgba8UnormSrgb)
    );
    let bumps = material.normal_map_texture.clone();
    rig.wait_until("the texture", |it| {
        it.resource::<AssetServer>().is_loaded(bumps.as_ref().unwrap())
    })
    .unwrap();
    assert_eq!(image_of(&rig, &bumps).texture_descriptor.format, TextureFormat::Rgba8Unorm);
    let world = rig.world_mut();
    assert_eq!(world.query_filtered::<&Cloth, With<Disabled>>().iter(world).count(), 1);
}

#[test]
fn the_gltf_properties_and_the_paint_file_of_0_2_load_whole() {
    let mut rig = rig_in(&folder_of_0_2());
    let file = rig.world().load_asset("banner.gltf#Scene0");
    rig.spawn(WorldAssetRoot(file));
    rig.wait_until("the scene", |world| world.query::<&Cloth>().iter(world).len() > 0).unwrap();
    rig.wait_for_scene().unwrap();
    assert_eq!(rig.errors(), []);
    let [banner, awning, tail, hair, lock] =
        ["Banner", "Awning", "Tail", "Hair", "Lock"].map(|it| rig.named(it)[0]);
    let [banner, awning] = [banner, awning].map(|it| rig.get::<Children>(it)[0]);

    let paint = ClothPaint::default()
        .with_max_distance([0.5, f32::INFINITY, 0.25, 0.5])
        .with_stiffness([1.0, 30.0, 1.0, 2.0])
        .with_mass([5.0, 1.0, 1.0, 0.5]);
    assert_eq!((rig.get(banner), rig.get(banner)), (&paint, &PinMask(vec![1.0, 0.5, 0.0, 0.0])));
    assert_eq!(
        rig.get::<Pins>(banner).regions,
        [PinRegion::AutoChoices, PinRegion::Vertices(vec![0, 2, 5])]
    );
    assert_eq!(rig.get::<ClothInfo>(banner).subdivisions(), 1);
    assert!(
        rig.get::<Pins>(awning).regions[0] == PinRegion::Top(0.25)
            && *rig.get::<ClothRole>(awning) == ClothRole::Rigged
    );
    assert!(rig.world().get::<ClothParts>(awning).is_none());

    let chains = ClothChains::from_root(lock).with_radius(0.03).with_max_angle(45f32.to_radians());
    assert_eq!(*rig.get::<ClothChains>(hair), chains.with_pull(7.0).with_join(ChainJoin::Sheet));
    assert_eq!(*rig.get::<ClothChains>(tail), ClothChains::default());
}

#[test]
fn the_snapshot_of_0_2_restores_its_cut_and_its_motion_where_the_cloth_is_now() {
    let mut rig = Rig::new(ClothBackend::Cpu);
    // As that of 0.1, but it was taken in a room at the origin.
    let bytes = fs::read(folder_of_0_2().join("cut_sheet.snapshot")).unwrap();
    let restore = RestoreClothSnapshot(ClothSnapshot::from_bytes(&bytes).unwrap());
    let room = rig.spawn((Transform::from_xyz(10.0, 0.0, 0.0), Visibility::default()));
    let cloth = rig.cloth((sheet(1.0, 5), Pins::above(0.5), UNDAMPED, restore, ChildOf(room)));
    rig.run(0);
    let hem_after = |seconds: f32| Vec3::new(9.5, -0.5 - 0.5 * 9.81 * seconds * seconds, 0.0);
    let hem = rig.positions(cloth)[20];
    assert!(
        bytes[8] == 2 && rig.positions(cloth).len() == 30 && hem.distance(hem_after(0.5)) < 0.01,
        "{hem}"
    );
    rig.run(30);
    assert!(rig.positions(cloth)[20].distance(hem_after(1.0)) < 0.02 && rig.errors().is_empty());
}
