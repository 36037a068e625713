//! What touches what.

use bevy::prelude::*;
use bevy_drape::prelude::*;
use drape_support::scenes::level;

use super::BACKEND;
use crate::rig::*;

#[test]
fn cloth_lands_only_on_what_accepts_it_and_is_accepted() {
    let mut rig = Rig::new(BACKEND);
    let shelf = |height: f32, layers: ClothLayers| (layers, Transform::from_xyz(0.0, height, 0.0));
    rig.spawn((ClothCollider::plane(), shelf(0.0, default())));
    rig.spawn((
        ClothCollider::cuboid(Vec3::new(9.0, 0.0, 9.0)),
        shelf(0.2, ClothLayers::new(2, 4)),
    ));
    let mesh = rig.mesh_collider(Plane3d::new(Vec3::Y, Vec2::splat(5.0)));
    rig.spawn((mesh, shelf(0.4, ClothLayers::new(8, !0))));
    rig.cloth((
        Cloth::sheet(Vec2::new(0.6, 0.6), UVec2::splat(13)),
        Pins::above(-1.0),
        ClothLayers::new(16, 4),
        level(0.6),
    ));

    let cases = [(4, 1, 0.0), (1, 3, 0.0), (4, 3, 0.2), (4, 11, 0.4), (1, 27, 0.4), (4, 17, 0.6)];
    let cloths = cases.map(|(memberships, filters, _)| {
        // None accepts the others, which all fall from one place.
        rig.cloth((
            sheet(0.2, 5),
            UNDAMPED,
            ClothLayers::new(memberships << 8 | memberships & 4, filters),
            level(0.7),
        ))
    });
    rig.run(45);
    for (cloth, case) in cloths.into_iter().zip(cases) {
        let height = center(&rig.positions(cloth)).y;
        assert!((0.0..0.06).contains(&(height - case.2)), "{case:?} lies at {height}");
    }
    rig.insert(cloths[5], ClothLayers::new(0, 0));
    rig.run(30);
    assert!(center(&rig.positions(cloths[5])).y < -0.3);
}

#[test]
fn hundreds_of_colliders_act_as_the_near_ones_do_alone() {
    let run = |has_others: bool| {
        let mut rig = Rig::new(BACKEND);
        rig.settings().substeps = Some(10);
        let far = Vec3::new(3000.0, 0.0, -200.0);
        for index in 0..700 {
            let at = Vec3::new((index % 27) as f32 - 13.0, 0.0, (index / 27) as f32 - 13.0) * 0.7;
            if has_others || at.x == 0.0 && at.z.abs() < 1.0 {
                rig.spawn((ClothCollider::sphere(0.25), Transform::from_translation(far + at)));
            }
        }
        let strip = Cloth::sheet(Vec2::new(0.3, 1.8), UVec2::new(11, 61));
        let cloth = rig.cloth((strip, level(0.0).with_translation(far + Vec3::Y * 0.3)));
        rig.run(40);
        assert!(center(&rig.positions(cloth)).y > -0.1, "it has missed the balls");
        rig.positions(cloth)
    };
    assert_eq!(run(true), run(false));
}
