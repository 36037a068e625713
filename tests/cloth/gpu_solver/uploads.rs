//! What goes up to the GPU, and when.

use std::num::NonZero;

use bevy::{
    prelude::*,
    render::render_resource::{BindGroupId, BufferId},
};
use bevy_drape::{ClothProfile, prelude::*};
use drape_support::{headless::HeadlessOptions, scenes::level};

use crate::rig::*;

/// What goes up for a step, and in the frames around it that take none.
fn uploaded(rig: &mut Rig) -> u64 {
    let of_frame = |steps: u32| {
        rig.frame_of(steps);
        rig.stats().uploaded_bytes
    };
    [0, 1, 0, 0].map(of_frame).iter().sum()
}

#[test]
fn a_cloth_that_comes_or_goes_uploads_no_other() {
    let mut rig = Rig::new(ClothBackend::Gpu);
    rig.settings().substeps = Some(1);
    for mode in [SelfCollision::Particles, SelfCollision::Surface] {
        let spawn = |rig: &mut Rig, index: u32| {
            rig.spawn((sheet(0.3, 8), Pins::above(0.15), mode, level(index as f32)))
        };
        let costs = [8, 100].map(|count| {
            let cloths: Vec<Entity> = (0..count).map(|it| spawn(&mut rig, it)).collect();
            rig.run(2);
            let steady = uploaded(&mut rig);
            rig.world_mut().despawn(cloths[cloths.len() - 1]);
            let leaving = uploaded(&mut rig);
            spawn(&mut rig, count);
            let coming = uploaded(&mut rig);
            rig.world_mut().despawn(cloths[1]);
            let from_the_middle = uploaded(&mut rig);
            rig.cloths().into_iter().for_each(|it| _ = rig.world_mut().despawn(it));
            rig.run(1);
            [steady, leaving, coming, from_the_middle]
        });
        println!("{mode:?}: {costs:?}");
        let [[steady, leaving, coming, from_the_middle], among_many] = costs;
        assert!(coming > 64 * 200 && steady.max(leaving).max(from_the_middle) < coming / 4);
        assert!(among_many.iter().zip(costs[0]).all(|(&many, few)| many <= few + 2048));
    }
}

#[test]
fn a_steady_frame_creates_no_buffer_or_bind_group_and_uploads_only_what_moves() {
    // Bevy numbers these across the whole process.
    if !is_alone() {
        return;
    }
    let created = |rig: &mut Rig, frame: &dyn Fn(&mut Rig, u32)| {
        let ids =
            || [NonZero::from(BufferId::new()).get(), NonZero::from(BindGroupId::new()).get()];
        (0..40).for_each(|it| frame(rig, it));
        let before = ids();
        (40..110).for_each(|it| frame(rig, it));
        [0, 1].map(|it| ids()[it] - before[it])
    };
    let options = HeadlessOptions { gpu: with_timestamps(), ..options_for(ClothBackend::Gpu) };
    let mut rig = Rig::with(options, |app| _ = app.init_resource::<ClothProfile>());
    *rig.settings() =
        ClothSettings::default().with_wind(Vec3::Z).with_turbulence(0.2).with_substeps(2);
    let by_bevy = created(&mut rig, &|rig, frame| rig.frame_of(frame % 3));

    let wearer = rig.spawn(ClothCollider::sphere(0.1));
    let (cloth, pins) = cape();
    rig.cloth((cloth, pins.attached_to(wearer), Fabric::default().with_strength(1e4)));
    rig.run(0);
    let walk = |rig: &mut Rig, frame: u32| {
        rig.insert(wearer, Transform::from_xyz(0.01 * frame as f32, 0.0, 0.0));
        rig.frame_of(frame % 3);
        assert!(frame < 40 || rig.stats().uploaded_bytes < 2500, "{}", rig.stats().uploaded_bytes);
    };
    assert_eq!(created(&mut rig, &walk), by_bevy);
}
