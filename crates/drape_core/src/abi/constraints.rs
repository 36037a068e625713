//! How the GPU holds a cloth's constraints: in *rows* of 16 bytes. First comes a row of tethers for each particle. Then each two
//! elements take five rows: two each, and half of the last.

use std::f32::consts::PI;

use bevy_math::prelude::*;

use super::{declare::shared, fabric::PackedElement, particles::Rest, wgsl::RUST_ONLY};

/// One row of the GPU's buffer of constraints.
pub type ConstraintRow = [u32; 4];

shared! {
    /// The rows of two elements.
    pub const PAIR_ROWS: u32 = 5;
    /// The bits of a rest angle.
    pub const ANGLE_BITS: u32 = 21;
    /// In radians: the unit of a rest angle, which is the error of `angle_of`. Its range is a little over half a turn.
    pub const ANGLE_UNIT: f32 = 1.001 * PI / (1 << (ANGLE_BITS - 1)) as f32;
    /// A *factor* is stored as 16 bits of its logarithm, with so many steps to an octave. It is right to 0.04%.
    pub const FACTOR_STEPS: f32 = 1024.0;
    /// The code of a factor of one.
    pub const UNIT_FACTOR: f32 = 32768.0;

    /// A `PackedElement` in 40 bytes. The hinges' compliance follows from the shape and a factor for each.
    pub struct CompactElement {
        pub shape: [f32; 4] as "vec4f",
        pub corners: u32,
        pub wings: u32,
        /// Three signed numbers of `ANGLE_BITS`. The first two lie in the top of a word, and the third in what is left.
        pub rest_angles: [u32; 2] as "vec2u",
        /// The three hinges' factors, and the painted one on stiffness.
        pub factors: [u32; 2] as "vec2u",
        pub padding: [u32; 2] as RUST_ONLY,
    }

    /// The elements that one workgroup solves, colour by colour. In the first phase it is a whole tile, with or without any.
    pub struct PatchJob {
        pub cloth: u32,
        /// A tile's first place in its cloth. For a later patch, where its members are listed in the cloth's words.
        pub first_member: u32,
        pub member_count: u32,
        /// Where each colour's first element lies in the cloth's words, and then the end of the last.
        pub first_color: u32,
        pub color_count: u32,
    }

    /// An element of the benchmark's baseline, which has no patches. Ids count among the particles of all cloths.
    pub struct ColoredElement {
        pub element: CompactElement,
        pub corners: UVec3,
        pub cloth: u32,
        pub wings: UVec3,
        pub padding: u32 as RUST_ONLY,
    }
}

fn factor_code(factor: f32) -> u32 {
    (factor.log2() * FACTOR_STEPS + UNIT_FACTOR).round().clamp(0.0, u16::MAX.into()) as u32
}

impl From<&PackedElement> for CompactElement {
    /// `unpack_element` in `elements.wgsl` is the inverse.
    fn from(element: &PackedElement) -> Self {
        let &PackedElement { shape, corners, wings, .. } = element;
        let [first, second]: [Vec2; 2] = bytemuck::cast(shape);
        let (edges, cell) = ([first, second, -first - second], first.perp_dot(second).abs());
        let [a, b, c] = [0, 1, 2].map(|k| {
            let (next, last) = (edges[(k + 1) % 3] / cell, edges[(k + 2) % 3]);
            let of_shape = next.length_squared() * last.length_squared() + next.dot(last).powi(2);
            factor_code((element.hinge_diagonal[k] / (0.5 * of_shape)).sqrt())
        });
        let [x, y, z] = (element.rest_angles / ANGLE_UNIT).round().as_ivec3().as_uvec3().to_array();
        let spare = u32::BITS - ANGLE_BITS;
        let low_bits = |bits: u32| bits & ((1 << spare) - 1);
        Self {
            shape,
            corners,
            wings,
            rest_angles: [x << spare | low_bits(z), y << spare | low_bits(z >> spare)],
            factors: [a | b << 16, c | factor_code(element.stiffness) << 16],
            padding: [0; 2],
        }
    }
}

/// The rows of a cloth with so many particles and elements.
pub fn constraint_row_count(particles: usize, elements: usize) -> usize {
    particles + PAIR_ROWS as usize * elements.div_ceil(2)
}

/// A cloth's part of the GPU's buffer of constraints.
pub fn constraint_rows(rests: &[Rest], elements: &[PackedElement]) -> Vec<ConstraintRow> {
    let mut rows = Vec::with_capacity(constraint_row_count(rests.len(), elements.len()));
    rows.extend(rests.iter().map(|&Rest { tether_pins, tether_lengths, .. }| {
        bytemuck::cast::<_, ConstraintRow>([tether_pins, tether_lengths.map(f32::to_bits)])
    }));
    for pair in elements.chunks(2) {
        let [first, second]: [[ConstraintRow; 3]; 2] =
            [&pair[0], &pair[pair.len() - 1]].map(|it| bytemuck::cast(CompactElement::from(it)));
        let factors = [first[2][0], first[2][1], second[2][0], second[2][1]];
        rows.extend([first[0], first[1], second[0], second[1], factors]);
    }
    rows
}
