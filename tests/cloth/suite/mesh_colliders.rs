//! Triangle meshes as colliders.

use bevy::prelude::*;
use bevy_drape::prelude::*;
use drape_support::{grid::Grid, scenes::level};

use super::{BACKEND, scene_files::rig_in};
use crate::{files::write_gltf_cape, geometry::*, rig::*};

#[test]
fn a_sheet_rests_on_a_scaled_and_mirrored_ball_as_on_the_sphere() {
    let mut rig = Rig::new(BACKEND);
    let ball = Sphere::new(1.0).mesh().ico(7).unwrap();
    let place = Transform::from_scale(Vec3::new(-0.25, 0.25, 0.25));
    let parts = rig.mesh_collider(ball.clone());
    rig.spawn((parts, place));
    rig.spawn((ClothCollider::sphere(0.25), Transform::from_xyz(3.0, 0.0, 0.0)));
    let cloths = [0.0, 3.0].map(|x| {
        rig.cloth((
            sheet(0.7, super::sized(15, 9)),
            level(0.0).with_translation(Vec3::new(x, 0.3, 0.0)),
        ))
    });
    rig.settle(&cloths);
    let [on_mesh, on_sphere] = cloths.map(|it| center(&rig.positions(it)));
    assert!(on_mesh.distance(on_sphere - 3.0 * Vec3::X) < 0.015, "{on_mesh} and {on_sphere}");
    assert!(on_mesh.y < 0.2);
    assert_eq!(crossings(&triangles_of(&ball, place), &rig.triangles(cloths[0])), 0);
}

#[test]
fn an_open_mesh_stops_a_fast_sheet_from_either_side_and_in_a_groove() {
    let mut rig = Rig::new(BACKEND);
    let mut groove = Grid::new(Vec2::splat(4.0), UVec2::splat(9));
    groove
        .positions
        .iter_mut()
        .for_each(|it| *it = Vec3::new(it.x, it.x.abs().max(it.y.abs()), -it.y));
    let groove = groove.with_diagonals(|cell| (cell.x < 4) == (cell.y < 4));
    for mesh in [groove.mesh(), groove.mesh().with_inverted_winding().unwrap()] {
        *rig.settings() = ClothSettings::default().with_gravity(Vec3::Y * -2000.0).with_substeps(2);
        let parts = rig.mesh_collider(mesh);
        let collider = rig.spawn(parts);
        let cloth = rig.cloth((sheet(1.0, 5), UNDAMPED, SelfCollision::Off, level(3.0)));
        rig.run(20);
        assert!(
            rig.positions(cloth)
                .iter()
                .all(|it| (0.0..0.1).contains(&(it.y - it.xz().abs().max_element()))),
            "{:?}",
            rig.positions(cloth)
        );
        [collider, cloth].into_iter().for_each(|it| _ = rig.world_mut().despawn(it));
    }
}

#[test]
fn a_sheet_just_inside_a_solid_comes_out() {
    let mut rig = Rig::new(BACKEND);
    let parts = rig.mesh_collider(Cuboid::from_length(2.0));
    rig.spawn((parts, Transform::from_xyz(0.0, -1.0, 0.0)));
    let cloth = rig.cloth((sheet(0.3, 5), level(-0.001)));
    rig.run(20);
    assert!(rig.positions(cloth).iter().all(|it| (it.y - 0.002).abs() < 1e-4));
}

#[test]
fn a_collider_follows_its_mesh_as_that_changes_and_others_leave() {
    let mut rig = Rig::new(BACKEND);
    let first = rig.mesh_collider(Sphere::new(0.1));
    let first = rig.spawn((first, Transform::from_xyz(9.0, 0.0, 0.0)));
    let parts = rig.mesh_collider(Plane3d::new(Vec3::Y, Vec2::ONE));
    rig.spawn(parts.clone());
    let cloth = rig.cloth((sheet(0.3, 5), UNDAMPED, level(0.05)));
    rig.run(10);
    rig.world_mut().despawn(first);
    rig.run(20);
    assert!(center(&rig.positions(cloth)).y > 0.0);
    rig.world_mut()
        .resource_mut::<Assets<Mesh>>()
        .get_mut(&parts.1)
        .unwrap()
        .translate_by(Vec3::NEG_Y * 0.2);
    rig.run(30);
    assert!((center(&rig.positions(cloth)).y + 0.198).abs() < 0.001 && rig.errors().is_empty());
}

#[test]
fn a_new_cloth_waits_for_a_colliders_file() {
    let folder = tempfile::tempdir().unwrap();
    write_gltf_cape(folder.path());
    let mut rig = rig_in(folder.path());
    let mesh = Mesh3d(rig.world().load_asset("cape.gltf#Mesh0/Primitive0"));
    rig.spawn((ClothCollider::mesh(), mesh, level(0.0)));
    let cloth = rig.cloth((sheet(0.3, 5), UNDAMPED, level(0.003)));
    while rig.stats().particles == 0 {
        rig.frame_of(3);
    }
    rig.run(30);
    assert!(center(&rig.positions(cloth)).y > 0.0 && rig.errors().is_empty());
}

#[test]
fn cloth_rests_on_sheared_colliders_where_they_are_drawn_and_as_they_turn() {
    let mut rig = Rig::new(BACKEND);
    let size = Vec3::new(1.0, 0.4, 1.0);
    let slab = rig.mesh_collider(Cuboid::from_size(size)).1;
    let tilted = |angle: f32| Transform::from_rotation(Quat::from_rotation_z(angle));
    // Each with its height over its own origin. The plane is the lowest.
    let shapes = [
        (ClothCollider::plane(), 0.0),
        (ClothCollider::cuboid(size), 0.2),
        (ClothCollider::mesh(), 0.2),
    ];
    let pairs = Vec::from_iter((0..).zip(shapes).map(|(index, (shape, top))| {
        let place = Vec3::Y * 3.0 * index as f32;
        let parent =
            rig.spawn(Transform::from_translation(place).with_scale(Vec3::new(3.0, 1.0, 1.0)));
        let collider =
            rig.spawn((shape.with_friction(1.0), slab.clone(), tilted(0.6), ChildOf(parent)));
        let above = level(0.0).with_translation(place + Vec3::Y * 0.3);
        (collider, top, rig.cloth((sheet(0.2, 3), UNDAMPED, SelfCollision::Off, above)))
    }));
    let check = |rig: &Rig| {
        for &(collider, top, cloth) in &pairs {
            let undo = rig.get::<GlobalTransform>(collider).affine().inverse();
            let heights =
                rig.positions(cloth).into_iter().map(|it| undo.transform_point3(it).y - top);
            assert!(heights.clone().all(|it| (0.0..0.004).contains(&it)), "{heights:?}, at {top}");
        }
    };
    rig.run(25);
    check(&rig);
    for frame in 1..=10 {
        pairs.iter().for_each(|it| rig.insert(it.0, tilted(0.6 - 0.01 * frame as f32)));
        rig.frame_of(2);
    }
    rig.run(6);
    check(&rig);
    assert_eq!(rig.errors(), []);
}

#[test]
fn a_mesh_that_grows_lifts_the_cloth_on_it() {
    let mut rig = Rig::new(BACKEND);
    let ball = Sphere::new(1.0).mesh().ico(2).unwrap();
    let parts = rig.mesh_collider(ball.clone());
    let mut place = Transform::from_scale(Vec3::splat(0.2));
    let collider = rig.spawn((parts, place));
    let cloth = rig.cloth((sheet(0.3, 5), SelfCollision::Off, level(0.21)));
    rig.run(10);
    for _ in 0..20 {
        place.scale += 0.015;
        rig.insert(collider, place);
        rig.frame_of(1);
    }
    rig.run(0);
    let positions = rig.positions(cloth);
    assert!(positions.iter().all(|it| it.length() > 0.48), "{positions:?}");
    assert_eq!(crossings(&triangles_of(&ball, place), &rig.triangles(cloth)), 0);
    assert_eq!(rig.errors(), []);
}
