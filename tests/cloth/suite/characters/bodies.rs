//! Capsules on bones, and a whole figure from Blender.

use bevy::prelude::*;
use bevy_drape::prelude::*;
use drape_support::{
    actors::{RUNNER, actor, direct_actors},
    headless::HeadlessOptions,
    scenes::{assets, level},
};

use super::{BACKEND, sized, skin::skinned_pose};
use crate::rig::*;

/// A tapered capsule, as many balls along its axis.
pub struct Balls(Vec<(Vec3, f32)>);

impl Balls {
    pub fn of_all(rig: &mut Rig) -> Vec<Self> {
        let balls = |(collider, pose): (&ClothCollider, &GlobalTransform)| {
            let ClothColliderShape::TaperedCapsule { bottom_radius, top_radius, length } =
                collider.shape
            else {
                return None;
            };
            let ball = |share: f32| {
                (
                    *pose * (Vec3::Y * (share - 0.5) * length),
                    bottom_radius.lerp(top_radius, share) * pose.scale().x,
                )
            };
            Some(Self((0..=32).map(|it| ball(it as f32 / 32.0)).collect()))
        };
        let world = rig.world_mut();
        world.query::<(&ClothCollider, &GlobalTransform)>().iter(world).filter_map(balls).collect()
    }

    pub fn depth(&self, point: Vec3) -> f32 {
        self.0
            .iter()
            .fold(f32::MIN, |most, (center, radius)| most.max(radius - point.distance(*center)))
    }
}

#[test]
fn a_tapered_capsule_holds_cloth_at_its_surface_even_at_speed() {
    let mut rig = Rig::new(BACKEND);
    let lying = Transform::from_xyz(0.0, -0.15, 0.0).with_rotation(Quat::from_rotation_z(1.4));
    let limb = rig.spawn((ClothCollider::tapered_capsule(0.15, 0.06, 0.4), lying));
    let cloth = rig.cloth((sheet(0.6, 21), Pins::vertices([220]), level(0.0)));
    rig.run(40);
    let capsule = Balls::of_all(&mut rig).remove(0);
    let depths: Vec<f32> = rig.positions(cloth).iter().map(|&it| capsule.depth(it)).collect();
    let touching = depths.iter().filter(|&&it| it > -0.008).count();
    assert!(greatest(depths.clone()) < 0.0 && touching > 15, "{touching}, {}", greatest(depths));

    rig.insert(cloth, (sheet(0.6, 21), Pins::default(), level(0.1)));
    rig.run(0);
    rig.insert(limb, lying.with_translation(Vec3::Y * 0.4));
    rig.run(1);
    let capsule = Balls::of_all(&mut rig).remove(0);
    assert!(
        rig.positions(cloth)[220].y > 0.45
            && rig.positions(cloth).iter().all(|&it| capsule.depth(it) < 1e-3)
    );
}

#[test]
fn the_runner_from_blender_is_dressed_with_no_code() {
    let options = HeadlessOptions { assets: assets(), ..options_for(BACKEND) };
    let mut rig = Rig::with(options, |app| _ = app.add_systems(Update, direct_actors));
    actor(rig.world_mut(), RUNNER, Some(0));
    rig.wait_for_scene().unwrap();
    let cloths = rig.cloths();
    cloths.iter().for_each(|&it| rig.insert(it, ClothReadback::default()));
    assert!(
        cloths.len() == 2
            && cloths.iter().all(|&it| rig.get::<Fabric>(it).density == Fabric::DENIM.density)
    );
    // Blender gives the skirt white colours beside its paint, and only the paint would show.
    let colors =
        cloths.iter().filter_map(|&it| rig.drawn_mesh(it).attribute(Mesh::ATTRIBUTE_COLOR));
    assert!(colors.flat_map(|it| bytemuck::cast_slice(it.get_bytes())).all(|it: &f32| *it > 0.99));
    assert_eq!(Balls::of_all(&mut rig).len(), 25);
    let (mut worst, mut deepest, mut furthest) = (0.0_f32, 0.0_f32, 0.0_f32);
    // The clip takes a few frames to start.
    rig.run(0);
    for _ in 0..sized(240, 110) {
        rig.frame_of(1);
        rig.frame_of(0);
        let capsules = Balls::of_all(&mut rig);
        for &cloth in &cloths {
            let (drawn, posed) = (rig.drawn_positions(cloth), skinned_pose(&rig, cloth));
            assert!(drawn.iter().zip(&posed).filter(|(a, b)| a.distance(**b) < 1e-4).count() >= 15);
            (worst, furthest) =
                (worst.max(rig.strain(cloth).worst), furthest.max(furthest_apart(&drawn, &posed)));
            deepest = deepest.max(greatest(
                rig.positions(cloth)
                    .iter()
                    .flat_map(|&it| capsules.iter().map(move |one| one.depth(it))),
            ));
        }
    }
    println!("stretched by {worst}, {deepest} m inside, {furthest} m from the pose");
    assert!(worst <= 0.1 && deepest < 0.005 && furthest > 0.3);
    assert_eq!(rig.errors(), []);
}

#[test]
fn pins_inside_a_limb_do_not_stretch_their_coarse_cloth() {
    let mut rig = Rig::new(BACKEND);
    let lying = Transform::from_xyz(0.0, 0.5, 0.05).with_rotation(Quat::from_rotation_z(1.57));
    rig.spawn((ClothCollider::capsule(0.1, 2.0), lying));
    let cloth = rig.cloth((sheet(1.0, 6), Pins::above(0.5)));
    rig.run(60);
    let second_row = center(&rig.positions(cloth)[6..12]);
    assert!(rig.strain(cloth).worst < 0.01 && second_row.z.abs() < 0.01, "{second_row}");
    rig.settings().gravity.z = -5.0;
    rig.run(15);
    assert!(center(&rig.positions(cloth)[30..]).z < -0.03, "it is not stuck");
}

#[test]
fn a_limb_that_changes_its_pose_in_a_teleport_pushes_the_cloth_and_does_not_pierce_it() {
    let mut rig = Rig::new(BACKEND);
    let body = rig.spawn(Transform::default());
    let behind = Transform::from_xyz(0.0, 0.0, -0.1);
    let limb = rig.spawn((ClothCollider::tapered_capsule(0.06, 0.06, 0.2), behind, ChildOf(body)));
    let cloth = rig.cloth((sheet(0.6, 21), Pins::above(0.3).attached_to(body)));
    rig.run(2);
    rig.insert(body, Transform::from_xyz(50.0, 0.0, 0.0));
    rig.insert(limb, Transform::from_xyz(0.0, 0.0, 0.02));
    rig.run(1);
    let middle = rig.positions(cloth)[220];
    assert!(middle.z > 0.07 && (middle.x - 50.0).abs() < 0.03, "{middle}");
}
