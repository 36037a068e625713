//! Normals and tangents from positions alone, so that a recording need not hold them for each frame.
//!
//! As in live cloth, a vertex's normal and tangent keep their place in a basis that is built from the faces around it.
//! Those places are fitted to what the live cloth drew, which keeps hard edges, seams and an artist's normals.

use bevy_math::prelude::*;

use super::frames::Frames;
use crate::{geometry::Csr, vertices::VertexAttributes};

/// Vertices of one point shade as one surface if the cosine between their normals is always above this.
const SMOOTH_COSINE: f32 = 0.999;

#[derive(Clone, Copy, Default)]
pub struct VertexShading {
    pub point: u32,
    /// The first of the vertices that shade as one surface with this one. Their faces give the basis its Z.
    pub leader: u32,
    /// The point that the basis has its X towards.
    pub toward: u32,
    /// In that basis.
    pub normal: Vec3,
    pub tangent: Vec3,
}

pub struct Shading {
    pub vertices: Vec<VertexShading>,
    /// The vertices of each face, and for each whether the face is wound against its normal.
    pub faces: Vec<([u32; 3], [bool; 3])>,
}

/// What the live cloth drew at one moment.
pub struct ShadingSample {
    /// Which frame has its points.
    pub frame: usize,
    pub normals: Vec<Vec3>,
    /// Zero for a vertex without one.
    pub tangents: Vec<Vec3>,
}

impl Shading {
    /// `points` has the point of each vertex. There must be a sample.
    pub fn fit(
        points: &[u32],
        faces: &[[u32; 3]],
        frames: &Frames,
        samples: &[ShadingSample],
    ) -> Self {
        let siblings = Csr::new(frames.point_count, points.iter().copied().zip(0_u32..));
        let fans = Csr::fans(points.len(), faces);
        let at = |it: &ShadingSample, vertex: u32| {
            frames.frame(it.frame)[points[vertex as usize] as usize]
        };
        let vertex_of = |(vertex, &point): (u32, &u32)| {
            let is_smooth = |other: &u32| {
                samples.iter().all(|it| {
                    it.normals[vertex as usize].dot(it.normals[*other as usize]) > SMOOTH_COSINE
                })
            };
            // Shear turns an edge against the tangent, and least so one that runs along it.
            let reach = |other: u32| {
                let edge = at(&samples[0], other) - at(&samples[0], vertex);
                edge.dot(samples[0].tangents[vertex as usize]).abs() + 0.1 * edge.length()
            };
            let ring = fans.of(vertex).as_flattened().iter().copied();
            let toward = ring.max_by(|&a, &b| reach(a).total_cmp(&reach(b))).unwrap_or(vertex);
            let leader = siblings.of(point).iter().copied().find(is_smooth).unwrap_or(vertex);
            VertexShading { point, leader, toward: points[toward as usize], ..Default::default() }
        };
        let face_of = |&face: &[u32; 3]| {
            let agreement = |it: &ShadingSample, vertex: u32| {
                let [a, b, c] = face.map(|corner| at(it, corner));
                (b - a).cross(c - a).dot(it.normals[vertex as usize])
            };
            (
                face,
                face.map(|vertex| {
                    samples.iter().map(|it| agreement(it, vertex)).sum::<f32>() < 0.0
                }),
            )
        };
        let vertices = (0..).zip(points).map(vertex_of).collect();
        let mut own = Self { vertices, faces: faces.iter().map(face_of).collect() };

        let mut sums = Vec::new();
        for sample in samples {
            let shape: Vec<Vec3A> =
                frames.frame(sample.frame).iter().map(|&it| it.into()).collect();
            own.sum_faces(&shape, &mut sums);
            for (index, vertex) in own.vertices.iter_mut().enumerate() {
                let into_basis = vertex.basis(&shape, &sums).transpose();
                vertex.normal += into_basis * sample.normals[index];
                vertex.tangent += into_basis * sample.tangents[index];
            }
        }
        for vertex in &mut own.vertices {
            vertex.normal = vertex.normal.normalize_or(Vec3::Z);
            vertex.tangent = (vertex.tangent.reject_from_normalized(vertex.normal).try_normalize())
                .unwrap_or_else(|| vertex.normal.any_orthonormal_vector());
        }
        own
    }

    /// Whether every index is in range, and every direction finite.
    pub fn fits(&self, point_count: usize) -> bool {
        let is_vertex = |it: u32| (it as usize) < self.vertices.len();
        self.faces.iter().all(|it| it.0.into_iter().all(is_vertex))
            && self.vertices.iter().all(|it| {
                (it.point.max(it.toward) as usize) < point_count
                    && is_vertex(it.leader)
                    && (it.normal + it.tangent).is_finite()
            })
    }

    /// Fills `sums` with the normals of the faces around each leader, weighted by area.
    pub fn sum_faces(&self, shape: &[Vec3A], sums: &mut Vec<Vec3A>) {
        sums.clear();
        sums.resize(self.vertices.len(), Vec3A::ZERO);
        for (face, are_reversed) in &self.faces {
            let corners = face.map(|it| &self.vertices[it as usize]);
            let [a, b, c] = corners.map(|it| shape[it.point as usize]);
            let normal = (b - a).cross(c - a);
            for (corner, &is_reversed) in corners.into_iter().zip(are_reversed) {
                sums[corner.leader as usize] += if is_reversed { -normal } else { normal };
            }
        }
    }

    /// Writes the vertices from `first` on, for as many as `into` has positions. A tangent's W stays as it is.
    pub fn write(&self, shape: &[Vec3A], sums: &[Vec3A], first: usize, into: VertexAttributes) {
        let outputs = into.positions.iter_mut().zip(into.normals);
        for (index, (vertex, (position, normal))) in
            self.vertices[first..].iter().zip(outputs).enumerate()
        {
            let basis = vertex.basis(shape, sums);
            *position = shape[vertex.point as usize].into();
            *normal = (basis * Vec3A::from(vertex.normal)).into();
            if let Some(tangent) = into.tangents.get_mut(index) {
                (basis * Vec3A::from(vertex.tangent)).write_to_slice(tangent);
            }
        }
    }
}

impl VertexShading {
    /// A vertex without faces, such as a rope's, has the mesh's own axes.
    #[inline]
    fn basis(&self, shape: &[Vec3A], sums: &[Vec3A]) -> Mat3A {
        let Some(up) = sums[self.leader as usize].try_normalize() else { return Mat3A::IDENTITY };
        let edge = shape[self.toward as usize] - shape[self.point as usize];
        let across = up.cross(edge).try_normalize().unwrap_or_else(|| up.any_orthonormal_vector());
        Mat3A::from_cols(across.cross(up), across, up)
    }
}
