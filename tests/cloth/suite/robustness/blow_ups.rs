use drape_support::{games::GamesPlugin, scenes::level};

use super::*;

#[test]
fn a_cloth_that_blows_up_is_reset_and_reported_and_harms_none_that_it_touches() {
    let mut rig = Rig::new(BACKEND);
    rig.settings().substeps = Some(6);
    for (mode, impulse) in [
        (SelfCollision::Particles, 1e38),
        (SelfCollision::Particles, 1e7),
        (SelfCollision::Surface, 1e38),
    ] {
        let tray = rig.cloth((sheet(0.6, 7), border(7), mode, level(0.0)));
        let gap = if mode == SelfCollision::Surface { 0.02 } else { 0.1 };
        let culprit =
            rig.cloth((sheet(0.3, 4), Fabric::default().with_drag(0.0), mode, level(gap)));
        let sewn = rig.cloth((
            sheet(0.3, 4),
            Pins::above(0.15),
            Transform::from_xyz(0.3, gap + 0.15, -0.05),
        ));
        rig.spawn(ClothSeam::new(culprit, sewn, [[7, 12]]));
        rig.run(0);
        let start = rig.positions(culprit);
        rig.run(30);
        let landed = rig.positions(culprit);
        let (before, errors) = ([tray, sewn].map(|it| rig.positions(it)), rig.errors().len());

        rig.world_mut()
            .get_mut::<ClothForces>(culprit)
            .unwrap()
            .apply_impulse(Vec3::NEG_Y * impulse / 60.0);
        rig.frame_of(1);
        assert!(is_finite(&rig, culprit));
        rig.run(0);
        rig.run(0);
        assert!(
            furthest_apart(&rig.positions(culprit), &start) < 1e-6 && rig.top_speed(culprit) == 0.0
        );
        assert!(furthest_apart(&rig.drawn_positions(culprit), &start) < 1e-5);
        assert!(
            rig.errors()[errors..].iter().all(|it| it.entity == Some(culprit)),
            "{:?}",
            rig.errors()
        );
        assert_eq!(
            rig.errors()[errors..].iter().filter(|it| it.problem == ClothProblem::BlownUp).count(),
            1
        );
        for (cloth, before) in [tray, sewn].into_iter().zip(&before) {
            assert!(furthest_apart(&rig.positions(cloth), before) < 0.02, "{mode:?}");
            let [low, high] = rig.bounds(cloth);
            assert!(low.distance(high) < 2.0);
        }

        rig.run(30);
        let gap = furthest_apart(&rig.positions(culprit), &landed);
        assert!(gap < 0.05, "{mode:?}: {gap} m from where it landed before");
        [tray, culprit, sewn].into_iter().for_each(|it| _ = rig.world_mut().despawn(it));
    }
}

#[test]
fn a_wind_beyond_all_reason_leaves_nothing_behind_and_a_later_blow_up_is_news() {
    let mut rig = Rig::new(BACKEND);
    let cloth = rig.cloth((sheet(0.3, 3), Pins::above(0.15), SelfCollision::Off));
    *rig.settings() = ClothSettings::default().with_turbulence(0.2).with_substeps(2);
    for count in [1, 2] {
        rig.settings().wind = Vec3::splat(1e38);
        (0..8).for_each(|_| rig.frame_of(1));
        rig.settings().wind = Vec3::Z * 3.0;
        rig.run(340);
        assert!(center(&rig.positions(cloth)).z > 0.02 && rig.strain(cloth).worst < 0.1);
        assert_eq!(
            rig.errors().iter().map(|it| &it.problem).collect::<Vec<_>>(),
            vec![&ClothProblem::BlownUp; count]
        );
    }
}

#[test]
fn a_body_is_not_flung_by_a_cloth_that_blows_up_on_it() {
    use avian3d::prelude::*;
    let mut rig = Rig::with(options_for(BACKEND), |app| _ = app.add_plugins(GamesPlugin));
    let ball = rig.spawn((RigidBody::Dynamic, Collider::sphere(0.3), Mass(1.0), GravityScale(0.0)));
    let cloth = rig.cloth((
        sheet(0.3, 4),
        Fabric::default().with_drag(0.0),
        SelfCollision::Off,
        level(0.31),
    ));
    rig.run(4);
    rig.world_mut().get_mut::<ClothForces>(cloth).unwrap().apply_impulse(Vec3::NEG_Y * 1e20);
    (0..12).for_each(|_| rig.frame_of(1));
    let speed = rig.get::<LinearVelocity>(ball).length();
    assert!(speed < 0.1 && is_finite(&rig, cloth), "{speed} m/s");
}
