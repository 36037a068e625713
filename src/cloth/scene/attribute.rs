//! A game's own vertex attribute, in a scene file.

use bevy::{
    ecs::intern::Interner,
    mesh::{MeshVertexAttribute, VertexAttributeValues, VertexFormat},
    prelude::*,
};

use super::packing;

/// A `MeshVertexAttribute` borrows its name for ever, so each name is kept once.
static NAMES: Interner<str> = Interner::new();

#[derive(Reflect, Clone, Default, PartialEq)]
#[reflect(Default)]
#[type_path = "bevy_drape"]
pub(super) struct EmbeddedAttribute {
    name: String,
    id: u64,
    /// The name of its `VertexFormat`.
    format: String,
    /// Its little-endian bytes, as [`packing`] has them.
    values: String,
}

/// The values that `bytes` stand for in a format. Bevy does not export the type of 16-bit floats.
type Decoder = fn(&[u8]) -> VertexAttributeValues;

fn format_named(name: &str) -> Option<(VertexFormat, Decoder)> {
    macro_rules! formats {
        ($($format:ident)*) => {
            match name {
                $(stringify!($format) => Some((VertexFormat::$format, |bytes| {
                    VertexAttributeValues::$format(bytemuck::pod_collect_to_vec(bytes))
                })),)*
                _ => None,
            }
        };
    }
    formats!(
        Float32 Float32x2 Float32x3 Float32x4 Float64 Float64x2 Float64x3 Float64x4
        Uint8 Uint8x2 Uint8x4 Uint16 Uint16x2 Uint16x4 Uint32 Uint32x2 Uint32x3 Uint32x4
        Sint8 Sint8x2 Sint8x4 Sint16 Sint16x2 Sint16x4 Sint32 Sint32x2 Sint32x3 Sint32x4
        Unorm8 Unorm8x2 Unorm8x4 Unorm16 Unorm16x2 Unorm16x4 Unorm10_10_10_2 Unorm8x4Bgra
        Snorm8 Snorm8x2 Snorm8x4 Snorm16 Snorm16x2 Snorm16x4
    )
}

impl EmbeddedAttribute {
    #[cfg(feature = "inspector")]
    pub fn new(
        attribute: &MeshVertexAttribute,
        values: &VertexAttributeValues,
    ) -> Result<Self, String> {
        let (name, format) = (attribute.name.to_owned(), format!("{:?}", attribute.format));
        // An id shows its number to nothing but `Debug`.
        let id = format!("{:?}", attribute.id).replace(|it: char| !it.is_ascii_digit(), "").parse();
        let id = id.ok().filter(|_| format_named(&format).is_some()).ok_or_else(|| {
            format!("its mesh's attribute `{name}`, which is {format}; use 32-bit floats for it")
        })?;
        let values = packing::pack(values.get_bytes(), attribute.format.size() as usize);
        Ok(Self { name, id, format, values })
    }

    /// The attribute, for a mesh of so many `vertices`.
    pub fn unpack(
        &self,
        vertices: usize,
    ) -> Result<(MeshVertexAttribute, VertexAttributeValues), String> {
        let unpacked = format_named(&self.format).and_then(|(format, decode)| {
            let stride = format.size() as usize;
            Some((format, decode(&packing::unpack(&self.values, stride, stride * vertices)?)))
        });
        let (format, values) = unpacked.ok_or_else(|| {
            format!("the attribute `{}` of its mesh is damaged, and is left out", self.name)
        })?;
        Ok((MeshVertexAttribute::new(NAMES.intern(&self.name).0, self.id, format), values))
    }
}
