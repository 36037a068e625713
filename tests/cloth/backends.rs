//! The two backends against each other.

use bevy::prelude::*;
use bevy_drape::{
    ClothBackend::{Cpu, Gpu},
    ClothProfile, ClothStage,
    prelude::*,
};
use drape_support::{
    grid::Grid,
    headless::HeadlessOptions,
    scenes::{self, level},
};

use crate::rig::*;

/// A scene in which every stage has work from the first step: uneven wind, gas, pins on a
/// turning anchor, links, every shape of collider on the move, and rough layers that start out pressed together.
fn busy_scene(rig: &mut Rig) -> Vec<Entity> {
    *rig.settings() = ClothSettings::default()
        .with_wind(Vec3::new(3.0, 1.0, -2.0))
        .with_gusts(0.5)
        .with_turbulence(0.3)
        .with_substeps(10);
    let floor = rig.spawn(ClothCollider::plane());
    let anchor = rig.spawn(Transform::IDENTITY);
    let mut movers = vec![floor, anchor];
    for (collider, x) in [
        (ClothCollider::sphere(0.1), -0.2),
        (ClothCollider::capsule(0.05, 0.1), 0.0),
        (ClothCollider::cuboid(Vec3::splat(0.2)), 0.2),
    ] {
        movers.push(rig.spawn((collider, Transform::from_xyz(x, -0.09, 0.013))));
    }
    let cone = rig.mesh_collider(Cone::new(0.1, 0.1));
    movers.push(rig.spawn((cone, Transform::from_xyz(0.03, 0.945, 0.1))));
    let tray = rig.mesh_collider(Plane3d::new(Vec3::Y, Vec2::splat(0.05)));
    movers.push(rig.spawn((tray, Transform::from_xyz(-0.2, 0.996, 0.1))));
    movers
        .push(rig.spawn((WindZone::sphere(0.3, Vec3::NEG_Y * 4.0).with_shelter(0.5), level(1.0))));
    let mut rough = |vertices: u32, seed: u64| {
        let grid = Grid::new(Vec2::splat(0.6), UVec2::splat(vertices));
        rig.mesh(grid.irregular(seed).with_noise(0.002, seed).mesh())
    };
    let (lower, upper, hung) = (rough(34, 1), rough(25, 2), rough(30, 3));
    let ball = rig.mesh(Tetrahedron::default().into());
    let rope = (
        ClothParticles::new((0..40).map(|it| Vec3::new(0.02 * it as f32, 2.0, 0.0)))
            .with_mass_each(0.01),
        ClothConstraints::from_links((0..39).map(|it| Link::new(it, it + 1).with_stiffness(900.0))),
    );
    let cloths = vec![
        rig.cloth((lower, level(0.004))),
        rig.cloth((upper, level(0.022))),
        rig.cloth((
            hung,
            Fabric::SILK.with_lift(3.0),
            level(1.0),
            Pins::vertices([0, 29]).attached_to(anchor),
        )),
        rig.cloth((
            ball,
            Transform::from_xyz(0.0, 4.0, 0.0),
            Pins::vertices([0]),
            Pressure::new(50.0),
        )),
        rig.cloth((rope, Pins::vertices([0]).attached_to(anchor))),
    ];
    rig.run(0);
    for mover in movers {
        let mut place = *rig.get::<Transform>(mover);
        place.rotate_y(0.02);
        rig.insert(mover, place.with_translation(place.translation + Vec3::new(0.004, 0.002, 0.0)));
    }
    cloths
}

#[test]
fn they_agree_to_a_tenth_of_a_millimetre_after_a_step_from_the_same_state() {
    let [on_cpu, on_gpu] = [Cpu, Gpu].map(|backend| {
        let mut rig = Rig::new(backend);
        let cloths = busy_scene(&mut rig);
        let start: Vec<_> = cloths.iter().map(|&cloth| rig.positions(cloth)).collect();
        rig.frame_of(1);
        rig.run(0);
        assert_eq!(rig.errors(), []);
        start
            .into_iter()
            .zip(cloths)
            .map(|(start, cloth)| [start, rig.positions(cloth)])
            .collect::<Vec<_>>()
    });
    for ([start, cpu], [gpu_start, gpu]) in on_cpu.iter().zip(&on_gpu) {
        let (moved, gap) = (furthest_apart(start, cpu), furthest_apart(cpu, gpu));
        println!("moved up to {moved} m, and {gap} m apart");
        assert!(furthest_apart(start, gpu_start) < 1e-7 && moved > 1e-3 && gap < 1e-4);
    }
}

#[test]
fn they_agree_to_5_mm_on_settled_scenes() {
    let mut steps = 0;
    let [on_cpu, on_gpu] = [Cpu, Gpu].map(|backend| {
        let mut rig = Rig::new(backend);
        rig.settings().wind = Vec3::Z * 0.5;
        scenes::floor(rig.world_mut());
        rig.spawn((
            ClothCollider::cuboid(Vec3::new(0.3, 0.4, 0.6)),
            Transform::from_xyz(3.0, 0.0, 0.0),
        ));
        let at = |x: f32, y: f32| level(0.0).with_translation(Vec3::new(x, y, 0.0));
        let cloths = [
            rig.scene(|world| scenes::hanging_sheet(world, 24)),
            rig.cloth((sheet(0.5, 15), at(3.0, 0.22))),
            rig.cloth((sheet(0.5, 15), at(6.0, 0.02))),
            rig.cloth((sheet(0.2, 9), at(6.01, 0.07))),
        ];
        if backend == Cpu {
            rig.settle(&cloths);
            steps = rig.steps() as u32;
        }
        rig.run(steps - rig.steps() as u32);
        assert!(cloths.iter().all(|&it| rig.top_speed(it) < 0.01));
        cloths.map(|cloth| rig.positions(cloth))
    });
    for (cpu, gpu) in on_cpu.iter().zip(&on_gpu) {
        println!("{} m apart", furthest_apart(cpu, gpu));
        assert!(furthest_apart(cpu, gpu) < 0.005);
    }
}

#[test]
fn both_time_the_stages_that_run() {
    for backend in [Cpu, Gpu] {
        let mut rig =
            Rig::with(HeadlessOptions { gpu: with_timestamps(), ..options_for(backend) }, |_| ());
        rig.init_resource::<ClothProfile>();
        let cloth = rig.scene(|world| scenes::hanging_sheet(world, 20));
        let idle_stages = |rig: &mut Rig| {
            rig.run(2);
            let profile = rig.world().resource::<ClothProfile>();
            ClothStage::ALL
                .iter()
                .copied()
                .filter(|&it| profile.time(it).is_zero())
                .collect::<Vec<_>>()
        };
        assert_eq!(
            idle_stages(&mut rig),
            [ClothStage::Gas, ClothStage::Stitches, ClothStage::Ridges, ClothStage::Guard]
        );
        rig.insert(cloth, SelfCollision::Off);
        rig.spawn((ClothGrab::new(cloth, ClothPoint::vertex(399)), Transform::IDENTITY));
        let ball = rig.mesh(Tetrahedron::default().into());
        rig.spawn((ball, Pressure::new(1.0), SelfCollision::Off));
        rig.spawn(ClothCollider::cuboid(Vec3::splat(0.1)));
        assert_eq!(
            idle_stages(&mut rig),
            [ClothStage::Hash, ClothStage::Contacts, ClothStage::Guard]
        );
        rig.spawn((sheet(0.1, 2), SelfCollision::Surface));
        assert_eq!(idle_stages(&mut rig), [ClothStage::Hash]);
    }
}

#[test]
fn a_collider_whose_mesh_left_the_main_world_outlasts_a_change_of_backend() {
    let mut rig = Rig::new(Gpu);
    let mut floor = Mesh::from(Plane3d::new(Vec3::Y, Vec2::ONE));
    floor.asset_usage = bevy::asset::RenderAssetUsages::RENDER_WORLD;
    let parts = rig.mesh_collider(floor);
    rig.spawn(parts);
    let cloth = rig.cloth((sheet(0.3, 5), UNDAMPED, level(0.02)));
    for backend in [Gpu, Cpu] {
        rig.insert_resource(backend);
        rig.run(20);
        assert!(center(&rig.positions(cloth)).y > 0.0 && rig.errors().is_empty());
    }
}

#[test]
fn the_systems_that_share_data_run_in_one_order() {
    let rig = Rig::new(Gpu);
    let (mut count, mut unordered) = (0, Vec::new());
    for (_, schedule) in rig.world().resource::<Schedules>().iter() {
        let names =
            schedule.systems().into_iter().flatten().map(|(key, it)| (key, it.name().to_string()));
        let ours: std::collections::HashMap<_, _> =
            names.filter(|it| it.1.starts_with("bevy_drape::")).collect();
        let conflicts = schedule.graph().conflicting_systems().0.iter();
        unordered.extend(
            conflicts.filter_map(|(a, b, _)| Some([ours.get(a)?.clone(), ours.get(b)?.clone()])),
        );
        count += ours.len();
    }
    assert!(count > 80 && unordered.is_empty(), "of {count}: {unordered:#?}");
}
