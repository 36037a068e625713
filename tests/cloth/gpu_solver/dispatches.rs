//! What a step dispatches.

use bevy::prelude::*;
use bevy_drape::{ClothBaseline, prelude::*};
use drape_support::{
    crowd,
    props::row_of_flags,
    scenes::{self, level},
};

use crate::rig::*;

#[test]
fn one_cloth_or_a_thousand_take_at_most_50_dispatches() {
    let mut rig = Rig::new(ClothBackend::Gpu);
    rig.settings().substeps = Some(10);
    let mut cloths = vec![rig.scene(|world| scenes::hanging_sheet(world, 64))];
    rig.run(1);
    let for_one = rig.stats().dispatches_per_step;
    cloths.extend(
        (1..1000)
            .map(|it| rig.cloth((cape(), level(0.0).with_translation(Vec3::X * 2.0 * it as f32)))),
    );
    rig.run(1);
    let for_many = rig.stats().dispatches_per_step;
    println!("{for_one} dispatches for one cloth, {for_many} for 1,000");
    assert!((31..=50).contains(&for_one) && for_many <= 50);
    assert!(cloths.iter().all(|&cloth| rig.velocity(cloth).y < -0.1));
}

#[test]
fn a_hundred_characters_take_no_more_dispatches_than_one() {
    let mut rig = Rig::new(ClothBackend::Gpu);
    rig.add_systems(Update, crowd::stride);
    // Left to themselves, substeps follow how fast limbs swing at the moment.
    rig.settings().substeps = Some(10);
    let [one, hundred] = [1, 100].map(|count| {
        let world = rig.world_mut();
        let old: Vec<Entity> =
            world.query_filtered::<Entity, With<scenes::InScene>>().iter(world).collect();
        old.into_iter().for_each(|it| _ = world.despawn(it));
        crowd::crowd(world, count);
        rig.run(2);
        (rig.stats().particles, rig.stats().dispatches_per_step)
    });
    println!("{one:?} and {hundred:?}");
    assert!(hundred.0 == 29_900 && hundred.1 <= one.1);
}

#[test]
fn a_feature_adds_its_dispatches_only_while_it_is_in_use() {
    let mut rig = Rig::new(ClothBackend::Gpu);
    rig.settings().substeps = Some(10);
    rig.cloth((sheet(0.3, 10), SelfCollision::Off));
    scenes::floor(rig.world_mut());
    rig.spawn(ClothCollider::sphere(0.3));
    let dispatches = |rig: &mut Rig| {
        rig.run(2);
        rig.stats().dispatches_per_step
    };
    let plain = dispatches(&mut rig);
    assert_eq!(plain, 7 + 10);
    let ball = rig.mesh(Sphere::new(0.1).mesh().ico(2).unwrap());
    let extras: [(&dyn Fn(&mut Rig) -> Entity, u32); 3] = [
        (&|rig| rig.spawn(WindZone::default()), 1),
        (&|rig| rig.spawn(ClothCollider::cuboid(Vec3::ONE)), 10),
        // With gas, each substep ends in a dispatch of its own, and the step needs none more.
        (&|rig| rig.spawn((ball.clone(), Pressure::new(1.0), SelfCollision::Off)), 30 - 1),
    ];
    for (spawn, more) in extras {
        let extra = spawn(&mut rig);
        assert_eq!(dispatches(&mut rig), plain + more);
        rig.world_mut().despawn(extra);
        assert_eq!(dispatches(&mut rig), plain);
    }
}

#[test]
fn a_surface_takes_at_most_12_dispatches_more_in_each_substep() {
    let mut rig = Rig::new(ClothBackend::Gpu);
    let sheet = rig.scene(|world| scenes::hanging_sheet(world, 8));
    let [particles, surface] = [SelfCollision::Particles, SelfCollision::Surface].map(|mode| {
        rig.insert(sheet, mode);
        let [few, more] = [4, 5].map(|substeps| {
            rig.settings().substeps = Some(substeps);
            rig.run(2);
            rig.stats().dispatches_per_step
        });
        more - few
    });
    // The contacts between particles are left out, which is not to count in its favour.
    assert!(particles == 2 && (4..=12).contains(&(surface - (particles - 1))), "{surface}");
}

#[test]
fn twenty_flags_take_at_most_50_dispatches_and_55_barriers_a_frame() {
    let mut rig = Rig::new(ClothBackend::Gpu);
    rig.settings().substeps = Some(10);
    row_of_flags(rig.world_mut(), 20);
    rig.run(1);
    let flags = rig.cloths();
    let tips = |rig: &Rig| [flags[0], flags[19]].map(|it| center(&rig.drawn_positions(it)));
    let before = tips(&rig);
    (0..2).for_each(|_| rig.frame_of(1));
    let ClothStats { dispatches, copies, dispatches_per_step, .. } = *rig.stats();
    println!("{dispatches} dispatches and {copies} copies");
    assert!((dispatches_per_step + 1..=50).contains(&dispatches));
    assert!(copies > 0 && dispatches + copies <= 55);
    assert!(tips(&rig).iter().zip(before).all(|(now, before)| now.y < before.y));
}

#[test]
fn the_tests_run_within_webgpu_limits_when_asked_to() {
    let rig = Rig::new(ClothBackend::Gpu);
    let limits = rig.world().resource::<bevy::render::renderer::RenderDevice>().limits();
    let is_asked = std::env::var("WGPU_SETTINGS_PRIO").is_ok_and(|it| it == "webgpu");
    let is_within = limits.max_storage_buffers_per_shader_stage == 8
        && limits.max_compute_workgroup_storage_size == 16_384;
    assert!(is_within || !is_asked, "{limits:?}");
}

#[test]
fn the_baseline_drapes_as_the_patches_do() {
    let [ours, baseline] = [false, true].map(|is_baseline| {
        let mut rig = Rig::with(options_for(ClothBackend::Gpu), |app| {
            is_baseline.then(|| app.insert_resource(ClothBaseline));
        });
        let cloth = rig.cloth((
            sheet(0.5, 24),
            Pins::above(0.2),
            Fabric::LEATHER,
            SelfCollision::Off,
            level(0.0),
        ));
        let beads =
            ClothParticles::new((0..9).map(|it| Vec3::X * 0.05 * it as f32)).with_mass_each(0.01);
        let rope = rig.cloth((
            beads,
            ClothConstraints::from_links((0..8).map(|it| Link::new(it, it + 1))),
            Pins::vertices([0]),
        ));
        rig.run(15);
        ([cloth, rope].map(|it| rig.positions(it)).concat(), rig.stats().dispatches_per_step)
    });
    let gap = furthest_apart(&ours.0, &baseline.0);
    println!("{gap} m apart, in {} and {} dispatches", ours.1, baseline.1);
    assert!(gap < 0.01 && center(&ours.0).y < -0.05 && baseline.1 > 2 * ours.1);
}
