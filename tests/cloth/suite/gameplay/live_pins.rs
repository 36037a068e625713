//! Pins that change while their cloth runs.

use bevy::prelude::*;
use bevy_drape::prelude::*;
use drape_support::scenes::level;

use super::*;

#[test]
fn a_pin_lets_go_and_takes_hold_again_where_it_is_with_no_restart() {
    let mut rig = plain_rig();
    let fabric = Fabric::default().with_damping(3.0);
    let cloth = rig.cloth((sheet(1.0, 11), Pins::vertices([0, 10]), fabric, level(0.0)));
    rig.run(30);
    let before = rig.positions(cloth);
    rig.insert(cloth, Pins::vertices([0]));
    rig.run(0);
    assert_eq!(rig.positions(cloth), before);
    rig.run(20);
    let dropped = rig.positions(cloth)[10];
    assert!(dropped.y < -0.15 && rig.positions(cloth)[0] == before[0]);

    let hand = rig.spawn(Transform::from_xyz(3.0, 2.0, 1.0));
    rig.insert(cloth, Pins::vertices([10]).attached_to(hand));
    rig.run(30);
    assert!(rig.positions(cloth)[10].distance(dropped) < 1e-4 && rig.positions(cloth)[0].y < -0.2);
    rig.insert(hand, Transform::from_xyz(3.0, 2.2, 1.0));
    rig.run(60);
    assert!(rig.positions(cloth)[10].distance(dropped + Vec3::Y * 0.2) < 1e-4);
    assert!(rig.strain(cloth).worst < 0.05, "tethers hang from the new pin");

    rig.world_mut().entity_mut(cloth).remove::<Pins>();
    rig.run(30);
    assert!(rig.velocity(cloth).y < -1.0);
    assert_eq!(rig.errors(), []);
}

#[test]
fn a_vertex_that_joins_a_group_glides_to_its_place_and_bad_pins_leave_the_old_ones() {
    let mut rig = plain_rig();
    // At full size it is large enough to be baked off the main thread.
    let size = sized(47, 11);
    let cloth = rig.cloth((sheet(1.0, size), Pins::vertices([0]), SelfCollision::Off));
    rig.run(40);
    let corner = size as usize - 1;
    assert!(rig.positions(cloth)[corner].y < 0.2);
    rig.insert(cloth, Pins::vertices([0, size - 1]));
    let mut speeds = Vec::new();
    while rig.positions(cloth)[corner].distance(Vec3::new(0.5, 0.5, 0.0)) > 1e-5 {
        rig.frame_of(1);
        speeds.push(rig.get::<ClothReadback>(cloth).velocities()[corner].length());
        assert!(speeds.len() < 3000);
    }
    assert!(speeds.len() > 10 && greatest(speeds) < 15.0);

    rig.insert(cloth, Pins::vertices([99_999]));
    rig.wait_until("the error", |world| !world.resource::<Messages<ClothError>>().is_empty())
        .unwrap();
    rig.run(10);
    assert!(rig.errors()[0].problem.to_string().contains("99999") && rig.errors().len() == 1);
    assert!(rig.positions(cloth)[corner].distance(Vec3::new(0.5, 0.5, 0.0)) < 1e-5);
}

#[test]
fn a_row_takes_hold_of_a_cloth_that_has_turned_and_stays_torn() {
    let mut rig = plain_rig();
    let cloth = rig.cloth((sheet(1.0, 11), Pins::vertices([0]), Fabric::LEATHER.with_damping(3.0)));
    rig.run(0);
    cut(&mut rig, Vec2::new(0.22, -1.0), Vec2::new(0.22, -0.2));
    rig.run(15);
    let before = rig.positions(cloth);
    assert!(before.len() > 121 && before[3].y < 0.47);
    rig.insert(cloth, Pins::vertices(1..4));
    rig.run(20);
    assert!(furthest_apart(&rig.positions(cloth)[1..4], &before[1..4]) < 0.01);
    assert_eq!(rig.positions(cloth).len(), before.len());
}
