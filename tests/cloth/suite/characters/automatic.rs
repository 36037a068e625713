//! `Pins::auto` and `Pins::top`, and the body that comes with them.

use std::f32::consts::FRAC_PI_2;

use bevy::prelude::*;
use bevy_drape::prelude::*;
use drape_support::{grid::Grid, scenes::level};

use super::{BACKEND, bodies::Balls, wardrobe::*};
use crate::rig::*;

#[test]
fn a_prop_hangs_by_its_top_whatever_its_axes_and_only_if_asked() {
    let mut rig = Rig::new(BACKEND);
    // It is 1 m square, in centimetres with Z up, and its top edge sags by 10 cm.
    let sagging = surface(5, 5, |uv| {
        Vec3::new(100.0 * uv.x, 0.0, -100.0 * uv.y - 40.0 * uv.x * (1.0 - uv.x))
    });
    let source = rig.mesh(sagging.mesh());
    let place = |x: f32| {
        Transform::from_xyz(x, 0.0, 0.0)
            .with_rotation(Quat::from_rotation_x(-FRAC_PI_2))
            .with_scale(Vec3::splat(0.01))
    };
    let auto = rig.cloth((source.clone(), Pins::auto(), place(0.0)));
    let coarse = rig.cloth((source.clone(), Pins::auto(), ClothDetail::default(), place(3.0)));
    let deep = rig.cloth((source.clone(), Pins::top(0.3), ClothDetail::default(), place(6.0)));
    let painted = PinMask((0..25).map(|it| f32::from(it == 24)).collect());
    let painted = rig.cloth((source.clone(), Pins::auto(), painted, place(9.0)));
    let loose = rig.cloth((source, place(12.0)));
    let flat = rig.cloth((sheet(1.0, 20), Pins::auto(), level(5.0)));
    let valance = Cloth::sheet(Vec2::new(10.0, 0.5), UVec2::new(60, 5));
    let valance = rig.cloth((valance, Pins::auto(), Transform::from_xyz(0.0, 9.0, 0.0)));
    rig.run(0);
    let all = [auto, coarse, deep, painted, loose, flat, valance];
    assert_eq!(all.map(|it| rig.get::<ClothInfo>(it).subdivisions()), [2, 0, 0, 2, 0, 0, 0]);
    assert_eq!(all.map(|it| pinned_positions(&rig, it).len()), [17, 5, 7, 1, 0, 0, 60]);

    let before = pinned_positions(&rig, auto);
    rig.insert(auto, place(0.5));
    rig.run(2);
    let moved: Vec<Vec3> = before.iter().map(|&it| it + 0.5 * Vec3::X).collect();
    assert!(furthest_apart(&moved, &pinned_positions(&rig, auto)) < 1e-3, "it follows its entity");

    // Upside down, a restart finds the same pins.
    let holder = rig.spawn(Transform::default());
    rig.insert(coarse, ChildOf(holder));
    rig.insert(holder, Transform::from_rotation(Quat::from_rotation_z(3.0)));
    rig.insert(coarse, ClothDetail::default());
    rig.run(1);
    assert!(rig.get::<ClothInfo>(coarse).is_pinned(0));
    assert_eq!(rig.errors(), []);
}

#[test]
fn a_skirt_gets_a_body_and_stays_below_its_waist_unless_told_otherwise() {
    let mut rig = Rig::new(BACKEND);
    let [dressed, free] =
        [0.0, 5.0].map(|x| Skeleton::new(&mut rig, Transform::from_xyz(x, 0.0, 0.0)));
    let skirts = [&dressed, &free].map(|it| {
        it.add_body(&mut rig, chest_and_shins());
        it.add_garment(&mut rig, skirt([17, 5]), Pins::auto())
    });
    rig.insert(skirts[1], ClothGuide::default());
    for &joint in &free.skin.joints[..2] {
        rig.spawn((ClothCollider::sphere(0.05), ChildOf(joint)));
    }
    rig.run(1);
    assert_eq!(skirts.map(|it| rig.get::<ClothInfo>(it).is_skirt()), [true, false]);
    assert!(
        [&dressed, &free]
            .iter()
            .all(|it| rig.world().get::<ClothWearer>(it.skin.joints[0]).is_some())
    );

    let body = Balls::of_all(&mut rig);
    let depth = |point: Vec3| greatest(body.iter().map(|it| it.depth(point)));
    // The chest's sides and front are covered and not overhung, and so are the thighs that nobody modelled.
    for skin in
        [Vec3::new(0.187, 1.3, 0.0), Vec3::new(0.0, 1.3, 0.11), Vec3::new(-0.13, 1.25, -0.078)]
    {
        assert!(depth(skin).abs() < 0.02, "{} at {skin}", depth(skin));
    }
    let of_thigh = [0.0, 0.1].map(|z| depth(Vec3::new(0.08, 0.7, z)));
    assert!(of_thigh[0] > 0.04 && of_thigh[1] < 0.0, "{of_thigh:?}");
    assert!(depth(Vec3::new(5.0, 1.3, 0.0)) < -1.0, "its own colliders are enough");

    rig.settings().gravity = Vec3::new(2.0, 9.8, 0.0);
    rig.run(50);
    let [held, flipped] = skirts.map(|it| greatest(rig.positions(it).iter().map(|it| it.y)));
    assert!(held < 1.06 && flipped > 1.15, "{held}, {flipped}");
    let hem = rig.positions(skirts[0]).iter().map(|it| it.y).fold(f32::MAX, f32::min);
    assert!(hem > 0.6, "it still lifts, to {hem}");
    assert_eq!(rig.errors(), []);
}

#[test]
fn a_cape_on_a_bone_finds_its_wearer_and_a_rigid_head_counts() {
    let mut rig = Rig::new(BACKEND);
    let figure = Skeleton::new(&mut rig, default());
    figure.add_body(&mut rig, chest_and_shins());
    let [head, sword] = [Cuboid::from_length(0.25), Cuboid::new(0.05, 1.5, 0.05)]
        .map(|it| Mesh3d(rig.world_mut().add_asset(it)));
    rig.spawn((head, Transform::from_xyz(0.0, 1.0, 0.0), ChildOf(figure.skin.joints[0])));
    rig.spawn((sword, Transform::from_xyz(2.0, 0.0, 0.0), ChildOf(figure.skin.joints[2])));
    let cape = rig.mesh(Grid::new(Vec2::new(0.3, 0.5), UVec2::new(4, 6)).mesh());
    let cape = rig.cloth((
        cape,
        Pins::auto(),
        Transform::from_xyz(0.0, 0.2, -0.14),
        ChildOf(figure.skin.joints[1]),
    ));
    rig.settings().gravity.z = 6.0;
    rig.run(40);
    let against_chest = rig
        .positions(cape)
        .into_iter()
        .filter(|it| it.x.abs() < 0.05 && (1.15..1.4).contains(&it.y));
    assert!((-0.14..-0.1).contains(&greatest(against_chest.map(|it| it.z))));
    let body = Balls::of_all(&mut rig);
    let depth = |point: Vec3| greatest(body.iter().map(|it| it.depth(point)));
    assert!(depth(Vec3::Y * 2.0) > 0.1 && depth(Vec3::new(1.92, 0.9, 0.0)) < -1.0);
}

#[test]
fn faults_leave_the_character_whole_and_the_rest_of_it_dressed() {
    let mut rig = Rig::new(BACKEND);
    let figure = Skeleton::new(&mut rig, default());
    figure.add_body(&mut rig, chest_and_shins());
    let mut broken = Grid::new(Vec2::ONE, UVec2::splat(2));
    broken.positions[0].x = f32::NAN;
    figure.add_body(&mut rig, on_joint(broken.mesh(), 0));
    let level = on_joint(surface(5, 5, |uv| Vec3::new(uv.x, 1.4, -uv.y)).mesh(), 1);
    let cape = figure.add_body(&mut rig, level);
    let source = rig.get::<Mesh3d>(cape).clone();
    rig.insert(cape, (Cloth::from_mesh(source.0.clone()), Pins::auto()));
    rig.run(2);
    let problems: Vec<String> = rig.errors().iter().map(|it| it.problem.to_string()).collect();
    assert!(
        problems.len() == 2
            && ["NaN", "no top"].iter().all(|word| problems.iter().any(|it| it.contains(word))),
        "{problems:?}"
    );
    assert!(*rig.get::<Mesh3d>(cape) == source && Balls::of_all(&mut rig).len() >= 3);
}

#[test]
fn a_first_clip_that_begins_with_a_jump_does_not_drag_the_skirt_along() {
    let mut rig = Rig::new(BACKEND);
    let figure = Skeleton::new(&mut rig, default());
    figure.add_body(&mut rig, chest_and_shins());
    let skirt = figure.add_garment(&mut rig, skirt([25, 9]), Pins::auto());
    rig.insert(skirt, ClothDetail::default());
    let speeds = [0.7, -0.7].map(|angle| {
        rig.run(3);
        let place = Transform::from_translation(JOINTS[2] - JOINTS[0]);
        rig.insert(figure.skin.joints[2], place.with_rotation(Quat::from_rotation_x(angle)));
        rig.run(1);
        rig.top_speed(skirt)
    });
    assert!(speeds[0] < 2.0 && speeds[1] > 5.0, "only the first is no kick: {speeds:?}");
}
