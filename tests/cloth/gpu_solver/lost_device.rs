//! Cloth after Bevy has replaced a lost device.

use std::time::Duration;

use bevy::{
    prelude::*,
    render::{
        error_handler::{ErrorType, RenderErrorHandler, RenderErrorPolicy},
        renderer::RenderDevice,
        settings::{WgpuLimits, WgpuSettings},
    },
    time::TimeUpdateStrategy,
};
use bevy_drape::prelude::*;
use drape_support::scenes::level;

use crate::rig::*;

#[derive(Resource, Default)]
struct NextDevice(WgpuSettings);

fn recovering_rig() -> Rig {
    Rig::with(options_for(ClothBackend::Gpu), |app| {
        app.init_resource::<NextDevice>().insert_resource(RenderErrorHandler(|error, main, _| {
            assert_eq!(error.ty, ErrorType::DeviceLost, "{error:?}");
            RenderErrorPolicy::Recover(main.resource::<NextDevice>().0.clone().into())
        }));
    })
}

/// The game goes on meanwhile, for `steps` steps in each frame.
fn lose_device(rig: &mut Rig, steps: u32) {
    let device = rig.world().resource::<RenderDevice>().clone();
    device.wgpu_device().destroy();
    _ = device.poll(wgpu::PollType::Poll);
    let delta = rig.timestep() * steps;
    rig.insert_resource(TimeUpdateStrategy::ManualDuration(delta));
    for _ in 0..2 {
        rig.update();
    }
    (0..3).for_each(|_| rig.frame(Duration::ZERO));
    rig.wait_until("the new device", |world| world.resource::<ClothStats>().is_ready).unwrap();
    rig.run(0);
}

#[test]
fn each_cloth_carries_on_from_its_last_known_state() {
    let mut rig = recovering_rig();
    rig.insert_resource(ClothSleep::default());
    rig.settings().substeps = Some(5);
    rig.spawn((ClothCollider::plane(), Transform::from_xyz(0.0, -1.0, 0.0)));
    let at = |x: f32| level(0.0).with_translation(Vec3::X * x);
    let calm = Fabric::default().with_damping(5.0);
    let dropped = rig.spawn((sheet(0.4, 5), at(0.0)));
    let wearer = rig.spawn(at(5.0));
    let worn = rig.spawn((sheet(0.4, 5), Pins::above(0.2).attached_to(wearer), calm, at(5.0)));
    let cut = rig.spawn((sheet(0.4, 5), Pins::above(0.2), calm, at(10.0)));
    let falling = rig.cloth((
        sheet(0.4, 5),
        UNDAMPED,
        at(15.0).with_translation(Vec3::new(15.0, 900.0, 0.0)),
    ));
    rig.run(200);
    assert_eq!(*rig.get::<ClothActivity>(dropped), ClothActivity::Asleep);

    // These two come after the last checkpoint.
    rig.insert(wearer, at(105.0));
    let [from, to] = [9.0, 10.05].map(|x| [-1.0, 1.0].map(|z| Vec3::new(x, -0.21, z)));
    rig.world_mut().write_message(ClothCut::stroke(from, to));
    rig.run(1);
    rig.run(0);
    let cloths = [dropped, worn, cut, falling];
    let (before, speed) = (cloths.map(|it| rig.drawn_positions(it)), rig.velocity(falling).y);
    assert!(before[2].len() > 25 && speed < -30.0);

    lose_device(&mut rig, 2);
    rig.frame_of(1);
    for (cloth, before) in cloths.into_iter().zip(&before) {
        let gap = furthest_apart(&rig.drawn_positions(cloth), before);
        assert!(gap < if cloth == falling { 0.6 } else { 0.02 }, "{gap} m");
    }
    rig.run(59);
    assert!((rig.velocity(falling).y - speed + 9.81).abs() < 0.01);

    lose_device(&mut rig, 0);
    rig.run(10);
    assert!(furthest_apart(&rig.drawn_positions(worn), &before[1]) < 0.02);
    assert_eq!(rig.errors(), []);
}

#[test]
fn on_a_smaller_device_what_no_longer_fits_is_refused() {
    let mut rig = recovering_rig();
    rig.settings().substeps = Some(1);
    let [small, large] =
        [5, 170].map(|it| rig.cloth((sheet(1.0, it), UNDAMPED, SelfCollision::Off)));
    rig.run(1);
    let limits = WgpuLimits { max_storage_buffer_binding_size: 2 << 20, ..default() };
    rig.insert_resource(NextDevice(WgpuSettings { constrained_limits: Some(limits), ..default() }));
    lose_device(&mut rig, 0);
    rig.run(6);
    assert!(matches!(rig.get(large), ClothStatus::Failed(ClothProblem::TooLarge { .. })));
    assert!((rig.velocity(small).y + 0.981).abs() < 1e-3);
}

#[test]
fn cloth_in_a_moving_cabin_carries_on_in_there() {
    let mut rig = recovering_rig();
    let cabin = rig.spawn((
        WindZone::cuboid(Vec3::splat(3.0), Vec3::ZERO).with_shelter(1.0),
        Visibility::default(),
    ));
    rig.spawn((
        ClothCollider::cuboid(Vec3::new(0.3, 0.1, 0.3)),
        Transform::from_xyz(0.0, -0.06, 0.0),
        ChildOf(cabin),
    ));
    let cloth =
        rig.cloth((sheet(0.5, 7), Fabric::default().with_damping(5.0), level(0.0), ChildOf(cabin)));
    let drive = |rig: &mut Rig, steps: u32| {
        for _ in 0..steps {
            rig.world_mut().get_mut::<Transform>(cabin).unwrap().translation.x += 0.5;
            rig.frame_of(1);
        }
        let place = rig.get::<Transform>(cabin).translation;
        rig.drawn_positions(cloth).iter().map(|&it| it - place).collect::<Vec<_>>()
    };
    drive(&mut rig, 80);
    // This comes after the last checkpoint.
    rig.insert(cabin, (Transform::from_xyz(-700.0, 0.0, 30.0), ClothTeleport::KeepShape));
    let before = drive(&mut rig, 3);
    lose_device(&mut rig, 0);
    let gap = furthest_apart(&drive(&mut rig, 10), &before);
    assert!(gap < 0.02, "{gap}");
}
