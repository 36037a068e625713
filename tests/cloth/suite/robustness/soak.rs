//! Everything at once and at random. `DRAPE_SOAK` sets the seconds of game time, and `DRAPE_SEED` the seed.

use std::time::Duration;

use bevy::ecs::entity_disabling::Disabled;
use drape_support::scenes::{self, level};

use super::*;

const STANDS: usize = 5;
/// In s: after each such spell the stage is cleared, and memory is compared.
fn spell_seconds() -> u32 {
    sized(15, 2)
}

/// A place for one cloth, with its wearer and a ball. Every other wearer is a vehicle.
struct Stand {
    home: Vec3,
    wearer: Entity,
    ball: Entity,
    cloth: Option<Entity>,
    /// A grab or a seam.
    tie: Entity,
    brooch: Entity,
    snapshot: Option<ClothSnapshot>,
}

struct Soak {
    rig: Rig,
    rng: fastrand::Rng,
    stands: Vec<Stand>,
}

impl Soak {
    fn spawn(&mut self, index: usize) {
        let Self { rig, rng, stands } = self;
        let stand = &mut stands[index];
        stand.cloth.take().map(|it| rig.world_mut().despawn(it));
        // At full size, one in a while is large enough to be built in the background.
        let side = if rng.u8(..25) == 0 { sized(46, 12) } else { rng.u32(4..sized(16, 8)) };
        let at = rig.get::<Transform>(stand.wearer).translation;
        let pins = [Pins::default(), Pins::above(0.3), Pins::above(0.3).attached_to(stand.wearer)];
        let place = if rng.bool() {
            level(0.0).with_translation(at)
        } else {
            Transform::from_translation(at)
        };
        let motion =
            ClothMotion::default().with_settle_seconds(if rng.u8(..8) == 0 { 0.2 } else { 0.0 });
        stand.cloth =
            Some(rig.cloth((sheet(0.6, side), pins[rng.usize(..3)].clone(), place, motion)));
        if index > 2 {
            rig.insert(stand.cloth.unwrap(), ClothRole::Rigged);
        }
        rig.insert(stand.brooch, ClothAttachment::new(stand.cloth.unwrap(), ClothPoint::vertex(9)));
        stand.snapshot = None;
    }

    fn meddle(&mut self) {
        let index = self.rng.usize(..STANDS);
        let (Some(cloth), action @ 1..) = (self.stands[index].cloth, self.rng.u8(..20)) else {
            return self.spawn(index);
        };
        let Self { rig, rng, stands } = self;
        let other = stands[(index + 1) % STANDS].cloth.unwrap_or(cloth);
        let Stand { home, wearer, ball, tie, .. } = stands[index];
        let (near, way) = (rig.get::<Transform>(wearer).translation, random_vector(rng));
        match action {
            1 => _ = rig.world_mut().despawn(stands[index].cloth.take().unwrap()),
            2 => {
                let far = if rng.bool() { 5000.0 * way.with_y(0.0) } else { Vec3::ZERO };
                let place = Transform::from_translation(home + far)
                    .with_rotation(Quat::from_rotation_y(3.0 * way.y));
                rig.insert(
                    wearer,
                    (place, [ClothTeleport::KeepShape, ClothTeleport::ResetShape][rng.usize(..2)]),
                );
            }
            3 => {
                rig.world_mut().get_mut::<Transform>(wearer).unwrap().translation +=
                    0.3 * way.with_y(0.0)
            }
            4 => rig.insert(ball, Transform::from_translation(near + 0.5 * way)),
            5 => {
                let preset = Fabric::PRESETS[rng.usize(..Fabric::PRESETS.len())].1;
                rig.insert(cloth, preset.with_strength(rng.bool().then(|| 1.0 + 30.0 * rng.f32())));
            }
            // `Surface` is slow, and so rare.
            6 => rig.insert(cloth, MODES[rng.usize(..7) / 3]),
            7 => rig
                .insert(cloth, Pins::vertices([rng.u32(..16), rng.u32(..16)]).attached_to(wearer)),
            8 | 9 => {
                let (edge, at) = (
                    random_vector(rng),
                    rig.get::<ClothReadback>(cloth)
                        .positions()
                        .first()
                        .map_or(near, |it| it.midpoint(near)),
                );
                let [from, to] = [-way, way].map(|it| [at + it - edge, at + it + edge]);
                rig.world_mut().write_message(ClothCut::stroke(from, to));
            }
            10 => rig.insert(
                tie,
                (
                    ClothGrab::new(cloth, ClothPoint::vertex(rng.u32(..16))),
                    Transform::from_translation(near + way),
                ),
            ),
            11 => rig.insert(tie, ClothSeam::new(cloth, other, [[rng.u32(..16), rng.u32(..16)]])),
            12 => _ = rig.world_mut().entity_mut(tie).remove::<(ClothGrab, ClothSeam)>(),
            13 => rig.world_mut().get_mut::<ClothForces>(cloth).unwrap().apply_impulse(0.2 * way),
            14 if rng.u8(..3) == 0 => rig.insert(cloth, Disabled),
            14 => _ = rig.world_mut().entity_mut(cloth).remove::<Disabled>(),
            15 => match stands[index].snapshot.take() {
                Some(snapshot) => rig.insert(cloth, RestoreClothSnapshot(snapshot)),
                None => rig.insert(cloth, TakeClothSnapshot),
            },
            16 => rig.insert(
                cloth,
                ClothLod::default()
                    .with_pauses_unseen(rng.bool())
                    .with_distance(rng.bool().then(|| 4.0 * rng.f32())),
            ),
            17 => {
                let wind = if rng.bool() { 8.0 * way } else { Vec3::ZERO };
                let substeps = [Some(3), Some(8), None][rng.usize(..3)];
                *rig.settings() = ClothSettings::default()
                    .with_wind(wind)
                    .with_gusts(rng.f32())
                    .with_turbulence(0.3 * rng.f32())
                    .with_substeps(substeps);
            }
            _ => self.pause(),
        }
    }

    /// Either clock stands still for some frames, while the meddling goes on.
    fn pause(&mut self) {
        let is_own = self.rng.bool();
        for is_paused in [true, false] {
            self.rig.world_mut().resource_mut::<ClothClock>().paused = is_paused && is_own;
            let mut time = self.rig.world_mut().resource_mut::<Time<Virtual>>();
            time.set_relative_speed(if is_paused && !is_own { 0.0 } else { 1.0 });
            if is_paused {
                self.meddle();
                self.frame();
            }
        }
    }

    fn frame(&mut self) {
        let milliseconds = [4, 7, 16, 17, 33, 33, 50, 100, 100, 700][self.rng.usize(..10)];
        self.rig.frame(Duration::from_millis(milliseconds));
        let taken: Vec<_> =
            self.rig.world_mut().resource_mut::<Messages<ClothSnapshotTaken>>().drain().collect();
        for stand in &mut self.stands {
            let own = taken.iter().find(|it| Some(it.cloth) == stand.cloth);
            stand.snapshot = own.map(|it| it.snapshot.clone()).or(stand.snapshot.take());
            let Some(cloth) = stand.cloth else { continue };
            let bounds = self.rig.world().get::<bevy::camera::primitives::Aabb>(cloth);
            assert!(
                is_finite(&self.rig, cloth)
                    && self.rig.get::<Transform>(stand.brooch).is_finite()
                    && bounds.is_none_or(|it| (it.center + it.half_extents).is_finite())
            );
        }
    }

    /// Despawns every cloth, and gives what is then held.
    fn clear(&mut self) -> [u64; 3] {
        for stand in &mut self.stands {
            stand.cloth.take().map(|it| self.rig.world_mut().despawn(it));
        }
        (0..4).for_each(|_| self.rig.frame_of(1));
        let world = self.rig.world();
        [
            self.rig.solver_bytes(),
            world.resource::<Assets<Mesh>>().len() as u64,
            world.entities().count_spawned().into(),
        ]
    }
}

/// In bytes, where the system tells.
fn resident_memory() -> Option<u64> {
    let pages = std::fs::read_to_string("/proc/self/statm").ok()?;
    Some(4096 * pages.split(' ').nth(1)?.parse::<u64>().ok()?)
}

#[test]
fn nothing_panics_turns_to_nan_or_leaks() {
    if !is_alone() {
        return;
    }
    let mut rig = Rig::new(BACKEND);
    rig.insert_resource(ClothSleep::default().with_seconds(0.3));
    rig.settings().substeps = Some(8);
    scenes::floor(rig.world_mut());
    rig.eye();
    let stand = |index: usize| {
        let home = Vec3::new(0.5 * index as f32, 0.7, 0.2 * index as f32);
        let collider =
            [ClothCollider::sphere(0.2), ClothCollider::cuboid(Vec3::splat(0.2))][index % 2];
        let [wearer, ball, tie, brooch] = [home, home.with_y(0.1), home, home]
            .map(|it| rig.spawn(Transform::from_translation(it)));
        rig.insert(ball, (collider, ReportClothContacts));
        if index % 2 == 1 {
            rig.insert(wearer, WindZone::sphere(1.0, Vec3::ZERO).with_shelter(1.0));
        }
        Stand { home, wearer, ball, cloth: None, tie, brooch, snapshot: None }
    };
    let stands = (0..STANDS).map(stand).collect();
    let mut soak =
        Soak { rig, rng: fastrand::Rng::with_seed(number_from("DRAPE_SEED", 1).into()), stands };

    let (mut held, mut resident) = (Vec::new(), Vec::new());
    let seconds = spell_seconds();
    for spell in 1..=number_from("DRAPE_SOAK", 4 * seconds).div_ceil(seconds).max(4) {
        while soak.rig.steps() < u64::from(60 * seconds * spell) {
            (0..soak.rng.u8(..3)).for_each(|_| soak.meddle());
            soak.frame();
        }
        held.push(soak.clear());
        resident.extend(resident_memory());
    }

    let errors = soak.rig.errors();
    use ClothProblem::*;
    // On a busy machine the random frame times can pass for a real clock's, and work is shed.
    let is_warning = |it: &&ClothError| {
        matches!(it.problem, ContactsCut { .. } | TooFast | Intersecting | HeldStill | Overloaded)
    };
    assert_eq!(errors.iter().find(|it| !is_warning(it)), None);
    let peaks = |values: &[u64]| {
        [&values[..values.len() / 2], &values[values.len() / 2..]]
            .map(|it| it.iter().copied().max().unwrap_or(0))
    };
    let [bytes, meshes, entities] =
        [0, 1, 2].map(|column| peaks(&held.iter().map(|it| it[column]).collect::<Vec<_>>()));
    let resident = peaks(&resident);
    println!(
        "{} steps, {} warnings; in each half {bytes:?} bytes in the solver and {resident:?} resident",
        soak.rig.steps(),
        errors.len()
    );
    assert!(
        bytes[1] <= bytes[0] + bytes[0] / 2 && meshes[1] == meshes[0] && entities[1] == entities[0]
    );
    assert!(resident[1] <= resident[0] + (16 << 20));
}
