//! What turns particles into a mesh's vertices.

use bevy_math::prelude::*;

use super::{declare::shared, pose::Pose, wgsl::RUST_ONLY};

shared! {
    /// The words that bind a vertex to its particle; `vertices.wgsl` lists them.
    pub const BINDING_WORDS: usize = 9;
    /// The words for one corner of the triangle that a vertex is embedded in: its particle's binding, its barycentric
    /// weight, and three vectors in its frame.
    pub const CORNER_WORDS: usize = 11;
    /// The words that bind a vertex to the triangle that it is embedded in.
    pub const EMBEDDING_WORDS: usize = 3 * CORNER_WORDS;
    /// The word of an embedding at which its `Guide` starts, if its first is `NONE`. Such a vertex follows anchors and not
    /// the cloth. The guide is in the mesh's own space, and the tangent follows it.
    pub const POSED_GUIDE_WORD: usize = 1;
    /// The words with which the stencil of a vertex that smoothing added starts: three other vertices, and then their weights.
    pub const PARENT_WORDS: usize = 6;
    /// The squared length under which the normals of the faces around a vertex have cancelled out.
    pub const LEAST_NORMAL_SQUARED: f32 = 1e-12;

    /// What all drawings of a frame share.
    #[derive(Default)]
    pub struct DrawInputs {
        /// 0 shows the start of the last step, and 1 its end.
        pub blend: f32,
        pub drawing_count: u32,
        pub block_count: u32,
    }

    /// Words that one workgroup copies into one of the renderer's buffers.
    pub struct WordCopy {
        pub first_read: u32,
        pub first_written: u32,
        pub count: u32,
    }

    /// A mesh that is attached to a point of a cloth, and whose transform the GPU writes in this frame.
    pub struct PlacedMesh {
        /// The map to the world from the cloth's space, as that is drawn.
        pub world_from_space: Pose,
        /// The mesh's pose at the point: in the triangle's frame if it `turns`, and otherwise in the space's axes.
        pub linear: [[f32; 4]; 3] as "mat3x3f",
        pub offset: Vec3,
        pub turns: u32,
        /// The triangle's corners among the particles of all cloths, and the point's barycentric weights.
        pub corners: UVec3,
        pub slot: u32,
        pub weights: Vec3,
        /// Where the rows of the mesh's transform lie in the renderer's buffer of instances.
        pub first_row: u32,
        /// A point of the space that is near the cloth, from which `world_from_space` takes its points.
        pub pivot: IVec3,
        pub padding: u32 as RUST_ONLY,
    }

    /// One mesh whose vertices the GPU writes in this frame.
    pub struct Drawn {
        pub world_from_local: Pose,
        pub local_from_world: [[f32; 4]; 3] as "mat3x3f",
        /// Blocks of vertices, and of particles, are numbered across all drawings.
        pub first_block: u32,
        pub vertex_count: u32,
        pub first_vertex_word: u32,
        /// The words of one vertex.
        pub stride: u32,
        /// The word of a vertex at which its tangent starts, or `NONE`.
        pub tangent_offset: u32,
        pub first_word: u32,
        pub first_particle: u32,
        pub slot: u32,
        pub particle_count: u32,
        /// Where the cloth's guides lie in the solver's words. This and the indices below may be `NONE`.
        pub first_guide: u32,
        pub first_pose: u32,
        pub simulated_share: f32,
        pub first_embedding: u32,
        /// Where the morph target that this frame shows lies in `morphs`.
        pub shown_target: u32,
        /// Where the other morph target lies.
        pub idle_target: u32,
        /// No frame has drawn these vertices yet.
        pub is_new: u32,
        /// The cloth takes no steps, and is shown as its last one left it.
        pub is_idle: u32,
        /// Where the colliders that the cloth is drawn clear of lie among those of all drawings.
        pub first_collider: u32,
        pub collider_count: u32,
        /// In m: the fabric's thickness.
        pub thickness: f32,
        /// `CpuVertexWriter::above` explains this and `wall_normal`.
        pub floor_normal: Vec3,
        /// Where the maps from the mesh to the world lie among the poses, for the vertices that follow anchors.
        pub first_anchor: u32,
        pub wall_normal: Vec3,
        /// `DrawingLayout` explains this and `first_added`.
        pub first_stencil: u32,
        pub first_added: u32,
        pub padding: [u32; 3] as RUST_ONLY,
    }
}
