//! Describes the shared constants and records, and writes them as WGSL.

use std::fmt::{self, Display, Formatter};

/// In place of a field's WGSL type: the shaders do not have this field. WGSL's alignment must leave its room.
pub(super) const RUST_ONLY: &str = "";

/// A constant or a record. It displays as its WGSL declaration.
pub struct Item {
    pub name: &'static str,
    /// The lines of the doc comment.
    pub docs: &'static [&'static str],
    pub kind: ItemKind,
}

pub enum ItemKind {
    Constant(Scalar),
    Record {
        /// Rust's size, in bytes.
        size: usize,
        /// The fields that the shaders have.
        fields: Vec<Field>,
    },
}

#[derive(Clone, Copy)]
pub struct Field {
    pub name: &'static str,
    pub docs: &'static [&'static str],
    pub wgsl_type: &'static str,
    /// Rust's offset, in bytes.
    pub offset: usize,
}

/// A constant's value. A `u8` or a `usize` becomes a `u32`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Scalar {
    U32(u32),
    I32(i32),
    F32(f32),
}

impl From<u32> for Scalar {
    fn from(value: u32) -> Self {
        Self::U32(value)
    }
}

impl From<u8> for Scalar {
    fn from(value: u8) -> Self {
        Self::U32(value.into())
    }
}

impl From<usize> for Scalar {
    fn from(value: usize) -> Self {
        Self::U32(value.try_into().expect("WGSL has no integer over 32 bits"))
    }
}

impl From<i32> for Scalar {
    fn from(value: i32) -> Self {
        Self::I32(value)
    }
}

impl From<f32> for Scalar {
    fn from(value: f32) -> Self {
        Self::F32(value)
    }
}

impl ItemKind {
    pub(super) fn record(size: usize, fields: &[Field]) -> Self {
        let fields = fields.iter().filter(|it| it.wgsl_type != RUST_ONLY).copied().collect();
        Self::Record { size, fields }
    }
}

/// WGSL's name for a Rust type. Scalars and records have the same name in both.
pub(super) fn type_for(rust_type: &'static str) -> &'static str {
    match rust_type {
        "Vec2" => "vec2f",
        "Vec3" => "vec3f",
        "IVec3" => "vec3i",
        "UVec3" => "vec3u",
        same => same,
    }
}

impl Display for Item {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let name = self.name;
        self.docs.iter().try_for_each(|line| writeln!(out, "//{line}"))?;
        match &self.kind {
            ItemKind::Constant(Scalar::U32(value)) => {
                writeln!(out, "const {name}: u32 = {value}u;")
            }
            ItemKind::Constant(Scalar::I32(value)) => writeln!(out, "const {name}: i32 = {value};"),
            ItemKind::Constant(Scalar::F32(value)) => {
                writeln!(out, "const {name}: f32 = {value:?};")
            }
            ItemKind::Record { fields, .. } => {
                writeln!(out, "struct {name} {{")?;
                for field in fields {
                    field.docs.iter().try_for_each(|line| writeln!(out, "    //{line}"))?;
                    writeln!(out, "    {}: {},", field.name, field.wgsl_type)?;
                }
                writeln!(out, "}}")
            }
        }
    }
}
