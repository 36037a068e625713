//! Takes the mesh out of a cloth's outline: its lips are drawn along the blade, and a coarse cloth's edges as curves.
//!
//! Both add a stencil of particles to a vertex's position, so the simulation knows of neither.

use bevy::{platform::collections::HashMap, prelude::*};
use drape_core::{
    abi::{BINDING_WORDS, CORNER_WORDS, EMBEDDING_WORDS, NONE},
    bake::BakedCloth,
    geometry::{Csr, Curves, Features, Stencil, reach_among},
    topology::Slide,
};

use super::{
    attributes::{Mix, faces_of, mix_vertices, vectors_of},
    drawing::Drawing,
    drawn_mesh::DrawnMesh,
    rest_data::RestData,
    seams::Seams,
    tessellation::tessellate,
};

/// A lip runs straight past a triangle that its slides have left less than this share of, since a curve could flip it.
const SLIVER_AREA: f32 = 0.35;
/// In edges: the furthest that a curve is from its chord.
const GREATEST_BULGE: f32 = 0.25;

/// Smooths each of a cloth's meshes, which are `opened` along its tears and were `wholes` before.
pub(crate) fn smooth(
    opened: &mut [(Mesh, Drawing)],
    wholes: &[&DrawnMesh],
    rest: &RestData,
    solver_index_of: &[u32],
) {
    let (baked, segments) = (&*rest.baked, rest.reduction.segments);
    let is_plain = segments <= 1 && baked.tears.slits.is_empty();
    if is_plain || opened.is_empty() || baked.triangles().is_empty() {
        return;
    }
    let mut is_wanted = vec![segments > 1; baked.whole_count()];
    baked.tears.slits.as_flattened().iter().for_each(|&it| is_wanted[it as usize] = true);
    let seams = Seams::new(wholes, rest, |it| is_wanted[it as usize]);
    let slides = baked.lip_slides(&|a, b| seams.breaks_texture(a, b));

    let mut positions = baked.positions.clone();
    slides.iter().for_each(|(&particle, it)| positions[particle as usize] += it.offset);
    let curves = (segments > 1).then(|| curves_through(&positions, baked, &seams));
    let curves = curves.filter(|it| !it.is_faceted());

    let mut particle_at = vec![0; solver_index_of.len()];
    (0..).zip(solver_index_of).for_each(|(particle, &at)| particle_at[at as usize] = particle);
    let smoother = Smoother { rest, slides, curves, particle_at, solver_index_of };
    for (mesh, drawing) in opened.iter_mut().filter(|it| !faces_of(&it.0).is_empty()) {
        smoother.smooth(mesh, drawing);
    }
}

/// `positions` has the particles at rest, after their slides.
fn curves_through<'a>(positions: &'a [Vec3], baked: &BakedCloth, seams: &Seams) -> Curves<'a> {
    // Both lips must have the same corners, to meet at rest.
    let mut is_corner = vec![false; baked.whole_count()];
    for corners in baked.triangles() {
        let [now, before] = [positions, &baked.positions].map(|all| {
            let [a, b, c] = corners.map(|it| all[it as usize]);
            (b - a).cross(c - a).length()
        });
        if now < SLIVER_AREA * before {
            corners.iter().for_each(|&it| is_corner[baked.original_of(it) as usize] = true);
        }
    }
    let mut copies = vec![0; baked.whole_count()];
    let originals = (0..positions.len() as u32).map(|it| baked.original_of(it) as usize);
    originals.clone().for_each(|it| copies[it] += 1);
    let features = Features {
        is_crease: &|a, b| seams.is_crease(baked.original_of(a), baked.original_of(b)),
        is_corner: &originals.map(|it| is_corner[it] || copies[it] > 2).collect::<Vec<_>>(),
        is_pinned: &baked.pin_groups.iter().map(Option::is_some).collect::<Vec<_>>(),
    };
    Curves::new(positions, baked.triangles(), &features)
}

struct Smoother<'a> {
    rest: &'a RestData,
    slides: HashMap<u32, Slide>,
    curves: Option<Curves<'a>>,
    /// The inverse of `solver_index_of`.
    particle_at: Vec<u32>,
    solver_index_of: &'a [u32],
}

impl Smoother<'_> {
    fn smooth(&self, mesh: &mut Mesh, drawing: &mut Drawing) {
        let count = drawing.vertex_count;
        let (mut table, mut stencils) = (vec![NONE; count as usize], Vec::new());
        let mut offsets = Vec::new();
        // Of each vertex, if the cloth curves: its point of the cloth, and the bulge there.
        let mut bulges: Vec<Option<[Stencil; 2]>> = Vec::new();
        for vertex in 0..count {
            let corners = self.corners_of(drawing, vertex as usize);
            let (mut stencil, mut offset) = (Stencil::default(), Vec3::ZERO);
            for (particle, weight) in corners.into_iter().flatten() {
                if let Some(slide) = self.slides.get(&particle) {
                    stencil.add_scaled(&slide.stencil, weight);
                    offset += weight * slide.offset;
                }
            }
            if let Some(curves) = &self.curves {
                let point = corners.map(Stencil::from_iter);
                let bulge = point.map(|point| [self.slid(curves.bulge_at(&point)), point]);
                bulge.iter().for_each(|[bulge, _]| stencil.add_scaled(bulge, 1.0));
                bulges.push(bulge);
            }
            let stencil = stencil.pruned();
            if !stencil.0.is_empty() {
                table[vertex as usize] = stencils.len() as u32;
                self.push_stencil(&stencil, &mut stencils);
                offsets.extend((offset != Vec3::ZERO).then_some((vertex, offset)));
            }
        }
        self.slide_attributes(mesh, &offsets);
        drawing.furthest_offset += offsets.iter().map(|it| it.1.length()).fold(0.0, f32::max);

        if let Some(curves) = &self.curves {
            let (finer, added) = tessellate(mesh, self.rest.reduction.segments);
            for &(_, mix @ (parents, weights)) in &added {
                table.push(stencils.len() as u32);
                stencils.extend(parents.into_iter().chain(weights.to_array().map(f32::to_bits)));
                let bulge = self.bulge_between(mix, &bulges, curves).unwrap_or_default();
                self.push_stencil(&bulge, &mut stencils);
            }
            (drawing.layout.first_added, drawing.vertex_count) = (count, table.len() as u32);
            drawing.furthest_offset += GREATEST_BULGE * self.longest_edge();
            *mesh = finer;
        }
        if !stencils.is_empty() {
            let first = (drawing.words.len() + table.len()) as u32;
            drawing.layout.first_stencil = drawing.words.len() as u32;
            drawing.words.extend(table.iter().map(|it| it.saturating_add(first)).chain(stencils));
        }
    }

    /// The particles that a vertex follows, with their barycentric weights. `None` if it follows anchors.
    fn corners_of(&self, drawing: &Drawing, vertex: usize) -> Option<[(u32, f32); 3]> {
        if drawing.layout.first_embedding == NONE {
            let particle = self.particle_at[drawing.words[BINDING_WORDS * vertex] as usize];
            return Some([1.0, 0.0, 0.0].map(|weight| (particle, weight)));
        }
        let words =
            &drawing.words[drawing.layout.first_embedding as usize + EMBEDDING_WORDS * vertex..];
        let corner = |at: usize| (words[at] / BINDING_WORDS as u32, f32::from_bits(words[at + 1]));
        (words[0] != NONE).then(|| [0, 1, 2].map(|it| corner(CORNER_WORDS * it)))
    }

    /// A stencil over the particles where they are, from one over the particles where they have slid to.
    fn slid(&self, stencil: Stencil) -> Stencil {
        let mut slid = stencil.clone();
        for (particle, weight) in stencil.0 {
            self.slides.get(&particle).inspect(|it| slid.add_scaled(&it.stencil, weight));
        }
        slid
    }

    /// The way to the curved surface from a mix of vertices that are on it. `None` if one of them follows anchors.
    fn bulge_between(
        &self,
        mix: Mix,
        bulges: &[Option<[Stencil; 2]>],
        curves: &Curves,
    ) -> Option<Stencil> {
        let (mut point, mut way) = (Stencil::default(), Stencil::default());
        for (parent, weight) in mix.0.into_iter().zip(mix.1.to_array()) {
            let [bulge, place] = bulges[parent as usize].as_ref()?;
            point.add_scaled(place, weight);
            way.add_scaled(bulge, -weight);
        }
        way.add_scaled(&self.slid(curves.bulge_at(&point.pruned())), 1.0);
        Some(way.pruned())
    }

    fn push_stencil(&self, stencil: &Stencil, words: &mut Vec<u32>) {
        words.push(stencil.0.len() as u32);
        for &(particle, weight) in &stencil.0 {
            words.extend([self.solver_index_of[particle as usize], weight.to_bits()]);
        }
    }

    /// Gives each vertex that slides by an offset at rest the attributes of where it arrives, so that the texture stays put.
    fn slide_attributes(&self, mesh: &mut Mesh, offsets: &[(u32, Vec3)]) {
        if offsets.is_empty() {
            return;
        }
        let linear = self.rest.world_from_local.matrix3.as_mat3();
        let positions = vectors_of(mesh, Mesh::ATTRIBUTE_POSITION);
        let fans = Csr::fans(positions.len(), faces_of(mesh));
        let mix_for = |&(vertex, offset): &(u32, Vec3)| {
            let edge = |end: u32| linear * (positions[end as usize] - positions[vertex as usize]);
            let faces = fans.of(vertex).iter().map(|&it| (it, it.map(edge)));
            let ([a, b], weights) = reach_among(faces, offset)?;
            let weights = Vec3::new(1.0 - weights.element_sum(), weights.x, weights.y);
            Some((vertex, ([vertex, a, b], weights)))
        };
        let mixes: Vec<(u32, Mix)> = offsets.iter().filter_map(mix_for).collect();
        mix_vertices(mesh, &mixes);
    }

    /// In m.
    fn longest_edge(&self) -> f32 {
        let baked = &self.rest.baked;
        let lengths = baked.triangles().iter().flat_map(|corners| {
            let [a, b, c] = corners.map(|it| baked.positions[it as usize]);
            [a.distance(b), b.distance(c), c.distance(a)]
        });
        lengths.fold(0.0, f32::max)
    }
}
