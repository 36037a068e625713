//! Which backend each setting takes.

use bevy::{
    prelude::*,
    render::settings::{WgpuLimits, WgpuSettings},
};
use bevy_drape::ClothBackend::{Auto, Cpu, Gpu};

use super::*;

#[test]
fn automatic_takes_a_real_gpu_and_a_change_restarts_cloth_on_the_other() {
    let mut rig = on_hardware(Auto, false);
    let cloth = rig.cloth((sheet(1.0, 5), UNDAMPED));
    for (wanted, used) in [(Auto, Gpu), (Cpu, Cpu), (Gpu, Gpu)] {
        rig.insert_resource(wanted);
        rig.run(30);
        let stats = rig.stats();
        assert_eq!(stats.backend, Some(used));
        assert_eq!((stats.threads > 0, stats.dispatches_per_step > 0), (used == Cpu, used == Gpu));
        assert!((rig.velocity(cloth).y + 0.5 * 9.81).abs() < 1e-3);
        assert!((center(&rig.drawn_positions(cloth)).y + 1.15).abs() < 0.01);
    }
    assert_eq!(rig.errors(), []);
}

#[test]
fn a_device_without_compute_shaders_gets_one_message_and_cloth_from_the_cpu() {
    // Bevy decides once for a process whether it has storage buffers.
    if !is_alone() {
        return;
    }
    let constrained_limits = Some(WgpuLimits::downlevel_webgl2_defaults());
    let gpu = WgpuSettings { constrained_limits, ..default() };
    let mut rig = Rig::with(HeadlessOptions { gpu, ..options_for(Auto) }, |_| ());
    let cloths =
        [0.0, 3.0].map(|x| rig.cloth((sheet(1.0, 5), UNDAMPED, Transform::from_xyz(x, 0.0, 0.0))));
    rig.run(30);
    assert!(rig.adapter().is_some() && rig.stats().backend == Some(Cpu));
    assert!(cloths.iter().all(|&it| (center(&rig.drawn_positions(it)).y + 1.15).abs() < 0.01));
    assert_eq!(logged("Cloth runs on the CPU, because the GPU has no compute shaders").len(), 1);
    assert_eq!(rig.errors(), []);

    rig.insert_resource(Gpu);
    rig.run(2);
    assert!(
        cloths
            .iter()
            .all(|&it| *rig.get::<ClothStatus>(it) == ClothStatus::Failed(ClothProblem::NoGpu))
    );
    assert_eq!(rig.errors().len(), 2);
}

#[test]
fn automatic_takes_the_cpu_over_a_software_adapter_and_says_so_once() {
    if !is_alone() {
        return;
    }
    let mut rig = Rig::new(Gpu);
    pose_as(&mut rig, DeviceType::Cpu);
    for (wanted, used) in [(Auto, Cpu), (Gpu, Gpu), (Auto, Cpu)] {
        rig.insert_resource(wanted);
        assert_a_sheet_falls(&mut rig, SelfCollision::Off);
        assert_eq!(rig.stats().backend, Some(used));
    }
    assert_eq!(
        logged("Cloth runs on the CPU, because the graphics adapter is a software").len(),
        1
    );
}
