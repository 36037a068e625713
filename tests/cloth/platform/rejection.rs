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
        rig.run(20);
        let (before, speed) = (rig.positions(cloth), rig.velocity(cloth));
        assert!(before.len() > 49 && speed.length() > 0.5 && rig.stats().backend == Some(Gpu));

        let ball = rig.mesh(Tetrahedron::default().into());
        let ball = rig.cloth((ball, Pressure::new(1.0)));
        // As at a change of level, the wearer jumps in the frame that brings the new kernel.
        rig.insert(wearer, Transform::from_xyz(20.0, 0.0, 0.0));
        wait_for_the_cpu(&mut rig);
        rig.run(0);
        let before: Vec<Vec3> = before.iter().map(|it| it + 20.0 * Vec3::X).collect();
        assert!(furthest_apart(&rig.positions(cloth), &before) < 1e-5);
        assert!(rig.velocity(cloth).distance(speed) < 1e-5);
        rig.run(10);
        assert!((0.05..1.0).contains(&furthest_apart(&rig.positions(cloth), &before)));
        assert!(rig.velocity(ball).y < -0.5 && rig.errors().is_empty());
        assert!(rig.world().resource::<Messages<ClothSnapshotTaken>>().is_empty());
    }
}

/// The player slashes on for longer than the handover would wait for a cloth's particles.
#[test]
fn cuts_made_while_cloth_waits_for_the_cpu_are_kept() {
    let particles_after_cuts = |mut rig: Rig| {
        let cloths =
            [(); 2].map(|()| rig.cloth((sheet(1.0, 11), Pins::above(0.5), SelfCollision::Off)));
        cloths.iter().for_each(|&it| wait_until_running(&mut rig, it));
        rig.run(2);
        let ball = rig.mesh(Tetrahedron::default().into());
        rig.cloth((ball, Pressure::new(1.0), Transform::from_xyz(9.0, 0.0, 0.0)));
        for (frame, &cloth) in (0..40).zip(cloths.iter().cycle()) {
            let (x, top) = (0.1 * (frame % 8) as f32 - 0.38, 0.1 * (frame / 8) as f32 - 0.38);
            let [from, to] = [-1.0, 1.0].map(|z| [-1.0, top].map(|y| Vec3::new(x, y, z)));
            rig.world_mut().write_message(ClothCut::stroke(from, to).only(cloth));
            rig.frame_of(0);
        }
        wait_for_the_cpu(&mut rig);
        rig.run(1);
        assert_eq!(rig.errors(), []);
        cloths.map(|it| rig.positions(it).len())
    };
    let mut refusing = on_hardware(Auto, false);
    spoil(&mut refusing, "gas.wgsl", Flaw::TooManyThreads);
    let expected = particles_after_cuts(Rig::new(Cpu));
    assert!(expected.iter().all(|&it| it >= 121 + 4 * 5), "{expected:?}");
    assert_eq!(particles_after_cuts(refusing), expected);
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

/// The other tests' apps render within their own frame, and games do not.
#[test]
fn with_a_render_thread_cloth_starts_on_the_gpu_and_falls_on_through_a_refusal() {
    let mut app = App::new();
    start(app.add_plugins((bevys_plugins(), ClothPlugin::default())));
    app.world_mut().resource_mut::<RenderAdapterInfo>().0.device_type = DeviceType::DiscreteGpu;
    let bundle = (sheet(1.0, 3), UNDAMPED, SelfCollision::Off, ClothReadback::default());
    let cloth = app.world_mut().spawn(bundle).id();
    let mut speed = 0.0;
    let mut fall_until = |app: &mut App, backend: ClothBackend| {
        let least = speed + 1.0;
        assert!((0..20_000).any(|_| {
            app.update();
            assert!(app.should_exit().is_none());
            let velocities = app.world().get::<ClothReadback>(cloth).unwrap().velocities();
            let now = velocities.first().map_or(speed, |it| -it.y);
            assert!(now >= std::mem::replace(&mut speed, now), "it has started again");
            now > least && app.world().resource::<ClothStats>().backend == Some(backend)
        }));
    };
    fall_until(&mut app, Gpu);
    spoil_in(app.world_mut(), "wind.wgsl", Flaw::TooManyThreads);
    fall_until(&mut app, Gpu);
    app.world_mut().spawn(WindZone::default());
    fall_until(&mut app, Cpu);
}
