//! The boat's hull, as it is seen.

use std::f32::consts::FRAC_PI_2;

use bevy::prelude::*;

use crate::{boat::Hull, grid::Grid};

/// From the keel up.
const STRAKES: u32 = 8;
const STATIONS: u32 = 41;
const OAK: Srgba = Srgba::rgb(0.55, 0.34, 0.18);
const DECK: Srgba = Srgba::rgb(0.8, 0.64, 0.44);
const CREAM: Srgba = Srgba::rgb(0.96, 0.92, 0.82);
const NAVY: Srgba = Srgba::rgb(0.1, 0.2, 0.36);

pub fn plank_hulls(
    mut commands: Commands,
    hulls: Query<Entity, Added<Hull>>,
    (mut meshes, mut materials): (ResMut<Assets<Mesh>>, ResMut<Assets<StandardMaterial>>),
) {
    for hull in &hulls {
        let wood = StandardMaterial {
            perceptual_roughness: 0.6,
            double_sided: true,
            cull_mode: None,
            ..default()
        };
        commands.spawn((
            Mesh3d(meshes.add(planks())),
            MeshMaterial3d(materials.add(wood)),
            ChildOf(hull),
        ));
    }
}

/// The point of the skin at `along`, from -1 at the stern to 1 at the bow, and `up`, from 0 at the keel to 1 at the gunwale.
fn skin(along: f32, up: f32) -> Vec3 {
    let sheer = 0.1 + 0.2 * along.powi(2) + 0.3 * along.powi(10);
    let beam = 0.86 * (1.0 - along.abs().powi(3));
    let (out, rise) = (FRAC_PI_2 * up).sin_cos();
    Vec3::new(
        (1.9 + 0.65 * up) * along - 0.15,
        -0.5 + (sheer + 0.5) * (0.5 * up + 0.5 - 0.5 * rise),
        beam * out.powf(0.7),
    )
}

/// A strip from stern to bow. `edges` gives its two sides at each place along it.
fn plank(color: Srgba, edges: impl Fn(f32) -> [Vec3; 2]) -> Mesh {
    let mut grid = Grid::new(Vec2::ONE, UVec2::new(STATIONS, 2));
    for (position, uv) in grid.positions.iter_mut().zip(&grid.uvs) {
        *position = edges(2.0 * uv.x - 1.0)[uv.y as usize];
    }
    let colors = vec![LinearRgba::from(color).with_alpha(1.0).to_vec4(); grid.uvs.len()];
    grid.mesh()
        .with_computed_area_weighted_normals()
        .with_inserted_attribute(Mesh::ATTRIBUTE_COLOR, colors)
}

fn planks() -> Mesh {
    let mut all = Vec::new();
    for side in [Vec3::ONE, Vec3::new(1.0, 1.0, -1.0)] {
        for strake in 0..STRAKES {
            let color = match STRAKES - strake {
                1 => NAVY,
                2 => CREAM,
                _ => OAK * (1.0 - 0.12 * (strake % 2) as f32),
            };
            let [low, high] = [strake, strake + 1].map(|it| it as f32 / STRAKES as f32);
            // Each laps over the one below.
            all.push(plank(color, |it| {
                [side * (skin(it, low) + 0.015 * Vec3::Z), side * skin(it, high)]
            }));
        }
        let rail = |along: f32| {
            [-0.03, 0.03].map(|it| side * (skin(along, 1.0) + Vec3::new(0.0, 0.002, it)))
        };
        all.push(plank(OAK, rail));
        for board in 0..5 {
            let edge = |along: f32, share: f32| {
                // Where the skin crosses the deck's level.
                let heights = (0..=50).map(|it| skin(along, it as f32 / 50.0));
                let rim =
                    heights.min_by(|a, b| a.y.abs().total_cmp(&b.y.abs())).unwrap_or_default();
                side * Vec3::new(rim.x, 0.0, rim.z.min(0.172 * share))
            };
            let color = DECK * (1.0 - 0.08 * ((board + usize::from(side.z < 0.0)) % 2) as f32);
            all.push(plank(color, |it| [0.0, 1.0].map(|share| edge(it, board as f32 + share))));
        }
    }
    let merged = all.into_iter().reduce(|mut sum, it| {
        sum.merge(&it).expect("planks have the same attributes");
        sum
    });
    merged.expect("there are planks")
}
