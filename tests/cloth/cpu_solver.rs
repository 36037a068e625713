//! What holds of the CPU backend alone.

use std::{
    sync::{Arc, Barrier, mpsc},
    time::Duration,
};

use bevy::{
    prelude::*,
    tasks::{ComputeTaskPool, block_on},
    time::TimeUpdateStrategy,
};
use bevy_drape::prelude::*;
use drape_support::{
    grid::Grid,
    headless::{Headless, run_schedules_on_one_thread},
    scenes::{self, level},
};

use crate::rig::*;

#[test]
fn cloth_runs_under_minimal_plugins_alone() {
    let mut app = App::new();
    app.add_plugins((MinimalPlugins, ClothPlugin::default()));
    app.insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_secs(1) / 64));
    app.world_mut().spawn((ClothCollider::plane(), Transform::from_xyz(0.0, -1.0, 0.0)));
    let cloth = app.world_mut().spawn((sheet(1.0, 9), level(0.0), ClothReadback::default())).id();
    let from_mesh = app.world_mut().spawn(Cloth::Mesh(default())).id();
    (0..128).for_each(|_| app.update());

    let positions = app.world().get::<ClothReadback>(cloth).unwrap().positions();
    assert!(positions.len() == 81 && positions.iter().all(|it| (it.y + 0.998).abs() < 1e-4));
    let Some(ClothStatus::Failed(problem)) = app.world().get(from_mesh) else { panic!() };
    assert!(problem.to_string().contains("add `AssetPlugin` and `MeshPlugin`"));
}

#[test]
fn every_thread_count_gives_the_same_bits() {
    let run = |threads: usize| {
        let mut rig = Rig::new(ClothBackend::Cpu);
        rig.insert_resource(ClothThreads(Some(threads)));
        rig.settings().substeps = Some(10);
        scenes::floor(rig.world_mut());
        let strip = rig.scene(|world| scenes::piling_strip(world, UVec2::new(40, 100)));
        let cover = rig.cloth((sheet(0.5, 35), level(1.1)));
        let balloon = balloon_on_a_ridge(rig.world_mut());
        rig.run(120);
        assert!(center(&rig.positions(cover)).y < 0.2, "the sheet lies on the pile");
        assert_eq!(rig.stats().threads, threads.min(bevy::tasks::available_parallelism() + 1));
        bytemuck::cast_slice::<Vec3, u32>(
            &[strip, cover, balloon].map(|it| rig.positions(it)).concat(),
        )
        .to_vec()
    };
    let alone = run(1);
    assert!([2, 3, 2].into_iter().all(|threads| run(threads) == alone));
}

#[test]
fn a_step_is_taken_while_long_tasks_hold_all_of_bevys_pool() {
    // The pool belongs to the whole process.
    if !is_alone() {
        return;
    }
    let mut app = App::new();
    app.add_plugins((MinimalPlugins, ClothPlugin::default()));
    app.insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_secs(1) / 64));
    run_schedules_on_one_thread(&mut app);
    (0..4).for_each(|it| _ = app.world_mut().spawn((sheet(1.0, 45), level(it as f32))));
    (0..3).for_each(|_| app.update());

    let pool = ComputeTaskPool::get();
    let begun = Arc::new(Barrier::new(pool.thread_num() + 1));
    let hold = |_| {
        let ((release, released), begun) = (mpsc::channel(), begun.clone());
        let task = pool.spawn(async move {
            begun.wait();
            released.recv_timeout(Duration::from_secs(60))
        });
        (release, task)
    };
    let tasks: Vec<_> = (0..pool.thread_num()).map(hold).collect();
    begun.wait();
    (0..3).for_each(|_| app.update());
    assert!(app.world().resource::<ClothStats>().threads > 1);
    for (release, task) in tasks {
        assert!(release.send(()).is_ok() && block_on(task).is_ok(), "the step waited for the task");
    }
}

/// Allocations are counted for one thread.
fn run_on_this_thread(app: &mut App) {
    app.insert_resource(ClothThreads(Some(1)));
    run_schedules_on_one_thread(app);
}

#[test]
fn a_steady_step_allocates_nothing() {
    let allocations = |has_cloth: bool| {
        let mut app = Headless::minimal(run_on_this_thread).unwrap();
        let world = app.world_mut();
        let floor = scenes::floor(world);
        if has_cloth {
            balloon_on_a_ridge(world);
            let (cape, pins) = cape();
            world.spawn((cape, pins.attached_to(floor), ClothReadback::default()));
            scenes::piling_strip(world, UVec2::new(20, 100));
        }
        app.run(200).unwrap();
        let step = app.timestep();
        (0..5).for_each(|_| app.frame(step).unwrap());
        allocation_counter::measure(|| (0..50).for_each(|_| app.frame(step).unwrap())).count_total
    };
    assert_eq!(allocations(true), allocations(false), "Bevy's own are in both");
}

/// The bytes for each particle that further cloths take beside the first, as allocated and as reported. `pose` has that of
/// each cloth by its index.
fn bytes_of_further_cloths(side: u32, pose: impl Fn(f32) -> Transform) -> [f64; 2] {
    let held = |count: u32| {
        // Without mesh assets nothing is drawn, and the solver and the cloths' patterns are all there is.
        let mut app = App::new();
        app.add_plugins((MinimalPlugins, ClothPlugin::default()));
        run_on_this_thread(&mut app);
        let grid = Grid::new(Vec2::ONE, UVec2::splat(side));
        let constraints = ClothConstraints::from_triangles(grid.triangles);
        let cloth = (ClothParticles::new(grid.positions), constraints, Pins::above(0.5));
        for index in 0..count {
            app.world_mut().spawn((cloth.clone(), pose(index as f32)));
        }
        let measured = allocation_counter::measure(|| app.update()).bytes_current;
        let stats = app.world().resource::<ClothStats>();
        [measured as f64, (stats.cpu_bytes + stats.pattern_bytes) as f64]
    };
    let (few, many) = (held(1), held(9));
    let [measured, reported] = [0, 1].map(|it| (many[it] - few[it]) / f64::from(8 * side * side));
    println!("{measured} bytes a particle allocated, {reported} reported");
    [measured, reported]
}

#[test]
fn the_solver_holds_under_600_bytes_a_particle_and_knows_it() {
    let unlike = |index: f32| level(2.0 * index).with_scale(Vec3::splat(1.0 + 0.01 * index));
    let [measured, reported] = bytes_of_further_cloths(45, unlike);
    assert!(measured < 600.0 && (0.9..1.0).contains(&(reported / measured)));
}

fn somewhere_else(index: f32) -> Transform {
    let turn = Quat::from_euler(EulerRot::YXZ, 1.1 * index, 0.3 * index, 0.0);
    Transform::from_xyz(3.37 * index, 0.21 * index, -1.73 * index).with_rotation(turn)
}

#[test]
fn cloths_from_one_mesh_hold_one_copy_of_their_rest_data_however_they_are_placed_and_turned() {
    let [measured, reported] = bytes_of_further_cloths(44, somewhere_else);
    assert!(measured < 300.0 && (0.85..1.0).contains(&(reported / measured)));
}

#[test]
fn a_cut_new_pins_or_a_new_size_leave_the_cloths_that_shared_the_rest_data_alone() {
    let [changed, unchanged] = [true, false].map(|changes| {
        let mut rig = Rig::new(ClothBackend::Cpu);
        rig.settings().wind = Vec3::Z;
        let wearers = [0.0, 1.0, 2.0, 3.0].map(|it| rig.spawn(somewhere_else(it)));
        let cloths @ [cut, repinned, ..] = wearers.map(|wearer| {
            rig.cloth((sheet(1.0, 12), Pins::above(0.5).attached_to(wearer), ChildOf(wearer)))
        });
        rig.run(5);
        if changes {
            let [from, to] = [-1.0, 0.1].map(|y| [-1.0, 1.0].map(|z| Vec3::new(0.02, y, z)));
            rig.world_mut().write_message(ClothCut::stroke(from, to));
            rig.insert(repinned, Pins::vertices([0]).attached_to(wearers[1]));
            rig.insert(wearers[2], somewhere_else(2.0).with_scale(Vec3::splat(1.5)));
        }
        (0..10).for_each(|_| rig.run(2));
        assert!(rig.errors().is_empty() && (rig.positions(cut).len() > 144) == changes);
        cloths.map(|it| (rig.get::<ClothInfo>(it).area(), rig.positions(it)))
    });
    assert!(furthest_apart(&changed[1].1, &unchanged[1].1) > 0.1);
    assert!((changed[2].0 / unchanged[2].0 - 2.25).abs() < 0.01);
    assert!(changed[3] == unchanged[3]);
}

#[test]
fn a_hidden_cloth_is_not_written_until_it_is_shown() {
    let mut rig = Rig::new(ClothBackend::Cpu);
    let cloth = rig.cloth((sheet(1.0, 70), UNDAMPED, Visibility::Hidden));
    rig.run(30);
    assert!(center(&rig.drawn_positions(cloth)).length() < 1e-6);
    rig.world_mut().resource_mut::<ClothClock>().paused = true;
    rig.insert(cloth, Visibility::Visible);
    rig.frame_of(0);
    assert!(furthest_apart(&rig.drawn_positions(cloth), &rig.positions(cloth)) < 1e-5);
}

mod full_size {
    use super::*;

    #[test]
    #[ignore = "builds a million particles"]
    fn a_surface_past_the_limit_of_triangles_is_named_and_runs() {
        let mut rig = Rig::new(ClothBackend::Cpu);
        rig.settings().substeps = Some(1);
        let cloth = rig.cloth((sheet(10.0, 1002), SelfCollision::Surface));
        rig.run(1);
        assert!(
            rig.errors()[0].problem.to_string().contains("2000000 triangles")
                && rig.top_speed(cloth) > 0.1
        );
    }
}
