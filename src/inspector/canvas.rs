//! The vertices that a brush can paint: those of a cloth's own mesh, and then those of its parts.

use std::ops::Range;

use bevy::{mesh::VertexAttributeValues::Float32x4, prelude::*};

use crate::{Cloth, ClothDetail, ClothParticles, ClothParts};

/// One mesh of a cloth.
pub(super) struct Canvas<'w> {
    /// The entity that has the mesh's paint.
    pub entity: EntityRef<'w>,
    /// Among all of the cloth's.
    pub vertices: Range<usize>,
    pub colors: Option<&'w [[f32; 4]]>,
}

/// `None` while a mesh or a part's entity is missing.
pub(super) fn canvases_of<'w>(cloth: EntityRef<'w>, world: &'w World) -> Option<Vec<Canvas<'w>>> {
    let of_mesh = |entity: EntityRef<'w>, handle: &Handle<Mesh>, first: usize| {
        let mesh = world.get_resource::<Assets<Mesh>>()?.get(handle)?;
        let count = mesh.try_attribute(Mesh::ATTRIBUTE_POSITION).ok()?.len();
        let colors = match mesh.attribute(Mesh::ATTRIBUTE_COLOR) {
            Some(Float32x4(colors)) => Some(&colors[..]),
            _ => None,
        };
        Some(Canvas { entity, vertices: first..first + count, colors })
    };
    let plain = |count: usize| Canvas { entity: cloth, vertices: 0..count, colors: None };
    let mut all = vec![match cloth.get::<Cloth>()? {
        Cloth::Mesh(handle) => of_mesh(cloth, handle, 0)?,
        Cloth::Sheet { vertices, .. } => plain(vertices.element_product() as usize),
        Cloth::ByHand => return Some(vec![plain(cloth.get::<ClothParticles>()?.positions.len())]),
    }];
    let are_simulated = cloth.get::<ClothDetail>().is_none_or(|it| it.drawn.is_none());
    for part in cloth.get::<ClothParts>().filter(|_| are_simulated).into_iter().flat_map(|it| &it.0)
    {
        all.push(of_mesh(
            world.get_entity(part.entity).ok()?,
            &part.mesh,
            all.last()?.vertices.end,
        )?);
    }
    Some(all)
}

impl Canvas<'_> {
    /// Whether it is a primitive of a glTF scene, whose paint can be saved beside that file.
    pub fn is_from_gltf(&self) -> bool {
        #[cfg(feature = "gltf")]
        return self.entity.contains::<crate::integrations::gltf::paint_file::PaintOrigin>();
        #[cfg(not(feature = "gltf"))]
        false
    }
}
