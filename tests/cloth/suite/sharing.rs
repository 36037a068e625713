//! Many cloths in one solver.

use bevy::{ecs::entity_disabling::Disabled, prelude::*};
use bevy_drape::prelude::*;
use drape_support::scenes::{self, level};

use super::{BACKEND, sized};
use crate::rig::*;

#[test]
fn two_runs_give_the_same_bits() {
    let run = || {
        let mut rig = Rig::new(BACKEND);
        rig.settings().substeps = Some(10);
        scenes::floor(rig.world_mut());
        let strip = rig.scene(|world| {
            scenes::piling_strip(world, sized(UVec2::new(20, 60), UVec2::new(8, 45)))
        });
        let cover = rig.cloth((sheet(0.4, 12), level(0.7)));
        let balloon = balloon_on_a_ridge(rig.world_mut());
        rig.run(90);
        assert!(center(&rig.positions(cover)).y < 0.15, "the sheet lies on the pile");
        [strip, cover, balloon]
            .map(|it| rig.positions(it))
            .concat()
            .iter()
            .map(|it| it.to_array().map(f32::to_bits))
            .collect::<Vec<_>>()
    };
    assert!(run() == run());
}

#[test]
fn churning_the_middle_cloth_changes_neither_the_others_nor_the_memory() {
    let cloth = sized(cape(), (sheet(1.0, 6), Pins::above(0.5)));
    let spawn = |rig: &mut Rig, x: f32| {
        rig.cloth((cloth.clone(), level(0.0).with_translation(Vec3::X * x)))
    };
    let mut calm = Rig::new(BACKEND);
    let expected = [0.0, 3.0, 6.0].map(|x| spawn(&mut calm, x));
    calm.run(400);

    let mut rig = Rig::new(BACKEND);
    let [first, mut middle, last] = [0.0, 3.0, 6.0].map(|x| spawn(&mut rig, x));
    rig.run(0);
    let mut memory = Vec::new();
    for _ in 0..100 {
        rig.insert(middle, Disabled);
        rig.frame_of(1);
        rig.world_mut().entity_mut(middle).remove::<Disabled>();
        rig.frame_of(1);
        rig.world_mut().despawn(middle);
        rig.frame_of(1);
        middle = spawn(&mut rig, 3.0);
        rig.frame_of(1);
        memory.push((rig.solver_bytes(), rig.world().resource::<Assets<Mesh>>().len()));
    }
    rig.run(0);
    assert!(
        rig.positions(first) == calm.positions(expected[0])
            && rig.positions(last) == calm.positions(expected[2])
    );
    assert!(memory[2].0 > 0 && memory[2..].iter().all(|&it| it == memory[2]), "{memory:?}");
    assert_eq!(rig.errors(), []);
}

#[test]
fn a_disabled_cloth_waits_out_of_the_way_and_carries_on() {
    let mut rig = Rig::new(BACKEND);
    let cloth = rig.cloth((sheet(1.0, 8), UNDAMPED, level(0.0)));
    let above = rig.cloth((sheet(1.0, 8), UNDAMPED, level(0.5)));
    rig.run(10);
    let before = rig.positions(cloth);
    rig.insert(cloth, Disabled);
    rig.run(20);
    assert!(rig.positions(cloth) == before && (rig.velocity(above).y + 0.5 * 9.81).abs() < 1e-3);
    rig.world_mut().entity_mut(cloth).remove::<Disabled>();
    rig.run(2);
    assert!((rig.velocity(cloth).y + 0.2 * 9.81).abs() < 1e-3);
}

#[test]
fn a_cloth_that_is_disabled_as_soon_as_it_is_built_hangs_from_its_pins_once_enabled() {
    let mut rig = Rig::new(BACKEND);
    rig.world_mut().add_observer(|added: On<Add, ClothInfo>, mut commands: Commands| {
        commands.entity(added.entity).insert(Disabled);
    });
    let walker = rig.spawn(Transform::IDENTITY);
    let cloth =
        rig.spawn((sheet(1.0, 8), Pins::above(0.5).attached_to(walker), ClothReadback::default()));
    (0..3).for_each(|_| rig.frame_of(1));
    assert!(rig.world().entity(cloth).contains::<Disabled>());
    rig.world_mut().entity_mut(cloth).remove::<Disabled>();
    rig.run(2);
    rig.insert(walker, Transform::from_xyz(0.0, 0.1, 0.0));
    rig.run(30);
    let top = rig.positions(cloth).iter().map(|it| it.y).fold(f32::MIN, f32::max);
    assert!((top - 0.6).abs() < 1e-3 && rig.errors().is_empty(), "{top}");
}

#[test]
fn buffers_that_grow_and_shrink_keep_a_running_cloth() {
    let run = |is_disturbed: bool| {
        let mut rig = Rig::new(BACKEND);
        let cloth = rig.scene(|world| scenes::hanging_sheet(world, 12));
        rig.run(10);
        let small = rig.solver_bytes();
        let visitor = is_disturbed.then(|| {
            rig.spawn((sheet(1.0, 50), Pins::above(0.5), Transform::from_xyz(9.0, 0.0, 0.0)))
        });
        rig.run(5);
        assert!(!is_disturbed || rig.solver_bytes() > small + 500_000);
        visitor.map(|visitor| rig.world_mut().entity_mut(visitor).remove::<Cloth>().id());
        rig.run(10);
        assert!(rig.solver_bytes() < 2 * small);
        assert!(visitor.is_none_or(|it| !rig.world().entity(it).contains::<Mesh3d>()));
        (rig.positions(cloth), rig.drawn_positions(cloth))
    };
    assert!(run(true) == run(false));
}
