//! Finds the paint among the vertex attributes of a glTF mesh.
//!
//! From 4.2 Blender writes each colour attribute as `COLOR_1` and up, behind a white `COLOR_0`, unless the material uses it or
//! there is no material. One whose name starts with an underscore may be there a second time, under that name.

use bevy::prelude::*;
use gltf::{
    Accessor, Primitive, Semantic,
    accessor::{DataType, Dimensions, Item, Iter},
};

use crate::{
    ClothPaint, PinMask,
    cloth::{components::PaintLayer, rest::WHITE},
};

/// The factors that white stands for. Black stands for 1.
const WHITE_STIFFNESS: f32 = 100.0;
const WHITE_MASS: f32 = 10.0;
/// Two copies of one layer differ by less, though one may have 8 bits.
const ROUNDING: f32 = 0.01;
/// A layer of colours with no name can be pins only if some of it is darker.
const DARK: f32 = 0.5;

/// The paint of a mesh's primitives.
#[derive(Clone, Default)]
pub(super) struct MeshPaint {
    pub primitives: Vec<PrimitivePaint>,
    /// The attributes that are paint, which Bevy would warn of or tint the mesh with.
    pub taken: Vec<Semantic>,
}

/// The lists follow the vertices of Bevy's mesh.
#[derive(Clone, Default)]
pub(super) struct PrimitivePaint {
    pub mask: Option<PinMask>,
    /// The mask stands for the vertex colours, which must not tint.
    pub colors_are_paint: bool,
    pub layers: ClothPaint,
}

/// One attribute throughout a mesh.
struct Attribute {
    semantic: Semantic,
    is_number: bool,
    /// For each primitive, its colours, or numbers as greys. Empty where a primitive lacks the attribute.
    colors: Vec<Vec<Vec4>>,
}

impl Attribute {
    fn read(mesh: &gltf::Mesh, semantic: Semantic, buffers: &[Vec<u8>]) -> Option<Self> {
        let first = mesh.primitives().find_map(|it| it.get(&semantic))?;
        let colors = mesh.primitives().map(|primitive| match primitive.get(&semantic) {
            Some(accessor) => as_in_bevy(&primitive, read_vectors(&accessor, buffers)?, buffers),
            None => Some(Vec::new()),
        });
        let colors = colors.collect::<Option<_>>()?;
        Some(Self { semantic, is_number: first.dimensions() == Dimensions::Scalar, colors })
    }

    fn all(&self) -> impl Iterator<Item = &Vec4> {
        self.colors.iter().flatten()
    }

    fn is_white(&self) -> bool {
        self.all().all(|it| it.x >= WHITE)
    }

    fn repeats(&self, other: &Self) -> bool {
        self.all().count() == other.all().count()
            && self.all().zip(other.all()).all(|(a, b)| a.abs_diff_eq(*b, ROUNDING))
    }

    /// Whether it is painted in greys or in reds, from white to dark.
    fn looks_like_pins(&self) -> bool {
        self.all().all(|it| (it.y - it.z).abs() < ROUNDING && it.y < it.x + ROUNDING)
            && self.all().any(|it| it.x >= WHITE)
            && self.all().any(|it| it.x < DARK)
    }

    fn value_in(&self, layer: PaintLayer, paint: f32) -> f32 {
        match layer {
            PaintLayer::MaxDistance if !self.is_number && paint >= WHITE => f32::INFINITY,
            PaintLayer::MaxDistance => paint,
            PaintLayer::Stiffness => 1.0 + (WHITE_STIFFNESS - 1.0) * paint,
            PaintLayer::Mass => 1.0 + (WHITE_MASS - 1.0) * paint,
        }
    }
}

impl MeshPaint {
    pub fn read(mesh: &gltf::Mesh, buffers: &[Vec<u8>]) -> Self {
        let named = |wanted: &str| {
            let mut all =
                mesh.primitives().flat_map(|it| it.attributes().map(|it| it.0).collect::<Vec<_>>());
            Attribute::read(mesh, all.find(|it| is_named(it, wanted))?, buffers)
        };
        let (pins, layers) = (named("pin"), ["maxdistance", "stiffness", "mass"].map(named));
        let known: Vec<&Attribute> = pins.iter().chain(layers.iter().flatten()).collect();
        let has_colors =
            |set: &u32| mesh.primitives().any(|it| it.get(&Semantic::Colors(*set)).is_some());
        let sets = (u32::from(known.is_empty())..).take_while(has_colors);
        let colors = sets.filter_map(|it| Attribute::read(mesh, Semantic::Colors(it), buffers));
        let (repeats, mut unnamed): (Vec<_>, Vec<_>) =
            colors.partition(|it| known.iter().any(|known| it.repeats(known)));
        // The first set tints the mesh. The bake takes it for pins if there are no others.
        unnamed.retain(|it| it.semantic != Semantic::Colors(0));
        let pins = pins.as_ref().or_else(|| unnamed.iter().find(|it| it.looks_like_pins()));

        let paint_of = |primitive: usize| {
            let reds =
                |it: &Attribute| it.colors[primitive].iter().map(|it| it.x).collect::<Vec<_>>();
            let mask = pins.filter(|it| !it.is_white()).map(reds).filter(|it| !it.is_empty());
            let mut paint = PrimitivePaint { mask: mask.map(PinMask), ..default() };
            for (layer, attribute) in PaintLayer::ALL.into_iter().zip(&layers) {
                let Some(attribute) = attribute else { continue };
                let values = reds(attribute).into_iter().map(|it| attribute.value_in(layer, it));
                *layer.of_mut(&mut paint.layers) = values.collect();
            }
            paint
        };
        let blank = unnamed.iter().filter(|it| it.is_white());
        let taken = known.iter().copied().chain(&repeats).chain(pins).chain(blank);
        Self {
            primitives: (0..mesh.primitives().len()).map(paint_of).collect(),
            taken: taken.map(|it| it.semantic.clone()).collect(),
        }
    }
}

/// Letter case and underscores do not count: Blender 3.4 adds one of its own.
fn is_named(semantic: &Semantic, wanted: &str) -> bool {
    matches!(semantic, Semantic::Extras(name) if name.replace(['_', ' '], "").eq_ignore_ascii_case(wanted))
}

/// A value for each vertex of Bevy's mesh. To shade one that has no normals, Bevy gives each corner a vertex of its own.
pub(super) fn as_in_bevy(
    primitive: &Primitive,
    values: Vec<Vec4>,
    buffers: &[Vec<u8>],
) -> Option<Vec<Vec4>> {
    let is_unwelded = primitive.get(&Semantic::Normals).is_none()
        && primitive.mode() == gltf::mesh::Mode::Triangles;
    let reader = primitive.reader(|it| buffers.get(it.index()).map(Vec::as_slice));
    match is_unwelded.then(|| reader.read_indices()).flatten() {
        Some(indices) => indices.into_u32().map(|it| values.get(it as usize).copied()).collect(),
        None => Some(values),
    }
}

/// A number becomes a grey, and a missing fourth component is 1.
pub(super) fn read_vectors(accessor: &Accessor, buffers: &[Vec<u8>]) -> Option<Vec<Vec4>> {
    let white = |most: f32| if accessor.normalized() { most } else { 1.0 };
    match accessor.data_type() {
        DataType::F32 => read_scaled::<f32>(accessor, buffers, 1.0),
        DataType::U16 => read_scaled::<u16>(accessor, buffers, white(65535.0)),
        DataType::U8 => read_scaled::<u8>(accessor, buffers, white(255.0)),
        _ => None,
    }
}

fn read_scaled<T: Item + Copy + Into<f32>>(
    accessor: &Accessor,
    buffers: &[Vec<u8>],
    white: f32,
) -> Option<Vec<Vec4>> {
    let data = |it: gltf::Buffer| buffers.get(it.index()).map(Vec::as_slice);
    let (accessor, scaled) = (accessor.clone(), |it: T| it.into() / white);
    let opaque = |it: [T; 3]| Vec3::from(it.map(scaled)).extend(1.0);
    Some(match accessor.dimensions() {
        Dimensions::Scalar => Iter::<T>::new(accessor, data)?.map(|it| opaque([it; 3])).collect(),
        Dimensions::Vec3 => Iter::<[T; 3]>::new(accessor, data)?.map(opaque).collect(),
        Dimensions::Vec4 => {
            Iter::<[T; 4]>::new(accessor, data)?.map(|it| it.map(scaled).into()).collect()
        }
        _ => return None,
    })
}
