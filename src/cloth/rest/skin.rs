//! Reads a mesh's skin weights.

use bevy::{
    mesh::VertexAttributeValues::{Float32x4, Uint16x4},
    prelude::*,
};
use drape_core::bake::Influences;

use crate::cloth::components::ClothProblem;

/// For each vertex of a mesh that has been read as a surface, its joints.
pub(crate) fn read_influences(
    mesh: &Mesh,
    joint_count: usize,
) -> Result<Vec<Influences>, ClothProblem> {
    let unusable = |cause: String| Err(ClothProblem::UnusableMesh(cause));
    let attributes = [Mesh::ATTRIBUTE_JOINT_INDEX, Mesh::ATTRIBUTE_JOINT_WEIGHT];
    let [Some(Uint16x4(joints)), Some(Float32x4(weights))] =
        attributes.map(|it| mesh.attribute(it))
    else {
        return unusable("it has a skeleton but no skin weights; export those too".into());
    };
    let blend = |(&joints, &weights): (&[u16; 4], &[f32; 4])| {
        Influences::blend(joints.into_iter().zip(weights))
    };
    let influences: Vec<Influences> = joints.iter().zip(weights).map(blend).collect();
    match influences.iter().flat_map(|it| it.anchors).find(|&it| usize::from(it) >= joint_count) {
        Some(joint) => unusable(format!(
            "it is weighted to joint {joint}, and its skin has {joint_count}; export the whole skeleton"
        )),
        None => Ok(influences),
    }
}
