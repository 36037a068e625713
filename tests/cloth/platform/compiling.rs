//! Only kernels that are used are compiled. A spoilt one shows whether it was.

use bevy::prelude::*;
use bevy_drape::ClothBackend::{Auto, Cpu, Gpu};
use drape_support::scenes::{floor, level};

use super::*;

#[test]
fn nothing_is_compiled_without_cloth_or_for_the_cpu() {
    let mut rig = on_hardware(Auto, false);
    spoil(&mut rig, ".wgsl", Flaw::NotWgsl);
    rig.spawn((ClothCollider::cuboid(Vec3::ONE), WindZone::default()));
    rig.run(3);
    assert!(rig.stats().is_ready && rig.steps() == 3);
    rig.insert_resource(Cpu);
    assert_a_sheet_falls(&mut rig, SelfCollision::Particles);
    rig.insert_resource(Auto);
    rig.run(3);
    assert_eq!(rig.stats().backend, Some(Gpu));

    rig.cloth(sheet(1.0, 2));
    wait_for_the_cpu(&mut rig);
}

#[test]
fn a_features_kernels_are_compiled_when_it_comes_into_use() {
    let features: [(&str, fn(&mut Rig, Entity)); 7] = [
        ("crowds.wgsl", |rig, cloth| rig.insert(cloth, SelfCollision::Particles)),
        ("contacts/contacts.wgsl", |rig, cloth| rig.insert(cloth, SelfCollision::Particles)),
        ("ccd.wgsl", |rig, cloth| rig.insert(cloth, SelfCollision::Surface)),
        ("gas.wgsl", |rig, cloth| rig.insert(cloth, Pressure::new(1.0))),
        ("advance.wgsl", |rig, _| {
            let mesh = rig.mesh_collider(Tetrahedron::default());
            rig.spawn(mesh);
        }),
        ("wind.wgsl", |rig, _| _ = rig.spawn(WindZone::default())),
        ("feature_edges.wgsl", |rig, _| _ = rig.spawn(ClothCollider::cuboid(Vec3::ONE))),
    ];
    for (shader, bring_in) in features {
        let mut rig = on_hardware(Auto, false);
        spoil(&mut rig, shader, Flaw::TooManyThreads);
        floor(rig.world_mut());
        let ball = rig.mesh(Tetrahedron::default().into());
        let ball = rig.cloth((ball, SelfCollision::Off, level(3.0)));
        rig.run(4);
        assert!(rig.stats().backend == Some(Gpu) && rig.velocity(ball).y < -0.3, "{shader}");
        bring_in(&mut rig, ball);
        (0..4).for_each(|_| rig.frame_of(1));
        assert_eq!(rig.stats().backend, Some(Cpu), "{shader}");
    }
}

#[test]
fn in_the_background_a_new_cloth_waits_for_all_that_it_needs() {
    let [at_once, waited] = [false, true].map(|in_background| {
        let mut rig = on_hardware(Gpu, in_background);
        rig.settings().substeps = Some(10);
        rig.spawn((ClothCollider::cuboid(Vec3::new(0.01, 0.01, 2.0)), level(-0.02)));
        rig.spawn(WindZone::sphere(2.0, Vec3::X * 3.0));
        let cloths = [0.0, 0.06].map(|height| rig.cloth((sheet(0.5, 6), level(height))));
        rig.frame_of(0);
        assert_eq!(rig.get::<ClothStatus>(cloths[0]) == &ClothStatus::Loading, in_background);
        wait_until_running(&mut rig, cloths[1]);
        rig.run(15);
        cloths.map(|it| rig.positions(it)).concat()
    });
    assert!(at_once == waited && center(&waited).x > 0.005);
}

#[test]
fn in_the_background_running_cloth_goes_on_while_a_new_feature_compiles() {
    let mut rig = on_hardware(Gpu, true);
    rig.settings().substeps = Some(1);
    let cloth = rig.cloth((sheet(1.0, 3), UNDAMPED, SelfCollision::Off));
    wait_until_running(&mut rig, cloth);
    rig.run(1);
    let plain = rig.stats().dispatches_per_step;
    rig.spawn((ClothCollider::cuboid(Vec3::ONE), Transform::from_xyz(9.0, 0.0, 0.0)));
    rig.spawn(WindZone::sphere(1.0, Vec3::ZERO));
    rig.insert(cloth, SelfCollision::Particles);
    let mut frames = 1;
    // Wind and ridges take a dispatch each, and contacts two.
    while rig.stats().dispatches_per_step != plain + 4 {
        rig.frame_of(1);
        std::thread::sleep(std::time::Duration::from_millis(20));
        frames += 1;
        assert!(rig.steps() == frames && frames < 5000);
    }
    rig.run(0);
    assert!((rig.velocity(cloth).y / (-9.81 * frames as f32 / 60.0) - 1.0).abs() < 1e-3);
}
