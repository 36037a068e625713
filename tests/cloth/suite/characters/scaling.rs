//! Wearers that are mirrored, or scaled as they run.

use bevy::prelude::*;
use bevy_drape::prelude::*;
use drape_support::measure::{rest_positions, strain_between};

use super::{BACKEND, wardrobe::*};
use crate::rig::*;

/// A figure with a fitted body and a skirt.
fn dressed(rig: &mut Rig, place: Transform, pins: Pins) -> (Entity, Entity) {
    let figure = Skeleton::new(rig, place);
    figure.add_body(rig, chest_and_shins());
    let skirt = figure.add_garment(rig, skirt([21, 7]), pins);
    rig.insert(skirt, ClothDetail::default());
    (figure.root, skirt)
}

/// The greatest strain against the mesh at `scale`.
fn stretch_at(rig: &Rig, cloth: Entity, scale: f32) -> f32 {
    let rest: Vec<Vec3> =
        rest_positions(rig.world().entity(cloth)).unwrap().iter().map(|&it| it * scale).collect();
    strain_between(&rest, &rig.positions(cloth), rig.get::<ClothInfo>(cloth).triangles())
        .unwrap()
        .worst
}

fn scaled(scale: f32) -> Transform {
    Transform::from_xyz(3.0, 0.0, 0.0).with_scale(Vec3::splat(scale))
}

#[test]
fn a_mirrored_wearer_has_the_mirror_image_of_its_cloth() {
    let mut rig = Rig::new(BACKEND);
    rig.settings().gravity.z = 3.0;
    let turned = |x: f32| Transform::from_xyz(x, 0.0, 0.0);
    let [(_, plain), (root, mirrored)] =
        [0.0, 4.0].map(|x| dressed(&mut rig, turned(x), Pins::auto()));
    rig.settings().gravity.x = 4.0;
    rig.run(20);
    let (before, drawn_before) = (rig.positions(mirrored), rig.drawn(mirrored));
    rig.insert(root, turned(4.0).with_scale(Vec3::new(-1.0, 1.0, 1.0)));
    rig.run(0);
    let image = |it: Vec3| it.with_x(8.0 - it.x);
    let expected: Vec<Vec3> = before.iter().map(|&it| image(it)).collect();
    assert!(center(&before).x > 4.01 && furthest_apart(&expected, &rig.positions(mirrored)) < 1e-4);
    for (was, is) in drawn_before.iter().zip(rig.drawn(mirrored)) {
        assert!(was.normal.with_x(-was.normal.x).dot(is.normal) > 0.98);
    }
    rig.settings().gravity = Vec3::NEG_Y * 9.8;
    rig.run(40);
    let twin: Vec<Vec3> =
        rig.positions(plain).iter().map(|&it| image(it + 4.0 * Vec3::X)).collect();
    assert!(
        center(&twin).distance(center(&rig.positions(mirrored))) < 0.01
            && rig.strain(mirrored).worst < 0.03
    );
    assert_eq!(rig.errors(), []);
}

#[test]
fn cloth_shrinks_to_nothing_with_its_wearer_and_grows_back_with_its_tears() {
    let mut rig = Rig::new(BACKEND);
    let (root, skirt) = dressed(&mut rig, scaled(1.0), Pins::auto());
    rig.run(5);
    let [from, to] = [0.5, 0.8].map(|y| [0.0, 1.0].map(|z| Vec3::new(3.02, y, z)));
    rig.world_mut().write_message(ClothCut::stroke(from, to));
    (0..2).for_each(|_| rig.run(2));
    let (count, area) = (rig.positions(skirt).len(), rig.get::<ClothInfo>(skirt).area());
    assert!(count > 140);
    let down = (0..=20).rev().map(|it| (it as f32 / 20.0).powi(2));
    for scale in down.clone().chain([0.0; 3]).chain(down.rev().map(|it| 2.0 * it)) {
        rig.insert(root, scaled(scale));
        rig.frame_of(1);
        let waist = Vec3::new(3.0, 1.05 * scale, 0.0);
        let furthest = greatest(rig.drawn_positions(skirt).iter().map(|it| it.distance(waist)));
        assert!(
            scale == 0.0 || (0.45 * scale..0.7 * scale + 1e-4).contains(&furthest),
            "{furthest} at {scale}"
        );
    }
    rig.run(20);
    assert!(rig.positions(skirt).len() == count && stretch_at(&rig, skirt, 2.0) < 0.03);
    assert!((rig.get::<ClothInfo>(skirt).area() / area - 4.0).abs() < 0.01);

    // New pins find the particles where they were.
    let before = rig.positions(skirt);
    rig.insert(skirt, Pins::auto().and(Pins::vertices([30])));
    (0..2).for_each(|_| rig.run(1));
    assert!(
        rig.get::<ClothInfo>(skirt).is_pinned(29)
            && furthest_apart(&before, &rig.positions(skirt)) < 0.05
    );
    assert_eq!(rig.errors(), []);
}

#[test]
fn a_wearer_that_grows_from_nothing_ends_up_dressed_as_any_other() {
    let mut rig = Rig::new(BACKEND);
    let wearers = [(0.0, Pins::auto()), (1e-5, Pins::top(0.1))];
    let wearers = wearers.map(|(scale, pins)| dressed(&mut rig, scaled(scale), pins));
    for step in 0..=24 {
        rig.frame_of(1);
        wearers
            .iter()
            .for_each(|it| rig.insert(it.0, scaled((step as f32 / 24.0).powi(3).max(1e-5))));
    }
    (0..12).for_each(|_| rig.frame_of(2));
    rig.run(0);
    assert_eq!(wearers.map(|it| pinned_positions(&rig, it.1).len()), [20, 40]);
    for (_, skirt) in wearers {
        assert!(stretch_at(&rig, skirt, 1.0) < 0.03 && (rig.extent(skirt).y - 0.5).abs() < 0.03);
    }
    assert_eq!(rig.errors(), []);
}
