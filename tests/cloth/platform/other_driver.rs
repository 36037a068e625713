//! Real garments and a million particles on a second implementation of Vulkan. `scripts/test-swiftshader` runs these.

use bevy::render::settings::{WgpuSettings, WgpuSettingsPriority};
use drape_support::scenes::level;

use super::*;
use crate::cpu::real_meshes::drape_part;

/// Hangs a garment through `drape` on both backends. Its hem is the lowest centimetre of the file's shape.
fn check_hang(file: &str, scale: f32, pin_above: f32) {
    let driver = Rig::new(ClothBackend::Gpu).adapter().unwrap();
    assert!(driver.contains("SwiftShader"), "this is {driver}; run scripts/test-swiftshader");
    let [on_cpu, on_gpu] = [ClothBackend::Cpu, ClothBackend::Gpu].map(|backend| {
        let options = format!("--pin-box -1,{pin_above},-1,1,2,1 --seconds 5");
        let (figures, [rest, hung]) = drape_part((file, scale), |_| true, &options, backend);
        let lowest = -greatest(rest.iter().map(|it| -it.y));
        let hem = (rest.iter().zip(&hung)).filter(|it| it.0.y - lowest < 0.01);
        let hem: Vec<Vec3> = hem.map(|it| *it.1).collect();
        assert!(hem.len() > 20 && furthest_apart(&rest, &hung) > 0.01);
        [center(&hem).y, figures["worst_stretch"].as_f64().unwrap() as f32]
    });
    println!("{file}: hem and worst stretch {on_cpu:?} on the CPU, {on_gpu:?} on {driver}");
    assert!((on_cpu[0] - on_gpu[0]).abs() < 0.01 && (on_cpu[1] - on_gpu[1]).abs() < 0.01);
}

#[test]
#[ignore = "needs DRAPE_MESHES and SwiftShader"]
fn the_skirt_hangs_as_on_the_cpu() {
    check_hang("skirt4K.obj", 1.0, 0.099);
}

#[test]
#[ignore = "needs DRAPE_MESHES and SwiftShader"]
fn the_shirt_hangs_as_on_the_cpu() {
    check_hang("unisex_shirt.obj", 0.01, 1.47);
}

#[test]
#[ignore = "needs SwiftShader, and takes minutes"]
fn a_million_particles_swing_as_on_the_cpu() {
    let [on_cpu, on_gpu] = [ClothBackend::Cpu, ClothBackend::Gpu].map(|backend| {
        // WebGPU's default limits hold 850,000.
        let gpu = WgpuSettings { priority: WgpuSettingsPriority::Functionality, ..default() };
        let mut rig = Rig::with(HeadlessOptions { gpu, ..options_for(backend) }, |_| ());
        rig.settings().substeps = Some(10);
        rig.spawn((ClothCollider::sphere(2.0), Transform::from_xyz(0.0, -2.003, 0.0)));
        let cloth = rig.cloth((sheet(9.99, 1000), Pins::edge(Vec3::Y), level(0.0)));
        rig.run(3);
        assert!(rig.stats().backend == Some(backend) && rig.stats().contacts > 300);
        assert_eq!(rig.errors(), []);
        rig.positions(cloth)
    });
    let (gap, fall) = (furthest_apart(&on_cpu, &on_gpu), -greatest(on_cpu.iter().map(|it| -it.y)));
    let mean =
        on_cpu.iter().zip(&on_gpu).map(|(a, b)| f64::from(a.distance(*b))).sum::<f64>() / 1e6;
    println!("at most {gap} m apart and {mean} m on average, at a lowest height of {fall} m");
    assert!(on_cpu.len() == 1_000_000 && fall < -0.01 && gap < 0.001 && mean < 1e-5);
}
