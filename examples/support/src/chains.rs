//! Bone chains made in code, and what a crowd that wears them costs.

use std::{f32::consts::TAU, fmt, time::Instant};

use bevy::prelude::*;
use bevy_drape::{ChainJoin, prelude::*};

use crate::{
    crowd::{bare_jogger, stride},
    headless::{Headless, run_schedules_on_one_thread},
    scenes::hanging_sheet,
    timing::milliseconds,
};

const JOGGERS: u32 = 100;
/// The chains of a jogger's skirt and of its hair, and the bones in each: 60 in all.
const PLEATS: u32 = 12;
const LOCKS: u32 = 3;
const BONES_PER_CHAIN: usize = 4;
/// A frame counts at its fastest round, which leaves out what else the machine does.
const ROUNDS: u32 = 5;

/// Spawns `count` bones in a line: the first at `start` in the space of `parent`, and each next one `step` further.
pub fn bones(
    world: &mut World,
    parent: Entity,
    start: Vec3,
    step: Vec3,
    count: usize,
) -> Vec<Entity> {
    let (mut parent, mut offset) = (parent, start);
    let bone = |_| {
        parent = world.spawn((Transform::from_translation(offset), ChildOf(parent))).id();
        offset = step;
        parent
    };
    (0..count).map(bone).collect()
}

/// The chains of a flared skirt 0.44 m long, in order around `hips`.
pub fn skirt(world: &mut World, hips: Entity, count: u32) -> Vec<Vec<Entity>> {
    let pleat = |index: u32| {
        let outwards = Quat::from_rotation_y(TAU * (index as f32 + 0.5) / count as f32) * Vec3::Z;
        bones(world, hips, 0.17 * outwards, 0.03 * outwards - 0.106 * Vec3::Y, BONES_PER_CHAIN)
    };
    (0..count).map(pleat).collect()
}

/// Joggers with eight capsules and 60 bones each, in a skirt and three locks of hair. The bones swing if `has_chains`.
pub fn chained_crowd(world: &mut World, count: u32, has_chains: bool) {
    for index in 0..count {
        let (root, [hips, ..]) = bare_jogger(world, index);
        world.entity_mut(root).insert(ClothWearer);
        let head = world.spawn((Transform::from_xyz(0.0, 0.65, 0.0), ChildOf(hips))).id();
        let pleats: Vec<Entity> = skirt(world, hips, PLEATS).iter().map(|it| it[0]).collect();
        let lock = |index: u32| {
            let start = Vec3::new(0.05 * (index as f32 - 1.0), 0.02, -0.11);
            bones(world, head, start, Vec3::new(0.0, -0.1, -0.02), BONES_PER_CHAIN)[0]
        };
        let locks: Vec<Entity> = (0..LOCKS).map(lock).collect();
        if has_chains {
            world.entity_mut(hips).insert(ClothChains::new(pleats).with_join(ChainJoin::Ring));
            world.entity_mut(head).insert(ClothChains::new(locks));
        }
    }
}

/// The mean times of a frame of one step, in ms.
pub struct ChainCost {
    hang: f64,
    without: f64,
    with: f64,
}

/// Times the crowd without its `ClothChains` and with them, and the 64×64 hang, in apps without a renderer.
pub fn time_chains(steps: u32) -> Result<ChainCost, String> {
    let scenes: [fn(&mut World); 3] = [
        |world| {
            let sheet = hanging_sheet(world, 64);
            world.entity_mut(sheet).insert((SelfCollision::Off, ClothSubsteps(10)));
        },
        |world| chained_crowd(world, JOGGERS, false),
        |world| chained_crowd(world, JOGGERS, true),
    ];
    let mut fastest = scenes.map(|_| vec![f64::MAX; steps as usize]);
    for _ in 0..ROUNDS {
        for (spawn, times) in scenes.iter().zip(&mut fastest) {
            let mut app = Headless::minimal(|app| {
                app.add_plugins(TransformPlugin).insert_resource(ClothThreads(Some(1)));
                run_schedules_on_one_thread(app.add_systems(Update, stride));
            })?;
            spawn(app.world_mut());
            app.run(1)?;
            for time in times {
                let (start, timestep) = (Instant::now(), app.timestep());
                app.frame(timestep)?;
                *time = time.min(milliseconds(start.elapsed()));
            }
        }
    }
    let [hang, without, with] = fastest.map(|it| it.iter().sum::<f64>() / f64::from(steps));
    Ok(ChainCost { hang, without, with })
}

impl fmt::Display for ChainCost {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let rows = [
            ("64×64 hang", self.hang),
            ("100 joggers with 60 still bones each", self.without),
            ("The same, with `ClothChains`", self.with),
            ("The chains' cost", self.with - self.without),
        ];
        write!(out, "| Scene | ms a frame | Ratio |\n|---|---|---|")?;
        rows.iter().try_for_each(|(title, time)| {
            write!(out, "\n| {title} | {time:.2} | {:.2} |", time / self.hang)
        })
    }
}
