//! A garment meets its own wearer and the world, and no other character.

use bevy::prelude::*;
use bevy_drape::prelude::*;
use drape_support::scenes::level;

use super::BACKEND;
use crate::rig::*;

/// A character at `z`, with a limb in the plane of its cape but 10 cm in front.
struct Figure {
    root: Entity,
    limb: Entity,
    cape: Entity,
}

fn figure(rig: &mut Rig, z: f32) -> Figure {
    let place = Transform::from_xyz(0.0, 0.0, z);
    let root = rig.spawn((ClothWearer, place));
    let bone = rig.spawn((Transform::default(), ChildOf(root)));
    let limb = (ClothCollider::capsule(0.06, 0.2), Transform::from_xyz(0.0, 0.0, 0.1));
    let limb = rig.spawn((limb, ChildOf(bone)));
    let cape = rig.cloth((sheet(0.4, 9), Pins::above(0.2).attached_to(bone), place));
    Figure { root, limb, cape }
}

/// Moves `entity` along Z by `way`, and gives the furthest that `cloth` is simulated or drawn from where it was.
fn walk(rig: &mut Rig, entity: Entity, way: f32, cloth: Entity) -> f32 {
    rig.run(2);
    let (before, drawn) = (rig.positions(cloth), rig.drawn_positions(cloth));
    let strides = (0..12).map(|_| {
        rig.world_mut().get_mut::<Transform>(entity).unwrap().translation.z += way / 12.0;
        rig.run(1);
        furthest_apart(&before, &rig.positions(cloth))
            .max(furthest_apart(&drawn, &rig.drawn_positions(cloth)))
    });
    greatest(strides)
}

#[test]
fn another_characters_limb_and_garment_pass_through_until_it_is_carried() {
    let mut rig = Rig::new(BACKEND);
    let [own, other] = [0.0, -0.3].map(|z| figure(&mut rig, z));
    let moved = walk(&mut rig, other.root, 0.6, own.cape);
    assert!(moved < 0.002, "{moved}");
    assert!(rig.strain(other.cape).worst < 0.02 && center(&rig.positions(other.cape)).z > 0.1);

    rig.insert(other.root, ChildOf(own.root));
    rig.world_mut().despawn(other.cape);
    assert!(walk(&mut rig, other.root, -0.45, own.cape) > 0.08);
    assert_eq!(rig.errors(), []);
}

#[test]
fn a_garment_meets_its_wearer_and_the_world_and_a_curtain_meets_everyone() {
    let mut rig = Rig::new(BACKEND);
    let own = figure(&mut rig, 0.0);
    assert!(walk(&mut rig, own.limb, -0.15, own.cape) > 0.08);

    let other = figure(&mut rig, 2.0);
    let post = rig.spawn((ClothCollider::sphere(0.06), Transform::from_xyz(0.15, -0.1, 1.9)));
    assert!(walk(&mut rig, post, 0.15, other.cape) > 0.08);

    // The curtain is met by a limb, and then by a cape alone.
    for (z, has_limb) in [(4.0, true), (6.0, false)] {
        let walker = figure(&mut rig, z);
        rig.world_mut().despawn(if has_limb { walker.cape } else { walker.limb });
        let place = Transform::from_xyz(0.0, 0.1, z + if has_limb { 0.2 } else { 0.06 });
        let curtain = rig.cloth((sheet(0.4, 9), Pins::above(0.2), place));
        assert!(walk(&mut rig, walker.root, 0.25, curtain) > 0.05, "{has_limb}");
    }
}

#[test]
fn a_passer_by_does_not_wake_a_garment_and_wakes_it_on_joining_the_world() {
    let mut rig = Rig::new(BACKEND);
    rig.insert_resource(ClothSleep::default());
    let [own, other] = [0.0, -0.4].map(|z| figure(&mut rig, z));
    let is_asleep = |rig: &Rig| *rig.get::<ClothActivity>(own.cape) == ClothActivity::Asleep;
    assert!((0..30).any(|_| {
        rig.run(10);
        is_asleep(&rig)
    }));
    assert!(walk(&mut rig, other.root, 0.27, own.cape) < 1e-6 && is_asleep(&rig));
    rig.world_mut().entity_mut(other.root).remove::<ClothWearer>();
    rig.run(3);
    assert!(!is_asleep(&rig) && rig.positions(own.cape)[40].z > 0.02);
}

#[test]
fn a_garment_is_not_lifted_out_of_another_characters_solid() {
    let mut rig = Rig::new(BACKEND);
    let solid = rig.mesh_collider(Cuboid::new(1.0, 1.0, 0.4));
    rig.spawn((solid, ClothWearer, Transform::from_xyz(0.0, 0.0, -0.1)));
    let own = figure(&mut rig, 0.0);
    let curtain = rig.cloth((sheet(0.1, 3), Transform::from_xyz(0.3, 0.0, 0.0)));
    rig.run(1);
    assert!(rig.extent(own.cape).z < 0.002 && center(&rig.positions(curtain)).z > 0.1);
}

#[test]
fn a_sheet_that_two_characters_carry_meets_both() {
    let mut rig = Rig::new(BACKEND);
    let carriers = [-0.1, 0.1].map(|x| {
        let place = Transform::from_xyz(x, -0.08, 0.0);
        let root = rig.spawn((ClothWearer, Transform::default()));
        (root, rig.spawn((ClothCollider::sphere(0.05), place, ChildOf(root))))
    });
    let [left, right] = [(Vec3::NEG_X, 0), (Vec3::X, 1)]
        .map(|(side, index)| Pins::edge(side).attached_to(carriers[index].0));
    let cloth = rig.cloth((sheet(0.4, 9), left.and(right), level(0.0)));
    rig.run(2);
    for (_, ball) in carriers {
        rig.world_mut().get_mut::<Transform>(ball).unwrap().translation.y = -0.03;
    }
    rig.run(2);
    let positions = rig.positions(cloth);
    assert!(positions[38].y > 0.015 && positions[42].y > 0.015, "{:?}", &positions[36..45]);
}

#[test]
fn a_character_that_is_scaled_to_nothing_has_no_colliders_and_no_fault() {
    let mut rig = Rig::new(BACKEND);
    let root = rig.spawn((ClothWearer, Transform::from_scale(Vec3::ZERO)));
    rig.spawn((ClothCollider::plane(), ChildOf(root)));
    let cloth = rig.cloth((sheet(0.2, 3), level(0.01)));
    rig.run(10);
    assert!(center(&rig.positions(cloth)).y < -0.03);
    assert_eq!(rig.errors(), []);
}
