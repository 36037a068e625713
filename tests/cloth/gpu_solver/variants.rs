//! The GPU has several ways to take one step, and they give one result.

use bevy::{
    prelude::*,
    render::{
        RenderApp,
        mesh::allocator::MeshAllocator,
        renderer::RenderDevice,
        settings::{WgpuFeatures, WgpuLimits, WgpuSettings, WgpuSettingsPriority},
    },
};
use bevy_drape::prelude::*;
use drape_support::{
    headless::HeadlessOptions,
    scenes::{self, level},
};

use crate::rig::*;

fn on_device(gpu: WgpuSettings) -> Rig {
    Rig::with(HeadlessOptions { gpu, ..options_for(ClothBackend::Gpu) }, |_| ())
}

/// Drops a sheet of two tiles on a smaller one, among enough balls for the colliders' broad phase. It gives the
/// particles, and the dispatches of a step.
fn drop_sheets(mut rig: Rig) -> (Vec<Vec3>, u32) {
    rig.settings().substeps = Some(4);
    for index in 0..6 {
        rig.spawn((
            ClothCollider::sphere(0.1),
            Transform::from_xyz(0.15 * index as f32, -0.11, 0.0),
        ));
    }
    let lower = rig.cloth((sheet(0.2, 9), level(0.0)));
    let upper = rig.cloth((sheet(0.5, 24), Pins::vertices([0]), level(0.02)));
    rig.run(8);
    assert!(rig.stats().contacts > 10 && rig.errors().is_empty());
    ([lower, upper].map(|it| rig.positions(it)).concat(), rig.stats().dispatches_per_step)
}

#[test]
fn fusing_subgroups_and_large_workgroups_change_no_result() {
    let with = |priority| on_device(WgpuSettings { priority, ..default() });
    let (plain, dispatches) = drop_sheets(with(WgpuSettingsPriority::WebGPU));

    let extended = with(WgpuSettingsPriority::Functionality);
    let device = extended.world().resource::<RenderDevice>();
    assert!(device.limits().max_compute_invocations_per_workgroup >= 512);
    assert!(device.features().contains(WgpuFeatures::SUBGROUP));
    assert!(furthest_apart(&drop_sheets(extended).0, &plain) < 1e-6);

    let mut unfused = with(WgpuSettingsPriority::WebGPU);
    let mesh = unfused.mesh_collider(Tetrahedron::default());
    unfused.spawn((mesh, Transform::from_xyz(50.0, 0.0, 0.0)));
    let (apart, more) = drop_sheets(unfused);
    // A mesh brings feature edges too.
    assert!(furthest_apart(&apart, &plain) < 1e-6 && more == dispatches + 2 * 4 - 1);
}

#[test]
fn one_workgroup_takes_the_late_rounds_of_ccd_as_their_own_dispatches_do() {
    // News of busy rounds comes back between frames, so a single long frame has none.
    let [(at_once, few), (by_steps, many)] = [4, 1].map(|steps_a_frame| {
        let mut rig = Rig::new(ClothBackend::Gpu);
        *rig.settings() =
            ClothSettings::default().with_substeps(2).with_gravity(Vec3::NEG_Y * 300.0);
        scenes::floor(rig.world_mut());
        let layers = [1, 2, 3, 4].map(|layer| {
            let mut place = level(0.03 * layer as f32);
            place.rotate_y(0.4 * layer as f32);
            rig.cloth((sheet(0.2, 6), SelfCollision::Surface, place))
        });
        rig.run(0);
        (0..4 / steps_a_frame).for_each(|_| rig.frame_of(steps_a_frame));
        rig.run(0);
        (layers.map(|it| rig.positions(it)).concat(), rig.stats().dispatches_per_step)
    });
    println!("{few} and {many} dispatches");
    assert!(many >= few + 8 && at_once == by_steps);
}

#[test]
fn vertices_reach_a_mesh_in_a_buffer_that_is_too_large_to_bind() {
    let limits = WgpuLimits { max_storage_buffer_binding_size: 1 << 20, ..default() };
    let mut rig = on_device(WgpuSettings { constrained_limits: Some(limits), ..default() });
    rig.settings().substeps = Some(2);
    let first = rig.cloth((sheet(1.0, 2), SelfCollision::Off));
    rig.run(1);
    // An ordinary mesh with the cloth's layout fills its buffer to 100 vertices short of the limit.
    let own = rig.drawn_mesh(first).clone();
    let mut filler = own.clone();
    let copies = ((1 << 20) / own.get_vertex_size() as usize - 100) / own.count_vertices();
    (1..copies).for_each(|_| filler.merge(&own).unwrap());
    let filler: Handle<Mesh> = rig.world_mut().add_asset(filler);
    rig.run(1);
    let across = rig.cloth((sheet(1.0, 20), SelfCollision::Off));
    rig.run(6);
    let allocator = rig.sub_app(RenderApp).world().resource::<MeshAllocator>();
    let range = allocator.mesh_vertex_slice(&rig.get::<Mesh3d>(across).id()).unwrap().range;
    assert!(range.contains(&((1 << 20) / own.get_vertex_size() as u32)) && filler.is_strong());
    // A frame shows the start of the last step, which is a fall of 1.5 cm from its end.
    let falls = rig
        .drawn_positions(across)
        .into_iter()
        .zip(rig.positions(across))
        .map(|(drawn, end)| drawn - end);
    assert!(greatest(falls.map(|it| it.distance(Vec3::Y * 0.015))) < 0.002);
}
