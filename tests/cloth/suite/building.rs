//! Large cloths, which are built off the main thread.

use bevy::prelude::*;
use bevy_drape::prelude::*;

use super::BACKEND;
use crate::rig::*;

#[test]
fn a_large_cloth_starts_unstretched_on_an_anchor_that_moved_while_it_was_built() {
    let mut rig = Rig::new(BACKEND);
    let walker = rig.spawn(Transform::IDENTITY);
    let small = rig.cloth((sheet(1.0, 45), Pins::above(0.5), Transform::from_xyz(5.0, 0.0, 0.0)));
    let large = rig.cloth((sheet(1.0, 46), Pins::above(0.5).attached_to(walker)));
    rig.frame_of(0);
    assert_eq!(
        [small, large].map(|it| rig.get::<ClothStatus>(it)),
        [&ClothStatus::Running, &ClothStatus::Building]
    );

    let moved = Transform::from_xyz(30.4, 2.0, -7.0).with_rotation(Quat::from_rotation_y(2.0));
    rig.insert(walker, moved);
    rig.run(0);
    rig.run(3);
    let rest = &rig.get::<ClothParticles>(large).positions;
    let expected: Vec<Vec3> = rest.iter().map(|&it| moved * it).collect();
    assert!(furthest_apart(&rig.positions(large), &expected) < 1e-3);
    assert!(rig.top_speed(large) < 0.05);
    assert!(rig.drawn(large).iter().all(|it| it.normal.dot(*moved.back()) > 0.999));
    assert_eq!(rig.errors(), []);
}

#[test]
fn a_cloth_edited_or_despawned_while_it_is_built_leaves_nothing_of_the_old_one() {
    let mut rig = Rig::new(BACKEND);
    let [edited, despawned] = [0, 1].map(|_| rig.cloth((sheet(1.0, 60), SelfCollision::Off)));
    rig.frame_of(0);
    rig.insert(edited, sheet(1.0, 50));
    rig.world_mut().despawn(despawned);
    rig.run(1);
    assert_eq!((rig.positions(edited).len(), rig.stats().particles), (2500, 2500));
    assert_eq!(rig.errors(), []);
}
