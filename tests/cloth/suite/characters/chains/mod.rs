//! Bone chains. An app is slow to start on the GPU, so each test has many chains in one.

mod collisions;
mod faults;
mod figures;
mod frames;
mod physics;
mod real_meshes;

use bevy::prelude::*;
use bevy_drape::prelude::*;
use drape_support::chains::bones;

use super::BACKEND;
use crate::rig::*;

const GRAVITY: f32 = 9.81;

/// A straight chain of bones that have no rotation of their own.
struct Chain {
    /// The parent of the root, which has the `ClothChains`.
    holder: Entity,
    bones: Vec<Entity>,
    /// Each bone in its own space.
    step: Vec3,
}

impl Chain {
    fn new(rig: &mut Rig, place: Transform, step: Vec3, count: usize, chains: ClothChains) -> Self {
        let holder = rig.spawn(place);
        let bones = bones(rig.world_mut(), holder, Vec3::ZERO, step, count);
        let mut chains = chains;
        chains.roots = vec![bones[0]];
        rig.insert(holder, chains);
        Self { holder, bones, step }
    }

    /// Four bones of 10 cm that stick out along +X from `place`.
    fn level(rig: &mut Rig, place: Vec3, chains: ClothChains) -> Self {
        Self::new(rig, Transform::from_translation(place), 0.1 * Vec3::X, 4, chains)
    }

    /// The same, hanging down.
    fn hanging(rig: &mut Rig, place: Vec3, chains: ClothChains) -> Self {
        Self::new(rig, Transform::from_translation(place), 0.1 * Vec3::NEG_Y, 4, chains)
    }

    fn joints(&self, rig: &Rig) -> Vec<Vec3> {
        joints_of(rig, &self.bones, self.step)
    }

    fn tip(&self, rig: &Rig) -> Vec3 {
        self.joints(rig)[self.bones.len()]
    }

    /// In degrees: the angle of each bone from `direction`.
    fn angles_from(&self, rig: &Rig, direction: Vec3) -> Vec<f32> {
        let angle = |it: &[Vec3]| (it[1] - it[0]).angle_between(direction).to_degrees();
        self.joints(rig).windows(2).map(angle).collect()
    }

    #[track_caller]
    fn assert_points_along(&self, rig: &Rig, direction: Vec3, degrees: f32) {
        let angles = self.angles_from(rig, direction);
        assert!(greatest(angles.clone()) <= degrees, "{angles:?} from {direction}");
    }
}

/// Where each bone is drawn, and then the tip of the last, which is at `tip` in its own space.
fn joints_of(rig: &Rig, bones: &[Entity], tip: Vec3) -> Vec<Vec3> {
    let pose = |&bone: &Entity| *rig.get::<GlobalTransform>(bone);
    let heads = bones.iter().map(|it| pose(it).translation());
    heads.chain(bones.last().map(|it| pose(it) * tip)).collect()
}

/// Points at every twentieth of the way along some segments.
fn points_along(joints: &[Vec3]) -> impl Iterator<Item = Vec3> {
    joints.windows(2).flat_map(|it| (0..=20).map(|k| it[0].lerp(it[1], k as f32 / 20.0)))
}

/// Chains that hang like ropes.
fn limp() -> ClothChains {
    ClothChains::default().with_pull(0.0).with_max_angle(std::f32::consts::PI)
}

/// The way that a bone with the default pull points at rest, if its animation has it along `animated`.
fn drooping(animated: Vec3) -> Vec3 {
    animated.normalize() * ClothChains::default().pull + GRAVITY * Vec3::NEG_Y
}
