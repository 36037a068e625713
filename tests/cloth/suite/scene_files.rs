//! Cloth from `.scn.ron` files and `bsn!`, and through saving and loading.

use std::path::Path;

use bevy::{prelude::*, world_serialization::DynamicWorldBuilder};
use bevy_drape::prelude::*;
use drape_support::{
    grid::Grid,
    headless::HeadlessOptions,
    scenes::{self, level},
};

use super::BACKEND;
use crate::{files::write_gltf_cape, rig::*};

const MESH_PATH: &str = "cape.gltf#Mesh0/Primitive0";

pub fn rig_in(folder: &Path) -> Rig {
    let assets = AssetPlugin { file_path: folder.to_str().unwrap().into(), ..default() };
    Rig::with(HeadlessOptions { assets, ..options_for(BACKEND) }, |_| ())
}

pub fn wait_for_cloths(rig: &mut Rig, count: usize) {
    let running = |world: &mut World| {
        world.query::<&ClothStatus>().iter(world).filter(|it| **it == ClothStatus::Running).count()
    };
    rig.wait_until("the cloths", |world| running(world) == count).unwrap();
}

fn save(world: &World, entities: &[Entity], path: &Path) {
    let registry = world.resource::<AppTypeRegistry>().read();
    // Bevy cannot serialise the second, which it adds to everything that is drawn.
    let builder = DynamicWorldBuilder::from_world(world, &registry)
        .deny_component::<Mesh3d>()
        .deny_component::<bevy::camera::visibility::VisibilityClass>();
    std::fs::write(
        path,
        builder.extract_entities(entities.iter().copied()).build().serialize(&registry).unwrap(),
    )
    .unwrap();
}

#[test]
fn the_scene_file_spawns_cloths_with_their_pins_fabric_and_colliders() {
    let mut rig = Rig::new(BACKEND);
    scenes::scene_file(rig.world_mut());
    wait_for_cloths(&mut rig, 3);
    let [sheet, scarf, rope, rail] =
        ["Sheet", "Scarf", "Rope", "Rail"].map(|name| rig.named(name)[0]);
    assert_eq!(
        (rig.get::<Fabric>(scarf).density, rig.get::<Fabric>(scarf).drag),
        (0.08, Fabric::COTTON.drag)
    );
    assert_eq!(rig.get::<Pins>(sheet).anchor, Some(rail));
    [sheet, rope].into_iter().for_each(|cloth| rig.insert(cloth, ClothReadback::default()));
    rig.settings().wind = Vec3::Z * 3.0;
    rig.run(40);
    assert!(rig.positions(sheet)[0].distance(Vec3::new(-0.87, 1.28, 0.0)) < 1e-4);
    assert!(rig.positions(sheet).iter().all(|it| it.distance(Vec3::new(-0.5, 0.25, 0.33)) > 0.25));
    assert!(center(&rig.positions(rope)).y < 1.2);
    assert_eq!(rig.errors(), []);
}

#[test]
fn bsn_spawns_a_mesh_a_sheet_and_a_rope() {
    let folder = tempfile::tempdir().unwrap();
    write_gltf_cape(folder.path());
    let mut rig = rig_in(folder.path());
    let rope = vec![Vec3::new(3.0, 0.0, 0.0), Vec3::new(3.5, 0.0, 0.0)];
    let scene = bsn! {
        #Bone
        Transform
        Visibility
        Children [
            (
                #Cape
                Cloth::from_mesh("cape.gltf#Mesh0/Primitive0")
                Pins::above(0.5)
                Pins { anchor: #Bone }
                Fabric { density: 0.3 }
                ClothReadback
            ),
            (
                #Sheet
                Cloth::sheet(Vec2::ONE, UVec2::splat(4))
                SelfCollision::Off
                ClothReadback
            ),
            (
                #Rope
                ClothParticles { positions: rope, masses: vec![0.1; 2] }
                ClothConstraints { links: vec![Link::new(0, 1)] }
                ClothReadback
            ),
            (
                ClothCollider { shape: ClothColliderShape::Cuboid { size: Vec3::new(20.0, 2.0, 20.0) } }
                Transform::from_xyz(0.0, -2.0, 0.0)
            ),
        ]
    };
    let bone = rig.world_mut().spawn_scene(scene).unwrap().id();
    wait_for_cloths(&mut rig, 3);
    let [cape, sheet, rope] = ["Cape", "Sheet", "Rope"].map(|name| rig.named(name)[0]);
    rig.run(60);
    assert_eq!((rig.get::<Pins>(cape).anchor, rig.get::<Fabric>(cape).density), (Some(bone), 0.3));
    assert!(rig.positions(cape).len() == 24 && center(&rig.positions(cape)).length() < 0.01);
    for cloth in [sheet, rope] {
        assert!((greatest(rig.positions(cloth).iter().map(|it| -it.y)) - 1.0).abs() < 0.01);
    }
    assert_eq!(rig.errors(), []);
}

#[test]
fn a_saved_scene_loads_back_and_moves_the_same() {
    let folder = tempfile::tempdir().unwrap();
    write_gltf_cape(folder.path());
    let mut rig = rig_in(folder.path());
    let [left, right] = ["left", "right"]
        .map(|name| rig.spawn((Name::new(name), Transform::from_xyz(0.0, 1.0, 0.0))));
    let mesh = Cloth::from_mesh(rig.world().load_asset(MESH_PATH));
    let two_hands =
        Pins::vertices([0]).attached_to(left).and(Pins::vertices([5]).attached_to(right));
    let rope = (
        ClothParticles::new((0..5).map(|it| Vec3::new(3.0, 0.0, 0.1 * it as f32)))
            .with_mass_each(0.1),
        ClothConstraints::from_links((0..4).map(|it| Link::new(it, it + 1).with_stiffness(300.0))),
    );
    let cloths = [
        rig.cloth((
            Name::new("mesh"),
            mesh,
            Pins::above(0.5).attached_to(left),
            Fabric::default().with_bending(0.01),
            level(0.0),
        )),
        rig.cloth((Name::new("sheet"), sheet(0.5, 6), two_hands, SelfCollision::Off, level(1.0))),
        rig.cloth((Name::new("rope"), rope, Pins::vertices([0]))),
    ];
    let collider = rig.spawn((
        ClothCollider::capsule(0.2, 0.3).with_friction(0.1),
        ClothLayers::new(2, 1),
        WindZone::cuboid(Vec3::splat(4.0), Vec3::X).with_shelter(0.5),
        Transform::from_xyz(0.0, -0.5, 0.0),
    ));
    wait_for_cloths(&mut rig, 3);
    rig.run(0);
    save(
        rig.world(),
        &[&cloths[..], &[left, right, collider]].concat(),
        &folder.path().join("saved.scn.ron"),
    );

    let mut loaded = rig_in(folder.path());
    let file = loaded.world().load_asset("saved.scn.ron");
    loaded.spawn(DynamicWorldRoot(file));
    wait_for_cloths(&mut loaded, 3);
    for rig in [&mut rig, &mut loaded] {
        let right = rig.named("right")[0];
        rig.insert(right, Transform::from_xyz(-0.05, 1.0, 0.0));
        rig.run(40);
        assert_eq!(rig.errors(), []);
    }
    for (cloth, name) in cloths.into_iter().zip(["mesh", "sheet", "rope"]) {
        let twin = loaded.named(name)[0];
        assert!(rig.positions(cloth) == loaded.positions(twin), "{name}");
        assert!(rig.drawn_positions(cloth) == loaded.drawn_positions(twin), "{name}");
    }
}

#[test]
fn a_scene_file_holds_gas_layers_zones_guides_and_a_mesh_collider() {
    let folder = tempfile::tempdir().unwrap();
    write_gltf_cape(folder.path());
    let mut rig = rig_in(folder.path());
    let parts = (
        Pressure::new(20.0).with_ambient(1000.0),
        ClothLayers::new(2, 5),
        WindZone::sphere(2.0, Vec3::Y).with_shelter(0.5),
        ClothCollider::mesh().with_friction(0.2),
    );
    let worn = (
        ClothMotion::default().with_angular(0.5).with_on_teleport(ClothTeleport::ResetShape),
        ClothGuide::default().with_backstop(0.1),
        PinMask(vec![0.0, 0.5]),
        ClothDetail::drawn_as(rig.world().load_asset(MESH_PATH)).with_subdivisions(1),
    );
    let mesh = Mesh3d(rig.world().load_asset(MESH_PATH));
    let prop = rig.spawn((Name::new("prop"), parts, worn.clone(), mesh, level(0.0)));
    let registry = rig.world().resource::<AppTypeRegistry>().clone();
    let scene = DynamicWorldBuilder::from_world(rig.world(), &registry.read())
        .deny_component::<bevy::camera::visibility::VisibilityClass>()
        .extract_entity(prop)
        .build();
    let text = scene.serialize(&registry.read()).unwrap();
    std::fs::write(folder.path().join("saved.scn.ron"), text).unwrap();

    let mut loaded = rig_in(folder.path());
    let file = loaded.world().load_asset("saved.scn.ron");
    loaded.spawn(DynamicWorldRoot(file));
    loaded
        .wait_until("the scene", |world| world.query::<&Pressure>().iter(world).len() == 1)
        .unwrap();
    let twin = loaded.named("prop")[0];
    assert_eq!((*loaded.get(twin), *loaded.get(twin), *loaded.get(twin), *loaded.get(twin)), parts);
    assert_eq!((loaded.get(twin), loaded.get(twin), loaded.get(twin)), (&worn.0, &worn.1, &worn.2));
    let drawn = loaded.get::<Mesh3d>(twin).0.clone();
    assert_eq!(*loaded.get::<ClothDetail>(twin), ClothDetail::drawn_as(drawn).with_subdivisions(1));
    let cloth = loaded.cloth((sheet(0.3, 5), UNDAMPED, level(0.05)));
    wait_for_cloths(&mut loaded, 1);
    loaded.run(30);
    assert!(center(&loaded.positions(cloth)).y > 0.0 && loaded.errors().is_empty());
}

#[test]
fn capes_from_one_scene_follow_their_own_bones_though_the_mesh_is_late() {
    let late: Handle<Mesh> = bevy::asset::uuid_handle!("5d0c7f0e-3a57-4a0e-9d5c-2f6a1b7c8e90");
    let folder = tempfile::tempdir().unwrap();
    let mut rig = rig_in(folder.path());
    let bone = rig.spawn((Name::new("bone"), Transform::from_xyz(0.0, 0.4, 0.1)));
    let cape = rig.cloth((
        Name::new("cape"),
        Cloth::from_mesh(late.clone()),
        Pins::above(0.5).attached_to(bone),
    ));
    save(rig.world(), &[bone, cape], &folder.path().join("cape.scn.ron"));
    [bone, cape].into_iter().for_each(|entity| _ = rig.world_mut().despawn(entity));

    let file: Handle<DynamicWorld> = rig.world().load_asset("cape.scn.ron");
    let spawn = |rig: &mut Rig, x: f32| {
        let count = rig.named("cape").len();
        let root = rig.spawn((DynamicWorldRoot(file.clone()), Transform::from_xyz(x, 0.0, 0.0)));
        rig.wait_until("the scene", |world| {
            world.query::<&ClothStatus>().iter(world).count() > count
        })
        .unwrap();
        root
    };
    let walk = |rig: &mut Rig, frames: u32| {
        for _ in 0..frames {
            for (speed, bone) in [0.02, -0.03].into_iter().zip(rig.named("bone")) {
                rig.world_mut().get_mut::<Transform>(bone).unwrap().translation.z += speed;
            }
            rig.frame_of(1);
        }
        rig.run(0);
    };
    let check = |rig: &mut Rig| {
        assert_eq!(rig.named("cape").len(), 2);
        for cape in rig.named("cape") {
            let siblings = rig.get::<Children>(rig.get::<ChildOf>(cape).parent());
            let bone = siblings.iter().find(|&it| it != cape).unwrap();
            let expected =
                rig.get::<GlobalTransform>(bone).transform_point(Vec3::new(-0.3, 0.1, -0.1));
            assert!(rig.positions(cape)[0].distance(expected) < 1e-4);
        }
    };

    let [first, _] = [0.0, 5.0].map(|x| spawn(&mut rig, x));
    walk(&mut rig, 10);
    assert!(
        rig.named("cape").iter().all(|&it| *rig.get::<ClothStatus>(it) == ClothStatus::Loading)
    );
    let source = Grid::new(Vec2::new(0.6, 1.0), UVec2::new(13, 21)).mesh();
    rig.world_mut().resource_mut::<Assets<Mesh>>().insert(&late, source.clone()).unwrap();
    walk(&mut rig, 10);
    check(&mut rig);

    rig.world_mut().despawn(first);
    spawn(&mut rig, 10.0);
    walk(&mut rig, 10);
    check(&mut rig);
    assert!(rig.world().resource::<Assets<Mesh>>().get(&late) == Some(&source));
    assert_eq!(rig.errors(), []);
}

#[test]
fn a_cloths_own_substeps_gravity_and_time_are_saved_with_it() {
    let folder = tempfile::tempdir().unwrap();
    let mut rig = rig_in(folder.path());
    let own = (ClothSubsteps(7), ClothGravityScale(-0.5), ClothTimeScale(2.0));
    let saved = rig.cloth((sheet(0.4, 4), UNDAMPED, own));
    save(rig.world(), &[saved], &folder.path().join("own.scn.ron"));
    rig.world_mut().despawn(saved);
    let file = rig.world().resource::<AssetServer>().load("own.scn.ron");
    rig.spawn(DynamicWorldRoot(file));
    wait_for_cloths(&mut rig, 1);
    rig.run(6);
    let cloth = rig.cloths()[0];
    assert_eq!(rig.get::<ClothReadback>(cloth).substeps(), 7);
    assert!((rig.velocity(cloth).y - 2.0 * 0.981).abs() < 0.01);
}
