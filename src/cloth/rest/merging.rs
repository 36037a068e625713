//! Takes a cloth's meshes as one list of vertices, and subdivides them together.

use bevy::{platform::collections::HashSet, prelude::*};
use drape_core::{
    bake::{Influences, ParticleTraits, UNPAINTED},
    geometry::{TriangleSoup, extend_between},
};

use super::{
    drawn_mesh::{DrawnMesh, MorphTarget, drawn_copy, read_morph_targets},
    factors::read_factors,
    paint::{check_paint, take_paint},
    skin::read_influences,
    source::read_surface,
    subdivide::{midpoint, subdivide},
};
use crate::cloth::components::{ClothPaint, ClothProblem, PinRegion, Pins};

/// A mesh of fewer triangles than this shows too few folds. Small triangles among large ones hardly count.
const FEWEST_TRIANGLES: f32 = 450.0;
/// The most triangles, and subdivisions, that are made unasked.
const MOST_TRIANGLES: usize = 16_000;
const MOST_SUBDIVISIONS: u32 = 3;

/// A copy of one mesh of a cloth, with its paint.
pub(crate) struct SourceMesh {
    pub mesh: Mesh,
    pub mask: Option<Vec<f32>>,
    pub factors: ClothPaint,
    pub colors_are_paint: bool,
}

struct Part {
    mesh: Mesh,
    /// The index among all of each of its vertices.
    vertices: Vec<u32>,
    faces: Vec<[u32; 3]>,
    morphs: Vec<MorphTarget>,
}

/// The meshes' own vertices in turn, and then those of each subdivision.
#[derive(Default)]
pub(super) struct Merged {
    parts: Vec<Part>,
    positions: Vec<Vec3>,
    uvs: Vec<[f32; 2]>,
    /// For each vertex, and not yet for each particle.
    pub traits: ParticleTraits,
}

/// Appends the values of a mesh whose vertices are `range`. Where only some meshes have values, the rest get `blank`.
fn append<T: Clone>(all: &mut Vec<T>, values: &[T], range: &std::ops::Range<usize>, blank: T) {
    if !all.is_empty() || !values.is_empty() {
        all.resize(range.start, blank.clone());
        all.extend_from_slice(values);
        all.resize(range.end, blank);
    }
}

impl Merged {
    pub fn new(
        sources: Vec<SourceMesh>,
        pins: &Pins,
        joint_count: usize,
    ) -> Result<Self, ClothProblem> {
        let mut merged = Self::default();
        for SourceMesh { mut mesh, mask, factors, colors_are_paint } in sources {
            let TriangleSoup { positions, uvs, faces } = read_surface(&mesh)?;
            let range = merged.positions.len()..merged.positions.len() + positions.len();
            merged.positions.extend(positions);
            append(&mut merged.uvs, uvs, &range, [0.0; 2]);
            if colors_are_paint && mask.is_some() {
                mesh.remove_attribute(Mesh::ATTRIBUTE_COLOR);
            }
            let traits = &mut merged.traits;
            append(&mut traits.paint, &take_paint(&mut mesh, mask, pins)?, &range, 0.0);
            append(&mut traits.factors, &read_factors(&factors, range.len())?, &range, UNPAINTED);
            if joint_count > 0 {
                traits.skin.extend(read_influences(&mesh, joint_count)?);
            }
            let (morphs, vertices) =
                (read_morph_targets(&mesh), range.map(|it| it as u32).collect());
            merged.parts.push(Part { mesh, vertices, faces, morphs });
        }
        check_paint(&merged.traits.paint, pins)?;
        Ok(merged)
    }

    pub fn soup(&self) -> TriangleSoup<'_> {
        let faces = (self.parts.iter())
            .flat_map(|part| part.faces.iter().map(|it| it.map(|it| part.vertices[it as usize])));
        TriangleSoup { positions: &self.positions, uvs: &self.uvs, faces: faces.collect() }
    }

    pub fn subdivisions_needed(&self) -> u32 {
        let faces = self.soup().faces;
        let areas = faces.iter().map(|face| {
            let [a, b, c] = face.map(|it| self.positions[it as usize].as_dvec3());
            (b - a).cross(c - a).length()
        });
        // As many triangles as the area holds of the one that a random point lies in.
        let count = areas.clone().sum::<f64>().powi(2) / areas.map(|it| it * it).sum::<f64>();
        let is_wanted = |&done: &u32| {
            count as f32 * 4_f32.powi(done as i32) < FEWEST_TRIANGLES
                && faces.len() << (2 * done + 2) <= MOST_TRIANGLES
        };
        (0..MOST_SUBDIVISIONS).take_while(is_wanted).count() as u32
    }

    /// Also pins each new vertex that lies between two of one list of pinned vertices.
    pub fn subdivide<'a>(
        &mut self,
        pins: impl Iterator<Item = &'a mut Pins>,
    ) -> Result<(), ClothProblem> {
        let (first_new, mut parents) = (self.positions.len() as u32, Vec::new());
        for Part { mesh, vertices, faces, morphs } in &mut self.parts {
            let own = subdivide(mesh)?;
            *faces = read_surface(mesh)?.faces;
            for target in morphs {
                extend_between(target, &own, |a, b| [0, 1].map(|it| a[it].midpoint(b[it])));
            }
            let first = first_new + parents.len() as u32;
            parents.extend(own.iter().map(|it| it.map(|it| vertices[it as usize])));
            vertices.extend(first..first + own.len() as u32);
        }
        extend_between(&mut self.positions, &parents, |a, b| midpoint(a.into(), b.into()).into());
        extend_between(&mut self.uvs, &parents, midpoint);
        let ParticleTraits { paint, skin, factors } = &mut self.traits;
        extend_between(paint, &parents, f32::midpoint);
        extend_between(factors, &parents, Vec3::midpoint);
        extend_between(skin, &parents, |a, b| Influences::blend(a.parts().chain(b.parts())));

        for region in pins.flat_map(Pins::groups_mut).flat_map(|it| it.0) {
            if let PinRegion::Vertices(vertices) = region {
                let pinned: HashSet<u32> = vertices.iter().copied().collect();
                let between = (first_new..)
                    .zip(&parents)
                    .filter(|(_, ends)| ends.iter().all(|it| pinned.contains(it)));
                vertices.extend(between.map(|(vertex, _)| vertex));
            }
        }
        Ok(())
    }

    /// `faces` are those with area. `is_whole` says that every vertex has a particle of its own.
    pub fn into_drawn(
        self,
        faces: &[[u32; 3]],
        is_whole: bool,
    ) -> Result<Vec<DrawnMesh>, ClothProblem> {
        match &self.parts[..] {
            [only] if is_whole && only.morphs.is_empty() => {
                Ok(vec![DrawnMesh::on_particles(drawn_copy(&only.mesh, faces))])
            }
            _ => {
                let embedded = |Part { mesh, vertices, morphs, .. }| {
                    Ok(DrawnMesh { vertices, morphs: morphs.into(), ..DrawnMesh::apart(&mesh)? })
                };
                self.parts.into_iter().map(embedded).collect()
            }
        }
    }
}
