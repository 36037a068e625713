//! Settling that is too much work for one frame.

use bevy::prelude::*;
use bevy_drape::prelude::*;
use drape_support::scenes::level;

use super::BACKEND;
use crate::rig::*;

/// A small cape that settles for 50 steps, of which a frame holds 40.
fn settling_cape() -> (Rig, Entity, Entity) {
    let mut rig = Rig::new(BACKEND);
    rig.settings().substeps = Some(20);
    let wearer = rig.spawn(Transform::IDENTITY);
    let cape = rig.cloth((
        (sheet(0.4, 4), Pins::above(0.2).attached_to(wearer), SelfCollision::Off),
        (ClothMotion::default().with_settle_seconds(0.83), level(0.0)),
    ));
    (rig, wearer, cape)
}

#[test]
fn it_is_spread_over_frames_and_keeps_up_with_its_wearer() {
    let [still, carried] = [0.0, 0.3].map(|stride| {
        let (mut rig, wearer, cape) = settling_cape();
        rig.frame_of(0);
        assert_eq!(*rig.get::<ClothStatus>(cape), ClothStatus::Building);
        let halfway = rig.drawn_positions(cape);
        rig.insert(wearer, Transform::from_xyz(stride, 0.0, 0.0));
        rig.frame_of(1);
        assert_eq!(*rig.get::<ClothStatus>(cape), ClothStatus::Running);
        rig.run(0);
        assert!(rig.stats().submissions <= 1 && rig.errors().is_empty());
        let settled: Vec<Vec3> =
            rig.positions(cape).iter().map(|it| it - Vec3::X * stride).collect();
        assert!(furthest_apart(&settled, &halfway) > 1e-3 && center(&settled).y < -0.18);
        settled
    });
    assert!(furthest_apart(&still, &carried) < 1e-4);
}

#[test]
fn it_takes_every_step_that_it_would_in_one_frame() {
    let (mut rig, _, cape) = settling_cape();
    rig.run(0);
    // Settling is a step at 60 Hz with a damping of 6.
    let twin = rig.cloth((
        (sheet(0.4, 4), Pins::above(0.2), SelfCollision::Off),
        (Fabric::default().with_damping(6.0), level(0.0)),
    ));
    let settled = rig.positions(cape);
    rig.run(50);
    let gap = furthest_apart(&rig.positions(twin), &settled);
    rig.run(1);
    assert!(gap < 1e-4 && furthest_apart(&rig.positions(twin), &settled) > 5.0 * gap, "{gap}");
}

#[test]
fn neighbours_that_start_together_end_together_and_seams_and_grabs_hold_meanwhile() {
    let (mut rig, _, cape) = settling_cape();
    let brief = ClothMotion::default().with_settle_seconds(0.1);
    let beside = Transform::from_xyz(0.6, 0.0, 0.0);
    let [layer, far] = [beside, Transform::from_xyz(9.0, 0.0, 0.0)]
        .map(|at| rig.cloth((sheet(0.4, 2), Pins::above(0.2), SelfCollision::Off, brief, at)));
    // Both are loose, and start a little under what they are sewn to.
    let [hem, fringe] = [-0.25, -0.7]
        .map(|y| rig.cloth((sheet(0.4, 2), SelfCollision::Off, Transform::from_xyz(0.0, y, 0.2))));
    rig.spawn(ClothSeam::new(hem, fringe, [[2, 0], [3, 1]]));
    rig.spawn(ClothSeam::new(cape, hem, [[12, 0], [15, 1]]));
    let towel =
        rig.cloth((sheet(0.4, 3), SelfCollision::Off, brief, Transform::from_xyz(-9.0, 0.0, 0.0)));
    let peg = Vec3::new(-9.0, 0.2, 0.0);
    rig.spawn((ClothGrab::new(towel, ClothPoint::vertex(1)), Transform::from_translation(peg)));
    rig.frame_of(0);
    for cloth in [cape, layer, hem, fringe] {
        assert_eq!(*rig.get::<ClothStatus>(cloth), ClothStatus::Building);
    }
    assert_eq!(*rig.get::<ClothStatus>(far), ClothStatus::Running);
    rig.run(0);
    assert_eq!(rig.steps(), 0);
    let [cape, hem, fringe, towel] = [cape, hem, fringe, towel].map(|it| rig.positions(it));
    let gaps = [cape[12] - hem[0], hem[2] - fringe[0], towel[1] - peg].map(Vec3::length);
    assert!(
        greatest(gaps) < 2e-3 && cape[12].y < -0.3 && fringe[2].y < -1.0,
        "{gaps:?} {fringe:?}"
    );
    assert_eq!(rig.errors(), []);
}
