//! Self-collision's broad phase: it misses no contact, and searches the hash only where cloth is crowded.

use bevy::prelude::*;
use bevy_drape::{ClothProfile, prelude::*};
use drape_support::{grid::Grid, props::row_of_flags};

use crate::rig::*;

/// Free beads at random in a cube.
#[derive(Clone, Copy)]
struct Cloud {
    count: usize,
    /// In m, as is `thickness`.
    side: f32,
    thickness: f32,
}

/// Clouds that share a place, and whether any is so dense that its particles must search the hash.
const MIXTURES: [([Cloud; 2], bool); 5] = [
    ([Cloud { count: 150, side: 0.25, thickness: 0.02 }; 2], false),
    ([Cloud { count: 1100, side: 0.25, thickness: 0.02 }; 2], true),
    // Open tiles beside crowded ones: of one size, and coarser. Then crowded ones of two sizes.
    ([Cloud { count: 1100, side: 0.45, thickness: 0.02 }; 2], true),
    (
        [
            Cloud { count: 1100, side: 0.06, thickness: 0.01 },
            Cloud { count: 30, side: 0.4, thickness: 0.09 },
        ],
        true,
    ),
    (
        [
            Cloud { count: 30, side: 0.1, thickness: 0.01 },
            Cloud { count: 1100, side: 0.4, thickness: 0.07 },
        ],
        true,
    ),
];

/// Spawns a mixture around a corner of the grid of origins, and gives each cloud with its particles.
fn spawn_clouds(rig: &mut Rig, clouds: [Cloud; 2]) -> [(Entity, Vec<Vec3>); 2] {
    let mut rng = fastrand::Rng::with_seed(5);
    let middles = [Vec3::new(40.49, 0.49, -7.49), Vec3::new(40.51, 0.51, -7.51)];
    [0, 1].map(|index| {
        let (Cloud { count, side, thickness }, middle) = (clouds[index], middles[index]);
        let point = |_| side * (Vec3::new(rng.f32(), rng.f32(), rng.f32()) - 0.5);
        let points: Vec<Vec3> = (0..count).map(point).collect();
        let beads = ClothParticles::new(points.clone()).with_mass_each(1.0);
        let fabric = UNDAMPED.with_thickness(thickness);
        let cloud = rig.cloth((beads, fabric, Transform::from_translation(middle)));
        (cloud, points.iter().map(|it| it + middle).collect())
    })
}

fn weightless(backend: ClothBackend, substeps: u32) -> Rig {
    let mut rig = Rig::new(backend);
    *rig.settings() = ClothSettings::default().with_gravity(Vec3::ZERO).with_substeps(substeps);
    rig
}

fn despawn_all(rig: &mut Rig) {
    rig.cloths().into_iter().for_each(|it| _ = rig.world_mut().despawn(it));
}

#[test]
fn open_and_crowded_tiles_find_the_pairs_that_brute_force_does() {
    let mut rig = weightless(ClothBackend::Gpu, 1);
    for (clouds, is_crowded) in MIXTURES {
        let [(_, first), (_, second)] = spawn_clouds(&mut rig, clouds);
        rig.run(1);
        rig.frame_of(0);
        let size = clouds[0].thickness.max(clouds[1].thickness);
        let within = |reach: f32| {
            first
                .iter()
                .map(|a| second.iter().filter(|b| a.distance(**b) < reach).count())
                .sum::<usize>() as u32
        };
        let ClothStats { contacts, searches, .. } = *rig.stats();
        println!("{contacts} contacts of {}, in {searches} searches", within(size));
        assert!(contacts > 20 && (within(size - 1e-5)..=within(size + 1e-5)).contains(&contacts));
        assert_eq!(searches > 0, is_crowded);
        despawn_all(&mut rig);
    }
    assert_eq!(rig.errors(), []);
}

#[test]
fn clouds_that_pass_through_each_other_are_struck_as_on_the_cpu() {
    let mut rigs = [ClothBackend::Cpu, ClothBackend::Gpu].map(|it| weightless(it, 8));
    // At the lower speed the lists last for most of a step, and at the higher for one substep.
    for ((clouds, _), speed) in MIXTURES.into_iter().zip([3.0, 0.3, 1.0, 2.0, 2.0]) {
        let [on_cpu, on_gpu] = rigs.each_mut().map(|rig| {
            let [(thrown, start), (struck, _)] = spawn_clouds(rig, clouds);
            rig.run(0);
            let impulse = Vec3::X * speed * start.len() as f32;
            rig.world_mut().get_mut::<ClothForces>(thrown).unwrap().apply_impulse(impulse);
            rig.run(1);
            let velocities =
                [thrown, struck].map(|it| rig.get::<ClothReadback>(it).velocities().to_vec());
            despawn_all(rig);
            velocities.concat()
        });
        let strays = on_cpu.iter().zip(&on_gpu).filter(|(a, b)| a.distance(**b) > 0.01).count();
        let struck = on_cpu[clouds[0].count..].iter().filter(|it| it.length() > 0.05).count();
        println!("{strays} of {} differ, and {struck} were struck", on_cpu.len());
        assert!(struck >= 5 && 100 * strays <= on_cpu.len());
    }
}

#[test]
fn a_flag_in_the_wind_searches_nothing_and_moves_under_400_bytes() {
    let mut rig = Rig::new(ClothBackend::Gpu);
    rig.init_resource::<ClothProfile>().insert_resource(ClothSettings::default().with_substeps(10));
    row_of_flags(rig.world_mut(), 1);
    let flag = rig.cloths()[0];
    rig.insert(flag, ClothReadback::default());
    rig.run(24);
    let (mut searches, mut bytes) = (0, 0);
    for _ in 0..10 {
        rig.frame_of(1);
        searches += rig.stats().searches;
        bytes += rig.stats().bytes_moved_per_step + rig.stats().search_bytes;
    }
    let particle_substeps = 1000 * 10 * 10;
    println!("{searches} searches, and {} bytes", bytes / particle_substeps);
    assert!(rig.top_speed(flag) > 1.0 && rig.stats().search_bytes > 0);
    assert!(
        20 * searches <= particle_substeps && (200..=400).contains(&(bytes / particle_substeps))
    );
}

#[test]
fn a_heap_keeps_its_lists_while_the_rest_of_one_of_its_cloths_flies() {
    let mut rig = weightless(ClothBackend::Gpu, 10);
    // Five layers of one tile each. The last has a second tile of loose beads, far off.
    let layers = [0, 1, 2, 3, 4].map(|layer| {
        let mut grid = Grid::new(Vec2::new(0.62, 0.3), UVec2::new(32, 16));
        let loose: Vec<Vec3> = grid.positions.iter().map(|it| 5.0 * (it + Vec3::X)).collect();
        grid.positions.extend(loose.iter().filter(|_| layer == 4));
        rig.cloth((
            ClothParticles::new(grid.positions).with_mass_each(1.0),
            ClothConstraints::from_triangles(grid.triangles),
            UNDAMPED,
            Transform::from_xyz(0.0, 0.0, 0.005 * layer as f32),
        ))
    });
    rig.run(0);
    let mut forces = rig.world_mut().get_mut::<ClothForces>(layers[4]).unwrap();
    for bead in (512..1024).step_by(8) {
        forces.apply_impulse_at(ClothPoint::vertex(bead), Vec3::Y * 20.0);
    }
    rig.run(2);
    rig.frame_of(0);
    println!("{} searches at {}", rig.stats().searches, rig.velocity(layers[4]));
    assert!(rig.velocity(layers[4]).y > 1.0, "the cloth's mean motion is not the heap's");
    // Each crowded particle searches once, to make its list. The outer layers may be open.
    assert!((3 * 512..=5 * 512).contains(&rig.stats().searches));
}

#[test]
fn a_point_that_is_kicked_after_the_fabric_is_solved_strikes_as_on_the_cpu() {
    let [on_cpu, on_gpu] = [ClothBackend::Cpu, ClothBackend::Gpu].map(|backend| {
        let mut rig = weightless(backend, 1);
        let bead = |x: f32| {
            (ClothParticles::new([Vec3::X * x]).with_mass_each(0.01), UNDAMPED.with_thickness(0.02))
        };
        let [kicked, struck] = [0.0, 0.05].map(|x| rig.cloth(bead(x)));
        rig.run(2);
        let mut forces = rig.world_mut().get_mut::<ClothForces>(kicked).unwrap();
        forces.apply_impulse_at(ClothPoint::vertex(0), Vec3::X * 0.036);
        rig.run(1);
        rig.velocity(struck).x
    });
    assert!(on_cpu > 0.5 && (on_gpu - on_cpu).abs() < 0.01, "{on_cpu} and {on_gpu} m/s");
}
