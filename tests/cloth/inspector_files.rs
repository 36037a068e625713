//! What the inspector's saves hold, and what they leave alone. No backend matters here.

use std::fs;

use bevy::prelude::*;
use bevy_drape::prelude::*;
use drape_support::{
    actors::{self, RUNNER},
    grid::Grid,
    own_files::OwnFile,
};

use crate::{desk::Desk, rig::*};

fn reopened(folder: &std::path::Path, file: &str) -> Desk {
    let (mut desk, file) =
        (Desk::new(ClothBackend::Cpu, folder), OwnFile::new(&folder.join(file)).unwrap());
    file.open(desk.world_mut(), &folder.canonicalize().unwrap(), 1.0);
    desk.wait_for_scene().unwrap();
    desk.idle(2);
    desk
}

#[test]
fn a_cloth_is_saved_where_its_anchor_has_carried_it_and_saves_again_to_the_same_text() {
    let folder = tempfile::tempdir().unwrap();
    let mut desk = Desk::new(ClothBackend::Cpu, folder.path());
    let chest = desk.spawn(Transform::from_xyz(0.0, 0.4, 0.0));
    let cloth = desk.spawn(cape());
    desk.insert(cloth, Pins::above(0.5).attached_to(chest));
    desk.run(1);
    desk.insert(
        chest,
        Transform::from_xyz(1.0, 0.4, 0.5).with_rotation(Quat::from_rotation_y(1.0)),
    );
    desk.run(5);
    let text = desk.save("levels/été 1").unwrap();

    let mut loaded = reopened(folder.path(), "levels/été 1.scn.ron");
    let twin = loaded.cloths()[0];
    assert!(furthest_apart(&desk.positions(cloth)[..13], &loaded.positions(twin)[..13]) < 1e-5);
    assert_eq!(loaded.save("again.scn.ron").unwrap(), text);
}

#[test]
fn pins_on_the_world_and_on_hands_that_have_parted_load_back_where_they_are() {
    let folder = tempfile::tempdir().unwrap();
    let mut desk = Desk::new(ClothBackend::Cpu, folder.path());
    let hands = [-0.5, 0.5].map(|x| desk.spawn(Transform::from_xyz(x, 0.5, 0.0)));
    let [left, right] = [0, 1].map(|it| Pins::vertices([5 * it as u32]).attached_to(hands[it]));
    let towel = desk.spawn((sheet(1.0, 6), left.and(right).and(Pins::vertices([32]))));
    desk.run(1);
    desk.insert(hands[0], Transform::from_xyz(-0.3, 0.3, 0.1));
    desk.insert(hands[1], Transform::from_xyz(0.2, 0.3, -0.2));
    desk.run(5);
    desk.save("towel").unwrap();

    let mut loaded = reopened(folder.path(), "towel.scn.ron");
    loaded.run(60);
    let twin = loaded.cloths()[0];
    let [live, saved] =
        [desk.positions(towel), loaded.positions(twin)].map(|all| [0, 5, 32].map(|it| all[it]));
    assert!(furthest_apart(&live, &saved) < 1e-4, "{live:?} {saved:?}");
}

#[test]
fn a_skinned_character_is_saved_with_its_bones_capsules_and_materials() {
    let folder = tempfile::tempdir().unwrap();
    fs::copy(format!("{}/assets/{RUNNER}", env!("CARGO_MANIFEST_DIR")), folder.path().join(RUNNER))
        .unwrap();
    let mut desk = Desk::new(ClothBackend::Cpu, folder.path());
    desk.add_systems(Update, actors::direct_actors);
    actors::actor(desk.world_mut(), RUNNER, None);
    desk.wait_for_scene().unwrap();
    desk.idle(2);
    desk.save("hero").unwrap();

    let [live, saved] = [desk, reopened(folder.path(), "hero.scn.ron")].map(|mut desk| {
        // The colliders come back in another order, and that soon chooses which way a fold buckles.
        desk.run(12);
        assert_eq!(desk.errors(), []);
        let mut cloths = desk.cloths();
        cloths.sort_by_key(|&it| desk.positions(it).len());
        let materials = cloths
            .iter()
            .map(|&it| desk.get::<MeshMaterial3d<StandardMaterial>>(it).0.path().cloned());
        let materials: Vec<_> = materials.collect();
        let positions: Vec<Vec3> = cloths.iter().flat_map(|&it| desk.positions(it)).collect();
        let world = desk.world_mut();
        (positions, materials, world.query::<&ClothCollider>().iter(world).len())
    });
    assert!(live.2 > 5 && (live.1, live.2) == (saved.1, saved.2));
    let apart =
        live.0.iter().zip(&saved.0).map(|(a, b)| a.distance(*b)).sum::<f32>() / live.0.len() as f32;
    println!("{apart} m apart on average");
    assert!(apart < 0.002, "{apart}");
}

#[test]
fn a_save_that_fails_names_its_cause_and_leaves_every_file_as_it_was() {
    let folder = tempfile::tempdir().unwrap();
    let mut desk = Desk::new(ClothBackend::Cpu, folder.path());
    assert!(desk.save("cloth").unwrap_err().contains("there is no cloth"));
    desk.spawn(cape());
    desk.run(1);
    let first = desk.save("cloth").unwrap();
    fs::write(folder.path().join("level.scn.ron"), "someone's level").unwrap();
    fs::create_dir(folder.path().join("folder.scn.ron")).unwrap();
    let ghost = Cloth::from_mesh(desk.world().resource::<Assets<Mesh>>().reserve_handle());
    let faults = [
        ("level.scn.ron", "did not write the file that is there"),
        ("folder", "check its name and its folder"),
        ("level.scn.ron/within", "check its name and its folder"),
        (" ", "it has no name"),
    ];
    for (file, cause) in faults {
        let error = desk.save(file).unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
    desk.spawn((Name::new("Ghost"), ghost));
    assert!(desk.save("cloth").unwrap_err().contains("save again to replace"));
    let error = desk.save("cloth").unwrap_err();
    assert!(error.contains("\"Ghost\": its mesh does not exist"), "{error}");
    desk.place_of(&error);

    let read = |name: &str| fs::read_to_string(folder.path().join(name)).unwrap();
    assert!(read("cloth.scn.ron") == first && read("level.scn.ron") == "someone's level");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 3);
}

#[test]
fn saving_over_an_open_scene_reloads_it() {
    let folder = tempfile::tempdir().unwrap();
    let mut desk = Desk::new(ClothBackend::Cpu, folder.path());
    let cloth = desk.spawn(cape());
    desk.run(1);
    desk.save("cloth").unwrap();
    let mut game = reopened(folder.path(), "cloth.scn.ron");
    game.idle(5);

    desk.insert(cloth, Fabric::SILK);
    desk.save("cloth").unwrap();
    let is_silk = |world: &mut World| world.query::<&Fabric>().iter(world).eq([&Fabric::SILK]);
    game.wait_until("the scene to reload", is_silk).unwrap();
}

#[test]
fn parts_made_in_code_chains_and_wearers_are_saved() {
    let folder = tempfile::tempdir().unwrap();
    let mut desk = Desk::new(ClothBackend::Cpu, folder.path());
    let [top, bottom] = [0.0, -1.0].map(|y| {
        let mesh = Grid::new(Vec2::ONE, UVec2::splat(3)).mesh().translated_by(Vec3::Y * y);
        desk.world_mut().add_asset(mesh)
    });
    let hero =
        desk.spawn((ClothWearer, Name::new("hero"), Transform::default(), Visibility::default()));
    let paint = ClothPaint::default().with_max_distance([f32::INFINITY; 9]).with_mass([4.0; 9]);
    let part = desk.spawn((paint.clone(), Name::new("hem"), Transform::default(), ChildOf(hero)));
    let parts = ClothParts(vec![ClothPart { entity: part, mesh: bottom }]);
    let as_simulated = ClothDetail::default().with_smoothing(1);
    desk.spawn((Cloth::from_mesh(top), parts, as_simulated, Pins::above(0.5), ChildOf(hero)));
    let bone = |name: &'static str, parent| {
        (Name::new(name), Transform::from_xyz(0.0, 0.0, 0.3), ChildOf(parent))
    };
    let root = desk.spawn(bone("root", hero));
    desk.spawn(bone("tip", root));
    desk.insert(hero, ClothChains::from_root(root));
    desk.run(0);
    desk.save("hero").unwrap();

    let mut loaded = reopened(folder.path(), "hero.scn.ron");
    let [hero, part, root, tip] = ["hero", "hem", "root", "tip"].map(|it| loaded.named(it)[0]);
    let cloth = loaded.cloths()[0];
    assert!(loaded.positions(cloth).len() == 15 && loaded.drawn_mesh(part).count_vertices() == 9);
    assert!(
        *loaded.get::<ClothPaint>(part) == paint
            && loaded.world().get::<ClothWearer>(hero).is_some()
    );
    assert!(
        loaded.get::<ClothChains>(hero).roots == [root]
            && loaded.get::<ChildOf>(tip).parent() == root
    );
    assert_eq!(loaded.errors(), []);
}
