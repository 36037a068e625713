//! Experiments whose right answers physics gives. The tests and `docs/internals/accuracy.md` share them.
//!
//! Each sets the app's `ClothSettings`, and removes its cloths again.

use bevy::prelude::*;
use bevy_drape::prelude::*;

use crate::{grid::Grid, headless::Headless, measure::center, scenes::level};

/// In m/s².
pub const G: f32 = 9.81;
/// The meshes of [`cantilever_angles`].
pub const CANTILEVER_MESHES: [&str; 3] =
    ["Parallel diagonals", "Alternating diagonals", "Irregular"];

/// Spawns cloths that touch nothing, and gives their positions after `steps`.
fn run<B: Bundle>(
    app: &mut Headless,
    settings: ClothSettings,
    cloths: Vec<(Mesh, B)>,
    steps: u32,
) -> Result<Vec<Vec<Vec3>>, String> {
    let world = app.insert_resource(settings).world_mut();
    let spawn = |(mesh, parts): (Mesh, B)| {
        let cloth = Cloth::from_mesh(world.add_asset(mesh));
        world.spawn((cloth, parts, SelfCollision::Off, ClothReadback::default())).id()
    };
    let cloths: Vec<Entity> = cloths.into_iter().map(spawn).collect();
    app.run(steps)?;
    let take = |cloth: Entity| {
        let positions = app.world().get::<ClothReadback>(cloth).map(|it| it.positions().to_vec());
        app.world_mut().despawn(cloth);
        positions.filter(|it| !it.is_empty()).ok_or_else(|| "a cloth did not run".into())
    };
    cloths.into_iter().map(take).collect()
}

/// Damping changes the way to rest, and not where it is.
fn damped(fabric: Fabric) -> Fabric {
    fabric.with_damping(8.0).with_drag(0.0)
}

/// The angle in degrees from the clamp to the tip of a heavy elastica, below level.
///
/// It solves `θ″ = -Γ·s·cos θ` from the free tip at `s = 0`, for the tip that leaves the clamp level.
pub fn elastica_angle(gamma: f32) -> f32 {
    const PIECES: u32 = 2000;
    let (mut low, mut high, mut reach) = (0.0, std::f32::consts::FRAC_PI_2, Vec2::X);
    for _ in 0..24 {
        let tip = 0.5 * (low + high);
        let (mut slope, mut curvature, piece) = (tip, 0.0, (PIECES as f32).recip());
        reach = Vec2::ZERO;
        for index in 0..PIECES {
            reach += piece * Vec2::from_angle(slope + 0.5 * piece * curvature);
            slope += piece * curvature;
            curvature -= piece * gamma * (index + 1) as f32 * piece * slope.cos();
            // A limp strip has further solutions, which wave about.
            if slope < 0.0 {
                break;
            }
        }
        *(if slope > 0.0 { &mut high } else { &mut low }) = tip;
    }
    reach.to_angle().to_degrees()
}

/// The same angle of level strips of `length` metres and `cells` cells, three eighths as wide: for
/// each fabric, on each of [`CANTILEVER_MESHES`].
pub fn cantilever_angles(
    app: &mut Headless,
    fabrics: &[Fabric],
    (length, cells): (f32, u32),
    substeps: Option<u32>,
) -> Result<Vec<[f32; 3]>, String> {
    // One more column of cells lies behind the clamp, and is pinned.
    let vertices = UVec2::new(cells + 2, (3 * cells).div_ceil(8) + 1);
    let parallel = Grid::new((vertices - 1).as_vec2() * length / cells as f32, vertices);
    let clamp =
        Pins::inside(Vec3::splat(-length), parallel.positions[1].with_y(length).with_z(length));
    let alternating = parallel.clone().with_diagonals(|cell| cell.element_sum() % 2 == 0);
    let grids = [parallel.clone(), alternating, parallel.irregular(1)];
    let strips = fabrics.iter().flat_map(|&it| {
        grids.each_ref().map(|grid| (grid.mesh(), (clamp.clone(), damped(it), level(0.0))))
    });
    let strips = run(app, ClothSettings::default().with_substeps(substeps), strips.collect(), 150)?;
    let angle = |strip: &Vec<Vec3>| {
        let column = |x: u32| {
            center(
                &strip.chunks(vertices.x as usize).map(|row| row[x as usize]).collect::<Vec<_>>(),
            )
        };
        let reach = column(vertices.x - 1) - column(1);
        (-reach.y).atan2(reach.x).to_degrees()
    };
    Ok(strips.as_chunks().0.iter().map(|three: &[_; 3]| three.each_ref().map(angle)).collect())
}

/// Cotton whose bending gives a 1 m cantilever this Γ.
pub fn fabric_of_gamma(gamma: f32) -> Fabric {
    Fabric::default().with_bending(Fabric::COTTON.density * G / gamma)
}

/// A stretchy knit, three times as stiff along its weft.
pub const KNIT: Fabric =
    Fabric::COTTON.with_density(0.2).with_warp_stiffness(20.0).with_weft_stiffness(60.0);

/// How far a hanging 1 m strip of [`KNIT`] lengthens, in m: along the warp and along the weft, each
/// beside `ρ·g·L² / 2k`.
pub fn strip_lengthening(
    app: &mut Headless,
    cells: u32,
    substeps: u32,
) -> Result<[[f32; 2]; 2], String> {
    let along_warp = Grid::new(Vec2::new(0.25, 1.0), UVec2::new(cells / 4, cells) + 1);
    let along_weft =
        Grid { uvs: along_warp.uvs.iter().map(|uv| uv.yx()).collect(), ..along_warp.clone() };
    let strips =
        [along_warp, along_weft].map(|grid| (grid.mesh(), (damped(KNIT), Pins::above(0.5))));
    let strips = run(app, ClothSettings::default().with_substeps(substeps), strips.into(), 120)?;
    Ok([(0, KNIT.warp_stiffness), (1, KNIT.weft_stiffness)].map(|(index, stiffness)| {
        let hem = &strips[index][(cells * (cells / 4 + 1)) as usize..];
        [-0.5 - center(hem).y, KNIT.density * G / (2.0 * stiffness)]
    }))
}

/// The sag in m of a limp 1 m ribbon between ends 0.8 m apart, beside the catenary's.
pub fn ribbon_sag(app: &mut Headless, cells: u32, substeps: u32) -> Result<[f32; 2], String> {
    let mut ribbon = Grid::new(Vec2::new(1.0, 2.0 / cells as f32), UVec2::new(cells + 1, 3));
    // It is cut as an arc, which sags 4% less. A kink would stay, since no cloth is limper than its cells can show.
    let (angle, radius) = (2.2622_f32, 0.44205);
    for it in &mut ribbon.positions {
        let (sine, cosine) = (angle * it.x).sin_cos();
        *it = radius * Vec3::new(sine, (0.5 * angle).cos() - cosine, 0.0) + Vec3::Z * it.y;
    }
    let parts = (damped(Fabric::default().with_bending(0.0)), Pins::above(-1e-6));
    let settings = ClothSettings::default().with_substeps(substeps);
    let ribbon = run(app, settings, vec![(ribbon.mesh(), parts)], 180)?.remove(0);
    // 2·a·sinh(0.4 / a) = 1 gives a = 0.3382.
    Ok([-ribbon[(cells + 1 + cells / 2) as usize].y, 0.3382 * ((0.4_f32 / 0.3382).cosh() - 1.0)])
}

/// The speed in m/s at which a level sheet falls in the end, beside `√(2·ρ·g / (air · drag))`.
pub fn terminal_speed(app: &mut Headless, fabric: Fabric) -> Result<[f32; 2], String> {
    let mut fallen = |steps: u32| {
        let sheet =
            (Grid::new(Vec2::ONE, UVec2::splat(6)).mesh(), (fabric.with_damping(0.0), level(0.0)));
        run(app, default(), vec![sheet], steps).map(|it| -center(&it[0]).y)
    };
    let air = ClothSettings::default().air_density;
    Ok([2.0 * (fallen(90)? - fallen(60)?), (2.0 * fabric.density * G / (air * fabric.drag)).sqrt()])
}

/// The radius in m to which a weightless rubber ball of 0.25 m swells, beside Laplace's and Boyle's.
pub fn balloon_radius(
    app: &mut Headless,
    pressure: Pressure,
    substeps: Option<u32>,
) -> Result<[f32; 2], String> {
    const RADIUS: f32 = 0.25;
    let ball = Sphere::new(RADIUS).mesh().ico(3).map_err(|error| error.to_string())?;
    let settings = ClothSettings::default().with_gravity(Vec3::ZERO).with_substeps(substeps);
    let ball = run(app, settings, vec![(ball, (damped(Fabric::RUBBER), pressure))], 60)?.remove(0);
    let middle = center(&ball);
    let radius = ball.iter().map(|it| it.distance(middle)).sum::<f32>() / ball.len() as f32;

    // Swollen by λ, the fabric pulls with k·(λ - 1) for each metre at rest, so p = 2k·(λ - 1) / (R·λ²).
    let is_reached = |swelling: &f32| {
        let inside = (pressure.gauge + pressure.ambient) / swelling.powi(3) - pressure.ambient;
        2.0 * Fabric::RUBBER.warp_stiffness * (swelling - 1.0)
            >= inside * RADIUS * swelling * swelling
    };
    let swelling =
        (0..100_000).map(|it| 1.0 + 1e-5 * it as f32).find(is_reached).ok_or("it would burst")?;
    Ok([radius, RADIUS * swelling])
}
