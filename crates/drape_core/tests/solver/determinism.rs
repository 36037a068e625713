//! The results depend neither on the threads, nor by more than rounding on the instruction set.

use bevy_math::{Affine3A, prelude::*};
use drape_core::cpu::CpuSolver;
use fearless_simd::Level;

use crate::{
    rig::{Mesh, Rig, SelfCollision, sphere},
    scenes::SCENES,
};

#[test]
fn thread_counts_agree_to_the_bit_in_every_scene() {
    let mut most_threads = 0;
    for scene in &SCENES {
        let [alone, shared] = [1, 3].map(|threads| {
            let mut rig = (scene.build)();
            rig.threads = threads;
            most_threads = most_threads.max(rig.run(12));
            assert!(!rig.cloth(0).state.summary.has_blown_up(), "{}", scene.name);
            rig.checksum()
        });
        assert_eq!(alone, shared, "{}", scene.name);
    }
    assert_eq!(most_threads, 3);
}

/// Two steps of a windblown sheet that starts out pressed on another, over a ball.
fn positions_with(level: Level, mode: SelfCollision) -> Vec<Vec3> {
    let mut rig = Rig { solver: CpuSolver::with_simd_level(level), ..Rig::new(10) };
    (rig.inputs.wind, rig.inputs.air_density) = (Vec3::NEG_ONE, 1.2);
    rig.frame.colliders.push(sphere(-0.3 * Vec3::Z, 0.3));
    let sheet = |vertices: u32| Mesh::sheet(Vec2::ONE, UVec2::splat(vertices));
    let back = rig.add_pinned_cloth(&sheet(21), mode, |it| it.y > 0.499);
    // Between parallel edges, rounding would choose the closest points.
    let askew = Affine3A::from_rotation_translation(Quat::from_rotation_z(0.3), 0.04 * Vec3::Z);
    let front = rig.add_cloth(&sheet(30).mapped(askew), mode);
    if mode == SelfCollision::Surface {
        rig.params(back).surface_thickness = 0.045;
    } else {
        rig.params(back).thickness = 0.045;
    }
    rig.run(2);
    rig.positions(front)
}

#[test]
fn instruction_sets_agree_and_to_the_bit_if_they_fuse() {
    let widest = Level::new();
    #[cfg(target_arch = "aarch64")]
    assert!(widest.as_neon().is_some());
    for mode in [SelfCollision::Particles, SelfCollision::Surface] {
        let expected = positions_with(widest, mode);
        assert!(expected.iter().any(|it| it.z > 0.043), "the sheets push each other apart");
        #[cfg(target_arch = "x86_64")]
        if let Some(avx2) = widest.as_avx2() {
            assert_eq!(positions_with(Level::Avx2(avx2), mode), expected);
        }
        let plain = positions_with(Level::baseline(), mode);
        assert!(plain.iter().zip(&expected).all(|(a, b)| a.distance(*b) < 1e-4));
    }
}
