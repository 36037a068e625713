//! State hashes: a checksum of all that a game can see of its cloth, frame by frame. A change that only moves or
//! renames code leaves every one as it was.

use std::{f32::consts::FRAC_PI_2, fmt::Debug};

use bevy::{
    camera::{CameraOutputMode, RenderTarget, primitives::Aabb},
    prelude::*,
};
use bevy_drape::prelude::*;
use drape_support::{headless::Headless, timing::has_begun};

/// A scene that changes while it runs.
pub type Script = fn(&mut Recorder) -> Result<(), String>;

/// What the gallery's scenes leave out.
pub const SCRIPTS: [(&str, Script); 7] = [
    ("Forces and a grab", forces_and_a_grab),
    ("A seam, and settling", seam_and_settling),
    ("A wearer that teleports", teleporting_wearer),
    ("Tears, a cut and a snapshot", tears_and_a_snapshot),
    ("New pins", new_pins),
    ("Sleep and waking", sleep_and_waking),
    ("Distant and unseen", distant_and_unseen),
];

/// Runs frames, and sums up what each leaves.
#[derive(Deref, DerefMut)]
pub struct Recorder {
    #[deref]
    app: Headless,
    sum: crc32fast::Hasher,
}

impl Recorder {
    pub fn new(app: Headless) -> Self {
        Self { app, sum: default() }
    }

    pub fn hash(self) -> u32 {
        self.sum.finalize()
    }

    /// Runs a frame for each of `half_steps`, so that some frames take no step and some draw between two.
    pub fn frames(&mut self, half_steps: &[u32]) -> Result<(), String> {
        for &count in half_steps {
            let length = self.timestep() * count / 2;
            self.frame(length)?;
            self.record_frame();
        }
        Ok(())
    }

    /// Waits for the scene that is being spawned, and has all its cloths read back.
    pub fn await_scene(&mut self) -> Result<(), String> {
        self.wait_until("the scene", has_begun)?;
        let world = self.world_mut();
        let cloths: Vec<Entity> =
            world.query_filtered::<Entity, With<Cloth>>().iter(world).collect();
        world.insert_batch(cloths.into_iter().map(|cloth| (cloth, ClothReadback::default())));
        self.run(0)
    }

    /// The cloths' sums are sorted, since their entities differ with the number of the plugin's resources.
    fn record_frame(&mut self) {
        let world = self.app.world_mut();
        let mut cloths =
            world.query::<(&ClothReadback, &ClothStatus, &ClothActivity, &Aabb, &Mesh3d)>();
        let meshes = world.resource::<Assets<Mesh>>();
        let sum_of = |(readback, status, activity, bounds, mesh): (_, _, _, _, &Mesh3d)| {
            let vertices = meshes.get(mesh).map(Mesh::create_packed_vertex_buffer_data);
            checksum(&(
                readback,
                status,
                activity,
                bounds,
                vertices.as_deref().map(crc32fast::hash),
            ))
        };
        let mut sums: Vec<u32> = cloths.iter(world).map(sum_of).collect();
        let mut chains = world.query::<&ClothChains>();
        let mut children = world.query::<&Children>();
        let children = children.query(world);
        for &root in chains.iter(world).flat_map(|it| &it.roots) {
            let bones = children.iter_descendants(root);
            sums.extend(bones.map(|it| checksum(&world.get::<GlobalTransform>(it))));
        }
        sums.sort_unstable();
        let stats = world.resource::<ClothStats>();
        let counts =
            [stats.cloths, stats.particles, stats.awake_particles, stats.contacts, stats.substeps];
        self.sum.update(&checksum(&(sums, counts)).to_le_bytes());
    }

    fn spawn(&mut self, bundle: impl Bundle) -> Entity {
        self.world_mut().spawn(bundle).id()
    }

    fn insert(&mut self, entity: Entity, bundle: impl Bundle) {
        self.world_mut().entity_mut(entity).insert(bundle);
    }

    /// A square metre of 13 × 13 vertices.
    fn sheet(&mut self, bundle: impl Bundle) -> Entity {
        self.spawn((Cloth::sheet(Vec2::ONE, UVec2::splat(13)), ClothReadback::default(), bundle))
    }

    fn forces(&mut self, cloth: Entity) -> Result<Mut<'_, ClothForces>, String> {
        self.world_mut().get_mut(cloth).ok_or("a cloth has no forces".into())
    }

    fn snapshot(&mut self, cloth: Entity) -> Result<ClothSnapshot, String> {
        self.insert(cloth, TakeClothSnapshot);
        let mut taken = None;
        self.wait_until("a snapshot", |world| {
            taken = world.resource_mut::<Messages<ClothSnapshotTaken>>().drain().next();
            taken.is_some()
        })?;
        let snapshot = taken.ok_or("no snapshot came")?.snapshot;
        self.sum.update(&checksum(&snapshot.to_bytes()).to_le_bytes());
        Ok(snapshot)
    }
}

/// `Debug` prints every bit of a float.
fn checksum(value: &impl Debug) -> u32 {
    crc32fast::hash(format!("{value:?}").as_bytes())
}

/// In half steps.
pub const UNEVEN_FRAMES: [u32; 5] = [2, 1, 5, 0, 4];

fn forces_and_a_grab(app: &mut Recorder) -> Result<(), String> {
    let cloth = app.sheet(Pins::edge(Vec3::Y));
    app.spawn((WindZone::sphere(0.6, Vec3::Z * 3.0), Transform::from_xyz(0.3, 0.0, 0.0)));
    app.forces(cloth)?.apply_impulse(Vec3::Z * 0.05);
    app.frames(&UNEVEN_FRAMES)?;
    app.forces(cloth)?.apply_force_at(ClothPoint::vertex(150).with_radius(0.2), Vec3::X);
    app.forces(cloth)?.apply_force(Vec3::NEG_Z);
    let hand = app.spawn(ClothGrab::new(cloth, ClothPoint::vertex(168)));
    app.frames(&UNEVEN_FRAMES)?;
    app.insert(hand, Transform::from_xyz(0.4, -0.2, 0.3));
    app.frames(&UNEVEN_FRAMES)
}

fn seam_and_settling(app: &mut Recorder) -> Result<(), String> {
    app.spawn((ClothCollider::sphere(0.2), Transform::from_xyz(0.0, -0.9, 0.15)));
    app.spawn(WindZone::sphere(2.0, Vec3::Z));
    let upper = app.sheet(Pins::edge(Vec3::Y));
    app.frames(&UNEVEN_FRAMES)?;
    let settles = ClothMotion::default().with_settle_seconds(6.0);
    let lower = app.sheet((settles, Pins::vertices([0]), Transform::from_xyz(0.0, -1.05, 0.0)));
    app.spawn(ClothSeam::new(upper, lower, (1..13).map(|column| [156 + column, column])));
    app.frames(&UNEVEN_FRAMES.repeat(2))
}

fn teleporting_wearer(app: &mut Recorder) -> Result<(), String> {
    let wearer = app.spawn(Transform::default());
    let arm = ClothCollider::tapered_capsule(0.1, 0.15, 0.5);
    app.spawn((arm, Transform::from_xyz(0.0, 0.0, -0.16), ChildOf(wearer)));
    let guide = ClothGuide::default().with_max_distance(0.3).with_blend(0.8);
    app.sheet((Pins::edge(Vec3::Y).attached_to(wearer), guide));
    app.sheet((Pins::edge(Vec3::Y).attached_to(wearer), Transform::from_xyz(0.0, 0.0, 0.3)));
    for frame in 0..15 {
        let along = frame as f32 * 0.04 + if frame < 5 { 0.0 } else { 30.0 };
        let turn = Quat::from_xyzw(0.0, frame as f32 * 0.03, 0.0, 1.0).normalize();
        app.insert(wearer, Transform::from_xyz(along, 0.0, 0.0).with_rotation(turn));
        if frame == 10 {
            app.insert(wearer, ClothTeleport::ResetShape);
        }
        app.frames(&[UNEVEN_FRAMES[frame % 5]])?;
    }
    Ok(())
}

fn tears_and_a_snapshot(app: &mut Recorder) -> Result<(), String> {
    let cloth = app.sheet((Pins::edge(Vec3::Y), Fabric::COTTON.with_strength(3.0)));
    app.frames(&UNEVEN_FRAMES)?;
    let whole = app.snapshot(cloth)?;
    let blade = |x: f32| [Vec3::new(x, 0.1, -1.0), Vec3::new(x, 0.1, 1.0)];
    app.world_mut().write_message(ClothCut::stroke(blade(-1.0), blade(0.2)));
    app.frames(&UNEVEN_FRAMES.repeat(3))?;
    let torn = app.snapshot(cloth)?;
    for snapshot in [whole, torn] {
        app.insert(cloth, RestoreClothSnapshot(snapshot));
        app.frames(&UNEVEN_FRAMES)?;
    }
    Ok(())
}

fn new_pins(app: &mut Recorder) -> Result<(), String> {
    let level = Transform::from_rotation(Quat::from_rotation_x(FRAC_PI_2));
    let cloth = app.sheet((Pins::vertices([0, 12]), level));
    app.frames(&UNEVEN_FRAMES)?;
    let hand = app.spawn(Transform::default());
    app.insert(cloth, Pins::vertices([0]).and(Pins::vertices([167, 168]).attached_to(hand)));
    app.frames(&UNEVEN_FRAMES)?;
    app.insert(hand, Transform::from_xyz(0.0, 0.1, 0.0));
    app.frames(&UNEVEN_FRAMES)
}

fn sleep_and_waking(app: &mut Recorder) -> Result<(), String> {
    app.insert_resource(ClothSleep::default().with_speed(0.05).with_seconds(0.1));
    let cloths = [0.0, 0.12, 3.0]
        .map(|z| app.sheet((Pins::edge(Vec3::Y), Transform::from_xyz(0.0, 0.0, z))));
    app.spawn((ClothCollider::plane(), Transform::from_xyz(0.0, -0.6, 0.0)));
    app.spawn((
        WindZone::sphere(1.5, Vec3::ZERO).with_shelter(1.0),
        Transform::from_xyz(0.0, 0.0, 3.0),
    ));
    app.frames(&UNEVEN_FRAMES.repeat(4))?;
    let asleep = app.snapshot(cloths[2])?;
    app.spawn((ClothCollider::sphere(0.1), Transform::from_xyz(0.0, 0.0, -0.05)));
    app.frames(&UNEVEN_FRAMES)?;
    app.insert(cloths[2], RestoreClothSnapshot(asleep));
    app.frames(&UNEVEN_FRAMES)?;
    app.insert_resource(ClothSettings::default().with_wind(Vec3::Z).with_gusts(0.5));
    app.frames(&UNEVEN_FRAMES)
}

fn distant_and_unseen(app: &mut Recorder) -> Result<(), String> {
    app.insert_resource(ClothSettings::default().with_wind(Vec3::Z * 2.0).with_turbulence(0.2));
    let camera = Camera { output_mode: CameraOutputMode::Skip, ..default() };
    let eye =
        app.spawn((Camera3d::default(), camera, RenderTarget::None { size: UVec2::splat(64) }));
    let wearer = app.spawn(Transform::default());
    for z in [-3.0, -40.0, 10.0] {
        let pins = Pins::edge(Vec3::Y).attached_to(wearer);
        app.sheet((pins, ClothLod::default(), Transform::from_xyz(0.0, 0.0, z)));
    }
    for frame in 0..14 {
        app.insert(wearer, Transform::from_xyz(frame as f32 * 0.05, 0.0, 0.0));
        app.frames(&[13])?;
    }
    app.insert(eye, Transform::default().looking_to(Vec3::Z, Vec3::Y));
    app.frames(&UNEVEN_FRAMES)
}
