//! A kernel that the device refuses. `Rig::frame` fails if the app has quit.

use bevy::{prelude::*, render::RenderApp};
use bevy_drape::{
    ClothBackend::{Auto, Cpu, Gpu},
    spatial_hash::{
        SpatialHashError,
        gpu::{GpuSpatialHash, HashSizes},
    },
};
use drape_support::scenes::level;

use super::*;

fn wait_for_the_cpu(rig: &mut Rig) {
    rig.wait_until("the CPU", |world| world.resource::<ClothStats>().backend == Some(Cpu)).unwrap();
}

#[test]
fn automatic_says_so_once_and_the_cloth_moves_on_the_cpu() {
    if !is_alone() {
        return;
    }
    let cases =
        [(Flaw::TooManyThreads, false), (Flaw::TooManyThreads, true), (Flaw::NotWgsl, true)];
    for (earlier, (flaw, in_background)) in cases.into_iter().enumerate() {
        let mut rig = on_hardware(Auto, in_background);
        spoil(&mut rig, "patches.wgsl", flaw);
        let hung = rig.cloth((cape(), level(0.0)));
        wait_for_the_cpu(&mut rig);
        assert_a_sheet_falls(&mut rig, SelfCollision::Particles);
        assert!(center(&rig.drawn_positions(hung)).y < -0.2 && rig.strain(hung).worst < 0.05);
        assert_eq!(rig.errors(), []);
        let said = logged("Cloth runs on the CPU, because the GPU rejected a shader");
        assert!(said.len() == earlier + 1 && said[earlier].contains("`solve_patches`"), "{said:?}");
    }
    assert_eq!(logged("ERROR"), [""; 0]);
}

#[test]
fn asking_for_the_gpu_gets_an_error_and_the_game_goes_on() {
    let mut rig = on_hardware(Gpu, false);
    spoil(&mut rig, "vertices.wgsl", Flaw::TooManyThreads);
    let cloth = rig.cloth(sheet(1.0, 5));
    (0..5).for_each(|_| rig.frame_of(1));
    let ClothStatus::Failed(problem @ ClothProblem::ShaderRejected(_)) = rig.get(cloth) else {
        panic!("{:?}", rig.get::<ClothStatus>(cloth))
    };
    let text = problem.to_string();
    assert!(
        ["write_vertices", "4096", "ClothBackend::Auto"].iter().all(|it| text.contains(it)),
        "{text}"
    );
    assert!(rig.errors().len() == 1 && rig.stats().backend.is_none());

    rig.insert_resource(Auto);
    assert_a_sheet_falls(&mut rig, SelfCollision::Off);
    assert!(rig.velocity(cloth).y < -1.0);
}

#[test]
fn a_late_refusal_takes_cloth_to_the_cpu_as_it_is() {
    for in_background in [false, true] {
        let mut rig = on_hardware(Auto, in_background);
        spoil(&mut rig, "gas.wgsl", Flaw::TooManyThreads);
        let wearer = rig.spawn(Transform::IDENTITY);
        let cloth = rig.cloth((sheet(1.0, 7), Pins::above(0.5).attached_to(wearer), level(0.0)));
        wait_until_running(&mut rig, cloth);
        let [from, to] = [-1.0, 1.0].map(|z| [-1.0, 1.0].map(|y| Vec3::new(0.1, y, z)));
        rig.world_mut().write_message(ClothCut::stroke(from, to));
        rig.run(0);
        rig.insert(wearer, Transform::from_xyz(20.0, 0.0, 0.0));
        rig.run(20);
        let (before, speed) = (rig.positions(cloth), rig.velocity(cloth));
        assert!(before.len() > 49 && speed.length() > 0.5 && rig.stats().backend == Some(Gpu));

        let ball = rig.mesh(Tetrahedron::default().into());
        let ball = rig.cloth((ball, Pressure::new(1.0)));
        wait_for_the_cpu(&mut rig);
        rig.run(0);
        assert!(rig.positions(cloth) == before && rig.velocity(cloth) == speed);
        rig.run(10);
        assert!((0.05..1.0).contains(&furthest_apart(&rig.positions(cloth), &before)));
        assert!(rig.velocity(ball).y < -0.5 && rig.errors().is_empty());
        assert!(rig.world().resource::<Messages<ClothSnapshotTaken>>().is_empty());
    }
}

#[test]
fn the_spatial_hash_gives_the_refusal_to_its_caller() {
    let mut rig = Rig::new(Gpu);
    spoil(&mut rig, "scan.wgsl", Flaw::TooManyThreads);
    let world = rig.sub_app(RenderApp).world();
    let device = world.resource::<bevy::render::renderer::RenderDevice>();
    let points = device.create_buffer(&wgpu::BufferDescriptor {
        label: None,
        size: 256,
        usage: wgpu::BufferUsages::STORAGE,
        mapped_at_creation: false,
    });
    let hash =
        GpuSpatialHash::new(device, world.resource(), world.resource(), &points, HashSizes::new(4));
    assert!(matches!(hash, Err(SpatialHashError::Rejected(it)) if it.contains("scan_blocks")));
    assert_a_sheet_falls(&mut rig, SelfCollision::Off);
}
