//! A cloth's substeps and its result depend only on what can touch it.

use drape_support::props::flag;

use super::*;

const FAR: Vec3 = Vec3::new(100.0, 0.0, 0.0);

#[test]
fn its_bits_are_the_same_beside_a_grabbed_a_surface_and_a_loose_cloth_100_m_away() {
    for mode in [SelfCollision::Particles, SelfCollision::Surface] {
        let [alone, among] = [false, true].map(|has_company| {
            let mut rig = Rig::new(BACKEND);
            rig.settings().wind = Vec3::X * 2.0;
            rig.spawn((ClothCollider::plane(), Transform::from_xyz(0.0, -0.3, 0.0)));
            // These come first, so that the cloth's place in the solver differs too.
            let others = has_company.then(|| {
                let held = rig.cloth(curtain(FAR));
                let hand = Transform::from_translation(FAR + Vec3::Z * 0.5);
                rig.spawn((ClothGrab::new(held, ClothPoint::vertex(33)), hand));
                let place = |z: f32| level(0.0).with_translation(FAR + Vec3::Z * z);
                let surface = rig.cloth((sheet(0.3, 5), SelfCollision::Surface, place(5.0)));
                [held, surface, rig.cloth((sheet(0.2, 12), place(10.0)))]
            });
            let cloth = rig.cloth((swinging(Vec3::ZERO), mode));
            rig.run(sized(60, 16));
            for other in others.into_iter().flatten() {
                assert!(
                    mode == SelfCollision::Surface || substeps(&rig, other) > substeps(&rig, cloth)
                );
            }
            assert_eq!(rig.errors(), []);
            (rig.positions(cloth), substeps(&rig, cloth))
        });
        assert!(alone == among, "{mode:?}: {} m", furthest_apart(&alone.0, &among.0));
    }
}

#[test]
fn one_cloth_overrides_the_settings_and_those_that_can_touch_it_follow() {
    let mut rig = Rig::new(BACKEND);
    rig.settings().substeps = Some(6);
    let places = [0.0, 0.02, 5.0, 10.0].map(|z| Vec3::Z * z);
    let cloths = places.map(|it| rig.cloth(curtain(it)));
    let apart = rig.cloth((curtain(Vec3::Z * -0.02), ClothLayers::new(2, 2)));
    rig.insert(cloths[0], (ClothSubsteps(25), ClothLayers::new(1, 1)));
    rig.insert(cloths[1], ClothLayers::new(1, 1));
    rig.insert(cloths[3], ClothSubsteps(3));
    rig.run(2);
    assert_eq!(cloths.map(|it| substeps(&rig, it)), [25, 25, 6, 3]);
    assert_eq!((substeps(&rig, apart), rig.stats().substeps), (6, 25));

    rig.insert(cloths[0], ClothSubsteps(0));
    rig.run(2);
    assert_eq!(cloths.map(|it| substeps(&rig, it)), [6, 6, 6, 3]);
    let [error] = rig.errors() else { panic!("{:?}", rig.errors()) };
    assert!(error.problem.to_string().contains("ClothSubsteps"), "{error:?}");
}

#[test]
fn an_override_gives_the_bits_of_the_same_setting() {
    let [set, overridden] = [7, 30].map(|setting| {
        let mut rig = Rig::new(BACKEND);
        *rig.settings() = ClothSettings::default().with_wind(Vec3::X * 5.0).with_substeps(setting);
        rig.cloth(swinging(FAR));
        let flag = rig.cloth(flag(Vec2::new(0.4, 0.3), 0.05));
        (setting != 7).then(|| rig.insert(flag, ClothSubsteps(7)));
        rig.run(20);
        rig.positions(flag)
    });
    assert!(set == overridden);
}

#[test]
fn a_cloth_that_falls_from_afar_joins_the_island_before_it_lands() {
    let mut rig = Rig::new(BACKEND);
    let tray = rig.cloth((sheet(0.6, 13), border(13), ClothSubsteps(12), level(0.0)));
    let napkin =
        rig.cloth((sheet(0.2, 5), UNDAMPED.with_damping(1.0), ClothSubsteps(30), level(1.5)));
    rig.run(10);
    assert_eq!([tray, napkin].map(|it| substeps(&rig, it)), [12, 30]);
    rig.run(110);
    assert_eq!([tray, napkin].map(|it| substeps(&rig, it)), [30, 30]);
    assert_lies_on(&rig, napkin, tray);
}
