//! Chooses which of a node's primitives are its garment, and finds where the others hold that.

use bevy::{platform::collections::HashSet, prelude::*};
use drape_core::geometry::{TriangleSoup, bounding_box, weld};

use super::editor::{PrimitiveItem, find_name};
use crate::cloth::rest::read_surface;

/// A *spar* is a yard or a rod. It has at most this share of a node's area, and reaches into this share of its height from
/// the top.
const LARGEST_SPAR: f32 = 0.25;
const SPAR_REACH: f32 = 0.02;
/// At least this share of a spar's faces is level, as a trim's or a stripe's are not.
const LEAST_LEVEL_SHARE: f32 = 0.4;

/// For each primitive, whether its material is one of `names`.
pub(super) fn by_name(
    primitives: &[&PrimitiveItem],
    names: &[String],
) -> Result<Vec<bool>, String> {
    let mut known: Vec<&str> =
        primitives.iter().filter_map(|it| Some(it.material?.0.as_str())).collect();
    known.dedup();
    let found = names.iter().map(|it| Ok(known[find_name(it, &known, "material")?]));
    let found: Vec<&str> = found.collect::<Result<_, String>>()?;
    Ok(primitives
        .iter()
        .map(|it| it.material.is_some_and(|it| found.contains(&it.0.as_str())))
        .collect())
}

/// For each mesh, whether it is no spar. `up` is in their space.
pub(super) fn without_spars(meshes: &[&Mesh], up: Vec3) -> Vec<bool> {
    let measure = |mesh: &&Mesh| {
        let Ok(TriangleSoup { positions, faces, .. }) = read_surface(mesh) else {
            return Default::default();
        };
        let corners = faces.iter().map(|it| it.map(|it| positions[it as usize]));
        let normals = corners.clone().map(|[a, b, c]| (b - a).cross(c - a));
        let level = normals.clone().filter(|it| it.dot(up).abs() > 0.7 * it.length());
        let [low, high] = bounding_box(corners.flatten().map(|it| Vec3::splat(it.dot(up))));
        [normals.map(Vec3::length).sum(), level.map(Vec3::length).sum(), low.x, high.x]
    };
    let measures: Vec<[f32; 4]> = meshes.iter().map(measure).collect();
    let [all, all_level] = [0, 1].map(|k| measures.iter().map(|it| it[k]).sum::<f32>());
    let bottom = measures.iter().fold(f32::MAX, |least, it| least.min(it[2]));
    let top = measures.iter().fold(f32::MIN, |most, it| most.max(it[3]));
    let is_spar = |&[area, level, _, high]: &[f32; 4]| {
        area < LARGEST_SPAR * all
            && level > LEAST_LEVEL_SHARE * area
            && all_level < LEAST_LEVEL_SHARE * all
            && high >= top.lerp(bottom, SPAR_REACH)
    };
    measures.iter().map(|it| !is_spar(it)).collect()
}

/// The vertices of the `garment`'s meshes, counted through them all, that are welded to one of the `others`.
pub(super) fn seam_vertices(garment: &[&Mesh], others: &[&Mesh]) -> Vec<u32> {
    let (mut positions, mut faces, mut own_count) = (Vec::new(), Vec::new(), 0);
    for (index, mesh) in garment.iter().chain(others).enumerate().filter(|_| !others.is_empty()) {
        let Ok(surface) = read_surface(mesh) else { return Vec::new() };
        faces.extend(surface.faces.iter().map(|it| it.map(|it| it + positions.len() as u32)));
        positions.extend(surface.positions);
        if index < garment.len() {
            own_count = positions.len();
        }
    }
    let Some(welded) = weld(&TriangleSoup { positions: &positions, uvs: &[], faces }) else {
        return Vec::new();
    };
    let (own, of_others) = welded.vertex_particles.split_at(own_count);
    let held: HashSet<&u32> = of_others.iter().flatten().collect();
    (0..).zip(own).filter(|it| it.1.is_some_and(|it| held.contains(&it))).map(|it| it.0).collect()
}
