//! Each bad input gives one error that names entity, cause and remedy, and harms nothing else.

use bevy::{
    asset::RenderAssetUsages,
    mesh::PrimitiveTopology,
    prelude::*,
    render::settings::{WgpuLimits, WgpuSettings},
};
use bevy_drape::prelude::*;
use drape_support::{
    grid::{Grid, triangle_mesh},
    headless::HeadlessOptions,
};

use super::BACKEND;
use crate::rig::*;

/// An app with a healthy cloth falling in it, and the culprits that it should report.
#[derive(Deref, DerefMut)]
struct Trial {
    #[deref]
    rig: Rig,
    witness: Entity,
    culprits: Vec<(Entity, String, [&'static str; 2])>,
}

impl Trial {
    fn new(mut rig: Rig) -> Self {
        let witness = rig.cloth((sheet(1.0, 4), UNDAMPED, Transform::from_xyz(50.0, 0.0, 0.0)));
        Self { rig, witness, culprits: Vec::new() }
    }

    fn expect(&mut self, bundle: impl Bundle, cause: &'static str, remedy: &'static str) -> Entity {
        let name = format!(
            "culprit {} of {:?}.",
            self.culprits.len(),
            std::thread::current().name().unwrap()
        );
        let entity = self.spawn((bundle, Name::new(name.clone())));
        self.culprits.push((entity, name, [cause, remedy]));
        entity
    }

    fn expect_mesh(&mut self, mesh: Mesh, cause: &'static str, remedy: &'static str) {
        let cloth = self.mesh(mesh);
        self.expect(cloth, cause, remedy);
    }

    fn check(&mut self) {
        self.run(0);
        (0..5).for_each(|_| self.frame_of(2));
        self.run(0);
        for (entity, name, words) in &self.culprits {
            let errors: Vec<_> =
                self.errors().iter().filter(|it| it.entity == Some(*entity)).collect();
            let lines = logged(name);
            assert!(errors.len() == 1 && lines.len() == 1, "{words:?}: {errors:?}");
            assert!(
                lines[0].contains(&entity.to_string())
                    && lines[0].contains(&errors[0].problem.to_string())
            );
            assert!(words.iter().all(|word| lines[0].contains(word)), "{words:?}: {lines:?}");
        }
        assert_eq!(self.errors().len(), self.culprits.len());
        assert!((self.velocity(self.witness).y + 9.81 * self.steps() as f32 / 60.0).abs() < 1e-3);
    }
}

#[test]
fn bad_meshes() {
    // Only a renderer takes a mesh out of the main world.
    let options = HeadlessOptions { takes_pictures: true, ..options_for(BACKEND) };
    let mut trial = Trial::new(Rig::with(options, |_| ()));
    let corners = vec![Vec3::ZERO, Vec3::X, Vec3::Y];
    let blank = |topology| Mesh::new(topology, RenderAssetUsages::MAIN_WORLD);
    let on_cpu = |mut mesh: Mesh| {
        mesh.asset_usage = RenderAssetUsages::MAIN_WORLD;
        mesh
    };
    trial.expect_mesh(blank(PrimitiveTopology::TriangleList), "empty", "give it a mesh");
    trial.expect_mesh(triangle_mesh(vec![Vec3::ONE; 3], &[[0, 1, 2]]), "empty", "has area");
    let lines = blank(PrimitiveTopology::LineList)
        .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, corners.clone());
    trial.expect_mesh(lines, "lines", "use triangles");
    trial.expect_mesh(
        triangle_mesh(vec![Vec3::ZERO, Vec3::NAN, Vec3::Y], &[[0, 1, 2]]),
        "vertex 1 is NaN",
        "repair",
    );
    trial.expect_mesh(
        triangle_mesh(corners.clone(), &[[0, 1, 7]]),
        "vertex 7",
        "use an index below",
    );
    let ragged = triangle_mesh(corners.clone(), &[[0, 1, 2]])
        .with_inserted_attribute(Mesh::ATTRIBUTE_UV_0, vec![Vec2::ZERO]);
    trial.expect_mesh(on_cpu(ragged), "differ in length", "one value per vertex");
    trial.expect(Cloth::Mesh(default()), "default", "load the mesh");
    trial.expect(sheet(1.0, 1), "vertices` is 1", "2 or more");
    trial.expect(sheet(1e-4, 5), "its area is", "scale it to metres");
    trial.expect(sheet(f32::NAN, 5), "size` is NaN", "above zero");
    trial.expect(sheet(1.0, u32::MAX), "particles", "coarser");

    let mut render_only = triangle_mesh(corners, &[[0, 1, 2]]);
    render_only.asset_usage = RenderAssetUsages::RENDER_WORLD;
    let render_only = trial.mesh(render_only);
    let missing: Handle<Mesh> = trial.world().load_asset("no_such.glb#Mesh0/Primitive0");
    trial
        .wait_until("the load", |world| {
            world.resource::<AssetServer>().load_state(&missing).is_failed()
        })
        .unwrap();
    trial.expect(render_only, "left the main world", "MAIN_WORLD");
    trial.expect(Cloth::from_mesh(missing), "no_such.glb", "check the path");
    trial.check();
    for (entity, ..) in &trial.culprits {
        assert!(matches!(trial.get(*entity), ClothStatus::Failed(_)));
    }
}

#[test]
fn bad_components() {
    let mut trial = Trial::new(Rig::new(BACKEND));
    let pair = ClothParticles::new([Vec3::ZERO, Vec3::X]);
    let heavy = pair.clone().with_mass_each(1.0);
    trial.expect(
        (sheet(1.0, 3), Fabric::default().with_density(-1.0)),
        "density` is -1",
        "above zero",
    );
    trial.expect(
        (sheet(1.0, 3), Fabric::default().with_damping(f32::NAN)),
        "damping` is NaN",
        "zero or more",
    );
    trial.expect((sheet(1.0, 3), Pins::vertices([9])), "pin names vertex 9", "below");
    trial.expect((sheet(1.0, 50), Pins::vertices([2500])), "pin names vertex 2500", "below");
    trial.expect((sheet(1.0, 3), Pins::above(f32::NAN)), "holds no vertex", "own coordinates");
    trial.expect((sheet(1.0, 3), Transform::from_scale(Vec3::ZERO)), "transform", "zero scale");
    trial.expect((sheet(1.0, 3), Transform::from_xyz(f32::NAN, 0.0, 0.0)), "transform", "finite");
    trial.expect(ClothParticles::default(), "empty", "fill");
    trial.expect(pair.clone(), "no mass", "masses");
    trial.expect(pair.with_mass_each(-2.0), "masses` is -2", "above zero");
    trial.expect(ClothParticles::new([Vec3::INFINITY]).with_mass_each(1.0), "infinite", "repair");
    trial.expect(
        (heavy.clone(), ClothConstraints::from_links([Link::new(0, 2)])),
        "link names vertex 2",
        "below",
    );
    trial.expect(
        (heavy, ClothConstraints::from_links([Link::new(0, 1).with_stiffness(0.0)])),
        "stiffness",
        "above",
    );
    trial.expect(ClothCollider::sphere(-1.0), "radius` is -1", "above zero");
    trial.expect(
        (ClothCollider::plane(), Transform::from_xyz(0.0, f32::NAN, 0.0)),
        "transform",
        "finite",
    );
    trial.check();
}

#[test]
fn bad_gas_guides_zones_and_colliders() {
    let mut trial = Trial::new(Rig::new(BACKEND));
    let ball = trial.mesh(Tetrahedron::default().into());
    let open = trial.expect(
        (sheet(1.0, 3), UNDAMPED, Pressure::new(10.0), ClothReadback::default()),
        "open",
        "close every hole",
    );
    trial.expect((ball, Pressure::new(-1.0), SelfCollision::Off), "gauge` is -1", "zero or more");
    trial.expect((sheet(1.0, 3), Fabric::default().with_lift(-1.0)), "lift` is -1", "zero or more");
    let ungainly = ClothMotion::default().with_linear(2.0);
    trial.expect((sheet(1.0, 3), ungainly, SelfCollision::Off), "linear` is 2", "from 0 to 1");
    let guide = ClothGuide::default().with_pull(-1.0);
    trial.expect((sheet(1.0, 3), guide, SelfCollision::Off), "pull` is -1", "zero or more");
    trial.expect((sheet(1.0, 3), PinMask(vec![1.0])), "does not fit", "for each vertex");
    trial.expect((sheet(1.0, 3), ClothDetail::subdivided(40)), "subdivisions` is 40", "6 or less");
    trial.expect(FitClothColliders::default(), "no skinned mesh", "once the body");
    trial.expect(
        ClothCollider::tapered_capsule(0.0, 1.0, 1.0),
        "bottom_radius` is 0",
        "above zero",
    );
    trial.expect(WindZone::sphere(0.0, Vec3::X), "radius` is 0", "above zero");
    trial.expect(WindZone::sphere(1.0, Vec3::NAN), "wind` is NaN", "finite");
    trial.expect(WindZone::default().with_shelter(2.0), "shelter` is 2", "from 0 to 1");

    trial.expect(ClothCollider::mesh(), "no `Mesh3d`", "add one");
    trial.expect((ClothCollider::mesh(), Mesh3d::default()), "default one", "from a file");
    let absent = trial.world().resource::<Assets<Mesh>>().reserve_handle();
    trial.expect((ClothCollider::mesh(), Mesh3d(absent)), "not among the assets", "load it");
    let corners = |last: Vec3| vec![Vec3::ZERO, Vec3::X, last];
    for (mesh, cause, remedy) in [
        (triangle_mesh(corners(Vec3::X), &[[0, 1, 2]]), "no triangle with area", "give it"),
        (triangle_mesh(corners(Vec3::NAN), &[[0, 1, 2]]), "vertex 2 is NaN", "repair"),
        (triangle_mesh(corners(Vec3::Y), &[[0, 1, 7]]), "vertex 7", "below"),
        (Segment3d::default().into(), "lines", "use triangles"),
    ] {
        let parts = trial.mesh_collider(mesh);
        trial.expect(parts, cause, remedy);
    }
    trial.check();
    assert!(trial.velocity(open).y < -1.0);
}

#[test]
fn a_collider_past_the_limit_is_named() {
    let mut trial = Trial::new(Rig::new(BACKEND));
    trial.settings().substeps = Some(1);
    (0..4096).for_each(|_| _ = trial.spawn(ClothCollider::sphere(1.0)));
    trial.expect(ClothCollider::sphere(1.0), "4096", "fewer");
    trial.check();
}

#[test]
fn a_despawned_anchor_leaves_its_pins_where_they_were() {
    let mut trial = Trial::new(Rig::new(BACKEND));
    let anchor = trial.spawn(Transform::IDENTITY);
    let parts = (sheet(1.0, 3), Pins::vertices([0]).attached_to(anchor), ClothReadback::default());
    let cloth = trial.expect(parts.clone(), "despawned", "attach them");
    trial.run(0);
    trial.insert(anchor, Transform::from_xyz(0.0, 0.1, 0.0));
    trial.run(5);
    trial.world_mut().despawn(anchor);
    let latecomer =
        trial.expect((parts, Transform::from_xyz(5.0, 0.0, 0.0)), "despawned", "attach them");
    trial.check();
    assert!(trial.positions(cloth)[0].distance(Vec3::new(-0.5, 0.6, 0.0)) < 1e-5);
    assert!(trial.positions(latecomer)[0].distance(Vec3::new(4.5, 0.5, 0.0)) < 1e-5);
}

#[test]
fn a_cloth_past_the_limit_waits_until_another_leaves() {
    let mut trial = Trial::new(Rig::new(BACKEND));
    trial.settings().substeps = Some(1);
    let bead = (ClothParticles::new([Vec3::ZERO]).with_mass_each(1.0), SelfCollision::Off);
    let beads: Vec<Entity> = (1..4096).map(|_| trial.spawn(bead.clone())).collect();
    trial.run(0);
    let waiting = trial.expect(bead, "place among the cloths", "fewer cloths");
    trial.check();
    trial.world_mut().despawn(beads[7]);
    trial.run(1);
    assert_eq!(*trial.get::<ClothStatus>(waiting), ClothStatus::Running);
}

#[test]
fn a_small_device_limits_the_gpu_backend_alone() {
    // 2 MiB a buffer holds 13,056 particles.
    let limits = WgpuLimits { max_storage_buffer_binding_size: 2 << 20, ..default() };
    let gpu = WgpuSettings { constrained_limits: Some(limits), ..default() };
    let mut trial = Trial::new(Rig::with(
        HeadlessOptions { gpu, takes_pictures: true, ..options_for(BACKEND) },
        |_| (),
    ));
    trial.settings().substeps = Some(1);
    let fits = trial.cloth((sheet(1.0, 90), Pins::above(0.5)));
    trial.run(0);
    if BACKEND == ClothBackend::Cpu {
        let large = trial.cloth((sheet(1.0, 170), Transform::from_xyz(5.0, 0.0, 0.0)));
        trial.check();
        return assert_eq!(trial.positions(large).len(), 28_900);
    }
    let waiting = trial.expect(sheet(1.0, 100), "10048 particles", "fewer cloths");
    trial.expect_mesh(Grid::new(Vec2::ONE, UVec2::splat(170)).mesh(), "particles", "coarser mesh");
    let terrain = trial.mesh_collider(Grid::new(Vec2::ONE, UVec2::splat(90)).mesh());
    trial.expect(terrain, "bytes of mesh", "fewer");
    trial.check();
    assert_eq!(trial.positions(fits).len(), 8100);

    // A small cloth's leaving has both try again, which is no news.
    let passing = trial.cloth((sheet(1.0, 3), Transform::from_xyz(9.0, 0.0, 0.0)));
    trial.run(1);
    trial.world_mut().despawn(passing);
    trial.check();

    trial.world_mut().despawn(fits);
    trial.run(1);
    assert_eq!(*trial.get::<ClothStatus>(waiting), ClothStatus::Running);
}

#[test]
fn a_cloth_that_turns_to_nan_while_running_is_reported() {
    let mut trial = Trial::new(Rig::new(BACKEND));
    let displaced = trial.expect(sheet(1.0, 3), "transform", "finite");
    let extreme = Fabric::default().with_density(1e-38).with_drag(1e38);
    trial.expect((sheet(1.0, 3), extreme, SelfCollision::Off), "blown up", "restart");
    trial.run(0);
    trial.insert(displaced, Transform::from_xyz(f32::NAN, 0.0, 0.0));
    trial.check();
}

#[test]
fn a_fabric_or_setting_that_goes_bad_while_running_can_be_mended() {
    let mut rig = Rig::new(BACKEND);
    let cloth = rig.cloth((sheet(1.0, 3), UNDAMPED));
    rig.run(6);
    for density in [-1.0, -2.0] {
        rig.insert(cloth, UNDAMPED.with_density(density));
        rig.run(3);
    }
    assert!(matches!(rig.get(cloth), ClothStatus::Failed(ClothProblem::InvalidValue { .. })));
    rig.frame(std::time::Duration::from_millis(5));
    assert!(furthest_apart(&rig.drawn_positions(cloth), &rig.positions(cloth)) < 1e-5);
    rig.insert(cloth, UNDAMPED);
    rig.settings().gravity = Vec3::NAN;
    rig.run(3);
    *rig.settings() = ClothSettings::default().with_substeps(0);
    rig.run(3);
    assert_eq!(*rig.get::<ClothStatus>(cloth), ClothStatus::Running);
    assert!((rig.velocity(cloth).y + 0.2 * 9.81).abs() < 1e-3);
    assert_eq!(
        rig.errors().iter().map(|it| it.entity).collect::<Vec<_>>(),
        [Some(cloth), None, None]
    );
}
