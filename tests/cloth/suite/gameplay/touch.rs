//! Grabs, forces and seams.

use bevy::prelude::*;
use bevy_drape::prelude::*;
use drape_support::scenes::{floor, level};

use super::*;

fn forces(rig: &mut Rig, cloth: Entity) -> Mut<'_, ClothForces> {
    rig.world_mut().get_mut(cloth).unwrap()
}

#[test]
fn a_grab_lifts_a_sheet_drags_it_and_lets_go_when_it_is_lost() {
    let mut rig = plain_rig();
    floor(rig.world_mut());
    let size = sized(41, 11);
    let cloth = rig.cloth((sheet(0.6, size), level(0.01)));
    let middle = size * size / 2;
    let grab = ClothGrab::new(cloth, ClothPoint::vertex(middle).with_radius(0.05));
    let hand = rig.spawn((grab, Transform::from_xyz(0.0, 0.01, 0.0)));
    rig.run(0);
    for frame in 1..=60 {
        let way = Vec3::new(0.4, 0.7, 0.0) * (frame as f32 / 40.0).min(1.0);
        rig.insert(hand, Transform::from_translation(way));
        rig.frame_of(1);
    }
    rig.run(0);
    let positions = rig.positions(cloth);
    println!("held at {}, stretched by {}", positions[middle as usize], rig.strain(cloth).worst);
    assert!(positions[middle as usize].distance(Vec3::new(0.4, 0.7, 0.0)) < 0.03);
    assert!(positions.iter().all(|it| it.y > 0.2) && rig.strain(cloth).worst < 0.1);

    rig.world_mut().despawn(hand);
    rig.run(40);
    assert!(greatest(rig.positions(cloth).iter().map(|it| it.y)) < 0.3);
    let hand = rig.spawn(grab);
    rig.run(1);
    rig.world_mut().despawn(cloth);
    rig.run(1);
    assert!(rig.world().get::<ClothGrab>(hand).is_none());
    assert_eq!(rig.errors(), []);
}

#[test]
fn a_grab_gives_way_to_pins_to_its_line_and_to_its_most_force() {
    let mut rig = plain_rig();
    let fabric = Fabric::default().with_drag(0.0).with_damping(5.0);
    let [pinned, on_a_line] =
        [0.0, 5.0].map(|x| rig.cloth((sheet(0.5, 9), fabric, Transform::from_xyz(x, 0.0, 0.0))));
    let weak = rig.cloth((sheet(0.5, 9), UNDAMPED, Transform::from_xyz(10.0, 0.0, 0.0)));
    rig.insert(pinned, Pins::above(0.25));
    let weight = 9.81 * 0.25 * Fabric::COTTON.density;
    for (grab, place) in [
        (ClothGrab::new(pinned, ClothPoint::vertex(76)), Vec3::new(0.0, 0.25, 4.0)),
        (ClothGrab::new(on_a_line, ClothPoint::vertex(4)).with_line(0.4), Vec3::new(5.0, 0.5, 0.0)),
        (
            ClothGrab::new(weak, ClothPoint::vertex(4)).with_max_force(0.75 * weight),
            Vec3::new(10.0, 0.25, 0.0),
        ),
    ] {
        rig.spawn((grab, Transform::from_translation(place)));
    }
    rig.run(60);
    let (tip, worst) = (rig.positions(pinned)[76], rig.strain(pinned).worst);
    println!("pulled to {tip}, stretched by {worst}");
    assert!((0.49..0.62).contains(&tip.z) && worst < 1.2);
    assert!((rig.positions(on_a_line)[4].distance(Vec3::new(5.0, 0.5, 0.0)) - 0.4).abs() < 1e-3);
    assert!((momentum(&rig, weak).y / (-0.25 * weight) - 1.0).abs() < 0.05);
}

#[test]
fn forces_and_impulses_give_the_momentum_that_newton_says() {
    let mut rig = plain_rig();
    rig.settings().gravity = Vec3::ZERO;
    let cloths = [0.0, 5.0, 10.0, 15.0]
        .map(|x| rig.cloth((sheet(1.0, 9), UNDAMPED, Transform::from_xyz(x, 0.0, 0.0))));
    let (point, push) = (ClothPoint::vertex(30).with_radius(0.3), Vec3::new(0.02, 0.0, 0.1));
    // The impulses come before the cloths are built.
    forces(&mut rig, cloths[0]).apply_impulse(push);
    forces(&mut rig, cloths[1]).apply_impulse_at(point, push);
    rig.run(0);
    rig.insert(cloths[2], Loaded(vec![(None, 2.0 * push)]));
    rig.insert(cloths[3], Loaded(vec![(Some(point), 2.0 * push)]));
    rig.world_mut().resource_mut::<ClothClock>().paused = true;
    rig.run(5);
    rig.world_mut().resource_mut::<ClothClock>().paused = false;
    rig.run(30);
    for cloth in cloths {
        assert!(
            momentum(&rig, cloth).distance(push) < 0.01 * push.length(),
            "{}",
            momentum(&rig, cloth)
        );
    }
    let speed = push.length() / Fabric::COTTON.density;
    assert!(rig.top_speed(cloths[0]) < 1.01 * speed && rig.top_speed(cloths[1]) > 1.3 * speed);
}

#[test]
fn a_seam_draws_two_cloths_together_and_carries_one_until_the_other_is_lost() {
    for mode in MODES {
        let mut rig = rig_for_any_mode();
        let fabric = Fabric::default().with_damping(5.0);
        // Their origins differ.
        let upper = rig.cloth((sheet(0.8, 9), Pins::above(0.4), fabric, mode));
        let lower = rig.cloth((sheet(0.8, 9), fabric, mode, Transform::from_xyz(0.0, -0.9, 0.05)));
        let seam = rig.spawn(ClothSeam::new(upper, lower, (0..9).map(|it| [72 + it, it])));
        rig.run(160);
        let gap = furthest_apart(&rig.positions(upper)[72..], &rig.positions(lower)[..9]);
        println!("{mode:?}: a gap of {gap}, at {} m/s", rig.top_speed(lower));
        assert!(gap < 1e-3 && rig.top_speed(lower) < 0.05);
        assert!((center(&rig.positions(lower)).y + 0.8).abs() < 0.02);

        rig.world_mut().despawn(upper);
        rig.run(20);
        assert!(
            center(&rig.positions(lower)).y < -1.0 && rig.world().get::<ClothSeam>(seam).is_none()
        );
        assert_eq!(rig.errors(), []);
    }
}

#[test]
fn bad_touches_are_named_and_change_nothing() {
    let mut rig = plain_rig();
    let [cloth, twin] = [0.0, 4.0].map(|z| rig.cloth((cape(), Transform::from_xyz(0.0, 0.0, z))));
    let held = ClothGrab::new(cloth, ClothPoint::vertex(200));
    rig.spawn(ClothGrab::new(cloth, ClothPoint::vertex(9999)));
    rig.spawn(held.with_line(-1.0));
    rig.spawn(ClothGrab::new(held.cloth, ClothPoint::vertex(200).with_radius(f32::NAN)));
    rig.spawn(ClothSeam::new(cloth, cloth, [[0, 8888]]));
    rig.spawn(bevy_drape::ClothBody::new(0.0));
    forces(&mut rig, cloth).apply_impulse(Vec3::NAN);
    rig.world_mut().write_message(ClothCut::stroke([Vec3::NAN; 2], [Vec3::ZERO; 2]));
    rig.run(5);
    let texts: Vec<String> = rig.errors().iter().map(|it| it.problem.to_string()).collect();
    for cause in [
        "9999",
        "ClothGrab::line",
        "ClothPoint::radius",
        "8888",
        "inverse_mass",
        "ClothForces",
        "ClothCut",
    ] {
        assert_eq!(texts.iter().filter(|it| it.contains(cause)).count(), 1, "{cause}: {texts:?}");
    }
    let moved: Vec<Vec3> = rig.positions(twin).iter().map(|it| it - Vec3::Z * 4.0).collect();
    assert!(furthest_apart(&rig.positions(cloth), &moved) < 1e-5);
}

#[test]
fn a_sewn_flap_falls_on_its_panel_and_lies_over_it() {
    for mode in MODES {
        let mut rig = rig_for_any_mode();
        let lying = drape_support::scenes::level(0.0);
        let panel = rig.cloth((sheet(0.32, 9), Pins::above(-1.0), mode, lying));
        let mut raised = lying;
        raised.rotate_around(Vec3::Z * -0.16, Quat::from_rotation_x(-0.6));
        let flap = rig.cloth((sheet(0.32, 9), mode, raised));
        rig.spawn(ClothSeam::new(panel, flap, (0..9).map(|it| [it, it])));
        rig.run(45);
        let (under, over) = (rig.positions(panel), rig.positions(flap));
        assert!(furthest_apart(&under[..9], &over[..9]) < 1e-3, "{mode:?}: the seam gapes");
        assert!(over[18..].iter().all(|it| (0.001..0.04).contains(&it.y)), "{mode:?}: {over:.3?}");
    }
}
