//! A headless app, with the questions that tests ask of it.

use std::{
    io::Write,
    sync::{Mutex, Once},
    time::Duration,
};

use bevy::{
    camera::{CameraOutputMode, CameraPlugin, RenderTarget},
    log::tracing_subscriber,
    prelude::*,
    render::{
        RenderApp,
        mesh::allocator::MeshAllocator,
        render_resource::{Buffer, BufferDescriptor, BufferUsages, MapMode, PollType},
        renderer::{RenderDevice, RenderQueue},
        settings::{WgpuFeatures, WgpuSettings},
    },
};
use bevy_drape::prelude::*;
use drape_support::{
    headless::{Headless, HeadlessOptions, run_schedules_on_one_thread},
    measure::{self, Strain, greater},
};

pub use crate::common::example;
pub use drape_support::measure::center;

#[derive(Deref, DerefMut)]
pub struct Rig(Headless);

#[derive(Resource, Default)]
struct Errors(Vec<ClothError>);

/// A vertex in the renderer's own buffer, or else in the mesh, taken to the world as the renderer takes it.
#[derive(Clone, Copy)]
pub struct Drawn {
    pub position: Vec3,
    pub normal: Vec3,
    pub uv: Option<Vec2>,
    pub tangent: Option<Vec4>,
}

/// A fabric that loses no energy to the air or to damping.
pub const UNDAMPED: Fabric = Fabric::COTTON.with_damping(0.0).with_drag(0.0);

/// Variables that hide every graphics adapter from a program.
pub const NO_DRIVERS: [(&str, &str); 3] = [
    ("WGPU_BACKEND", "vulkan"),
    ("VK_ICD_FILENAMES", "none.json"),
    ("VK_DRIVER_FILES", "none.json"),
];

pub fn options_for(backend: ClothBackend) -> HeadlessOptions {
    HeadlessOptions { backend, ..default() }
}

/// Under WebGPU's limits Bevy asks for no optional feature.
pub fn with_timestamps() -> WgpuSettings {
    let usual = WgpuSettings::default();
    let features = usual.features
        | WgpuFeatures::TIMESTAMP_QUERY
        | WgpuFeatures::TIMESTAMP_QUERY_INSIDE_PASSES;
    WgpuSettings { features, ..usual }
}

/// Runs the calling test again in a process of its own, and says whether this is that process.
pub fn is_alone() -> bool {
    if std::env::var_os("DRAPE_ALONE").is_some() {
        return true;
    }
    let name = std::thread::current().name().unwrap().to_owned();
    let mut command = std::process::Command::new(std::env::current_exe().unwrap());
    let output =
        command.args(["--exact", &name, "--nocapture"]).env("DRAPE_ALONE", "1").output().unwrap();
    let text = String::from_utf8_lossy(&output.stdout);
    println!("{text}{}", String::from_utf8_lossy(&output.stderr));
    assert!(output.status.success() && text.contains("1 passed"));
    false
}

pub fn sheet(size: f32, vertices: u32) -> Cloth {
    Cloth::sheet(Vec2::splat(size), UVec2::splat(vertices))
}

pub fn cape() -> (Cloth, Pins) {
    (Cloth::sheet(Vec2::new(0.6, 1.0), UVec2::new(13, 21)), Pins::above(0.5))
}

/// The pins of a square sheet's border.
pub fn border(vertices: u32) -> Pins {
    let last = vertices - 1;
    Pins::vertices(
        (0..vertices * vertices).filter(|it| {
            (it % vertices).is_multiple_of(last) || (it / vertices).is_multiple_of(last)
        }),
    )
}

/// Far from the origin, a balloon of several tiles in a draught, over a mesh's edge.
pub fn balloon_on_a_ridge(world: &mut World) -> Entity {
    let place = Transform::from_xyz(5.0, 0.0, 0.0);
    let wedge = Mesh3d(world.add_asset(Cuboid::from_length(0.2)));
    world.spawn((ClothCollider::mesh(), wedge, place.with_rotation(Quat::from_rotation_z(0.8))));
    world.spawn((WindZone::sphere(1.0, Vec3::Z), place));
    let ball = Cloth::from_mesh(world.add_asset(Sphere::new(0.3).mesh().ico(7).unwrap()));
    let place = place.with_translation(Vec3::new(5.0, 0.45, 0.0));
    let held = Pins::above(0.29);
    world
        .spawn((ball, held, Fabric::RUBBER, Pressure::new(200.0), ClothReadback::default(), place))
        .id()
}

pub fn greatest(values: impl IntoIterator<Item = f32>) -> f32 {
    values.into_iter().reduce(greater).expect("there is nothing to measure")
}

pub fn furthest_apart(first: &[Vec3], second: &[Vec3]) -> f32 {
    assert_eq!(first.len(), second.len());
    greatest(first.iter().zip(second).map(|(a, b)| a.distance(*b)))
}

static LOG: Mutex<Vec<u8>> = Mutex::new(Vec::new());

struct LogWriter;

impl Write for LogWriter {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        eprint!("{}", String::from_utf8_lossy(bytes));
        LOG.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

pub fn start_logging() {
    static LOGGING: Once = Once::new();
    LOGGING.call_once(|| {
        tracing_subscriber::fmt()
            .with_env_filter(
                "error,bevy_render::extract_resource=off,bevy_drape::cloth::solver::choice=info",
            )
            .with_ansi(false)
            .with_writer(|| LogWriter)
            .init();
    });
}

/// The lines that any test has logged with `word` in them.
pub fn logged(word: &str) -> Vec<String> {
    String::from_utf8_lossy(&LOG.lock().unwrap())
        .lines()
        .filter(|it| it.contains(word))
        .map(Into::into)
        .collect()
}

pub fn is_set(variable: &str) -> bool {
    std::env::var_os(variable).is_some_and(|it| !it.is_empty())
}

fn equip(app: &mut App) {
    let keep = |mut new: MessageReader<ClothError>, mut all: ResMut<Errors>| {
        all.0.extend(new.read().cloned())
    };
    app.init_resource::<Errors>().add_systems(Last, keep);
    // The tests fill the cores already, and a task for each system costs more than most systems.
    run_schedules_on_one_thread(app);
}

impl Rig {
    /// `DRAPE_BARE` gives the CPU few plugins, since `DefaultPlugins` start slowly under emulation.
    pub fn new(backend: ClothBackend) -> Self {
        if backend == ClothBackend::Cpu && is_set("DRAPE_BARE") {
            start_logging();
            let app = Headless::minimal(|app| {
                equip(app.insert_resource(backend).add_plugins((TransformPlugin, CameraPlugin)));
            });
            return Self(app.unwrap());
        }
        Self::with(options_for(backend), |_| ())
    }

    pub fn with(options: HeadlessOptions, configure: impl FnOnce(&mut App)) -> Self {
        start_logging();
        let app = Headless::new(options, |app| {
            configure(app);
            equip(app);
        });
        Self(app.unwrap())
    }

    pub fn spawn(&mut self, bundle: impl Bundle) -> Entity {
        self.world_mut().spawn(bundle).id()
    }

    /// Spawns a cloth whose positions come back.
    pub fn cloth(&mut self, bundle: impl Bundle) -> Entity {
        self.spawn((bundle, ClothReadback::default()))
    }

    /// Spawns a scene's cloth, with its positions coming back.
    pub fn scene(&mut self, spawn: impl FnOnce(&mut World) -> Entity) -> Entity {
        let cloth = spawn(self.world_mut());
        self.insert(cloth, ClothReadback::default());
        cloth
    }

    /// A camera at the origin that looks along -Z, and culls without drawing.
    pub fn eye(&mut self) -> Entity {
        let camera = Camera { output_mode: CameraOutputMode::Skip, ..default() };
        self.spawn((Camera3d::default(), camera, RenderTarget::None { size: UVec2::splat(64) }))
    }

    pub fn mesh(&mut self, mesh: Mesh) -> Cloth {
        Cloth::from_mesh(self.world_mut().resource_mut::<Assets<Mesh>>().add(mesh))
    }

    pub fn mesh_collider(&mut self, mesh: impl Into<Mesh>) -> (ClothCollider, Mesh3d) {
        (ClothCollider::mesh(), Mesh3d(self.world_mut().add_asset(mesh)))
    }

    pub fn cloths(&mut self) -> Vec<Entity> {
        let world = self.world_mut();
        world.query_filtered::<Entity, With<Cloth>>().iter(world).collect()
    }

    pub fn named(&mut self, name: &str) -> Vec<Entity> {
        let world = self.world_mut();
        let mut names = world.query::<(Entity, &Name)>();
        let mut found: Vec<_> =
            names.iter(world).filter(|it| it.1.as_str() == name).map(|it| it.0).collect();
        found.sort();
        found
    }

    pub fn triangles(&self, cloth: Entity) -> Vec<[Vec3; 3]> {
        let positions = self.positions(cloth);
        let triangles = self.get::<ClothInfo>(cloth).triangles();
        triangles.iter().map(|corners| corners.map(|it| positions[it as usize])).collect()
    }

    pub fn insert(&mut self, entity: Entity, bundle: impl Bundle) {
        self.world_mut().entity_mut(entity).insert(bundle);
    }

    pub fn get<T: Component>(&self, entity: Entity) -> &T {
        self.world().get(entity).unwrap()
    }

    pub fn settings(&mut self) -> Mut<'_, ClothSettings> {
        self.world_mut().resource_mut()
    }

    pub fn stats(&self) -> &ClothStats {
        self.world().resource()
    }

    pub fn solver_bytes(&self) -> u64 {
        self.stats().gpu_bytes + self.stats().cpu_bytes
    }

    pub fn steps(&self) -> u64 {
        self.world().resource::<ClothClock>().steps()
    }

    pub fn errors(&self) -> &[ClothError] {
        &self.world().resource::<Errors>().0
    }

    pub fn run(&mut self, steps: u32) {
        self.0.run(steps).unwrap();
    }

    pub fn frame(&mut self, delta: Duration) {
        self.0.frame(delta).unwrap();
    }

    /// One frame of exactly `steps` steps. The GPU's readbacks show the frame before.
    pub fn frame_of(&mut self, steps: u32) {
        self.frame(self.timestep() * steps);
    }

    /// Runs until every particle has been under 1 cm/s for a second, which must happen within 15.
    pub fn settle(&mut self, cloths: &[Entity]) {
        self.run(0);
        let chunk = (0.05 / self.timestep().as_secs_f32()).round() as u32;
        let (mut calm_chunks, mut speed) = (0, 0.0);
        for _ in 0..300 {
            self.frame_of(chunk);
            speed = greatest(cloths.iter().map(|&cloth| self.top_speed(cloth)));
            calm_chunks = if speed < 0.01 { calm_chunks + 1 } else { 0 };
            if calm_chunks > 20 {
                return self.run(0);
            }
        }
        panic!("still moving after 15 s, last at {speed} m/s");
    }

    pub fn positions(&self, cloth: Entity) -> Vec<Vec3> {
        let positions = self.get::<ClothReadback>(cloth).positions();
        assert!(!positions.is_empty() && positions.iter().all(|it| it.is_finite()));
        positions.to_vec()
    }

    pub fn velocity(&self, cloth: Entity) -> Vec3 {
        center(self.get::<ClothReadback>(cloth).velocities())
    }

    pub fn top_speed(&self, cloth: Entity) -> f32 {
        measure::top_speed(self.get(cloth))
    }

    pub fn strain(&self, cloth: Entity) -> Strain {
        measure::strain(self.world().entity(cloth)).unwrap()
    }

    pub fn roughness(&self, cloth: Entity) -> f32 {
        measure::roughness(&self.positions(cloth), self.get::<ClothInfo>(cloth).triangles())
    }

    /// The size of the box around a cloth's particles.
    pub fn extent(&self, cloth: Entity) -> Vec3 {
        let [low, high] = drape_core::geometry::bounding_box(self.positions(cloth).into_iter());
        high - low
    }

    /// The greatest stretch after each of so many frames of one step.
    pub fn stretches(&mut self, cloth: Entity, steps: u32) -> Vec<f32> {
        self.run(0);
        let stretch = |_| {
            self.frame_of(1);
            self.strain(cloth).worst
        };
        (0..steps).map(stretch).collect()
    }

    pub fn drawn_mesh(&self, cloth: Entity) -> &Mesh {
        self.world().resource::<Assets<Mesh>>().get(self.get::<Mesh3d>(cloth)).unwrap()
    }

    /// The mesh's own vertices and their copies on tears, without those that smoothing adds after them.
    pub fn drawn(&self, cloth: Entity) -> Vec<Drawn> {
        let mut drawn = self.all_drawn(cloth);
        let indices = self.drawn_mesh(cloth).indices().into_iter().flat_map(|it| it.iter());
        // A smoothed mesh begins with the tip of its first face, and the first vertex that was added.
        if let [tip, first, second, a, _, b, c, d, e] = indices.take(9).collect::<Vec<_>>()[..]
            && tip < first
            && [second, a, c, d, e] == [first + 1, first, first, b, second]
        {
            drawn.truncate(first);
        }
        drawn
    }

    /// The corners of each triangle that is drawn.
    pub fn drawn_faces(&self, cloth: Entity) -> Vec<[Drawn; 3]> {
        let (vertices, indices) =
            (self.all_drawn(cloth), self.drawn_mesh(cloth).indices().unwrap());
        indices.iter().map(|it| vertices[it]).collect::<Vec<_>>().as_chunks().0.to_vec()
    }

    pub fn all_drawn(&self, cloth: Entity) -> Vec<Drawn> {
        let (mesh, pose) = (self.drawn_mesh(cloth), self.get::<GlobalTransform>(cloth).affine());
        let stride = mesh.get_vertex_size() as usize / 4;
        let vertices: Vec<f32> = match self.get_sub_app(RenderApp) {
            Some(renderer) => {
                let allocator = renderer.world().resource::<MeshAllocator>();
                let slice = allocator.mesh_vertex_slice(&self.get::<Mesh3d>(cloth).id()).unwrap();
                let words = self.read_buffer(slice.buffer);
                bytemuck::cast_slice(&words[slice.range.start as usize * stride..]).to_vec()
            }
            None => (mesh.create_packed_vertex_buffer_data().as_chunks().0.iter())
                .map(|&it| f32::from_ne_bytes(it))
                .collect(),
        };

        let (has_uvs, has_tangents) = (
            mesh.contains_attribute(Mesh::ATTRIBUTE_UV_0),
            mesh.contains_attribute(Mesh::ATTRIBUTE_TANGENT),
        );
        let vertex = |it: &[f32]| Drawn {
            position: pose.transform_point3(Vec3::from_slice(it)),
            normal: (pose.matrix3.inverse().transpose() * Vec3::from_slice(&it[3..])).normalize(),
            uv: has_uvs.then(|| Vec2::from_slice(&it[6..])),
            tangent: has_tangents.then(|| {
                pose.transform_vector3(Vec3::from_slice(&it[8..])).normalize().extend(it[11])
            }),
        };
        vertices.chunks(stride).take(mesh.count_vertices()).map(vertex).collect()
    }

    pub fn drawn_positions(&self, cloth: Entity) -> Vec<Vec3> {
        self.drawn(cloth).iter().map(|vertex| vertex.position).collect()
    }

    /// The corners of the world box around a cloth's culling bounds.
    pub fn bounds(&self, cloth: Entity) -> [Vec3; 2] {
        let (aabb, pose) = (
            self.get::<bevy::camera::primitives::Aabb>(cloth),
            self.get::<GlobalTransform>(cloth).affine(),
        );
        let (middle, half) =
            (pose.transform_point3a(aabb.center), pose.matrix3.abs() * aabb.half_extents);
        [(middle - half).into(), (middle + half).into()]
    }

    pub fn read_buffer(&self, buffer: &Buffer) -> Vec<u32> {
        let device = self.world().resource::<RenderDevice>();
        let staging = device.create_buffer(&BufferDescriptor {
            label: None,
            size: buffer.size(),
            usage: BufferUsages::MAP_READ | BufferUsages::COPY_DST,
            mapped_at_creation: false,
        });
        let mut encoder = device.create_command_encoder(&default());
        encoder.copy_buffer_to_buffer(buffer, 0, &staging, 0, buffer.size());
        encoder.map_buffer_on_submit(&staging, MapMode::Read, .., Result::unwrap);
        self.world().resource::<RenderQueue>().submit([encoder.finish()]);
        device.poll(PollType::wait_indefinitely()).unwrap();
        bytemuck::cast_slice(&staging.get_mapped_range(..)).to_vec()
    }
}
