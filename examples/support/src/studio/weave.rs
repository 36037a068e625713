//! Weaves a [`Woven`] thread by thread, into a colour map and a normal map.

use bevy::{prelude::*, render::render_resource::TextureFormat};

use super::{
    patterns::yarns,
    texture::{Ripples, mipmapped, normal_texel},
};
use crate::looks::Woven;

/// Along each side of a texture.
const THREADS: usize = 256;
/// Across a thread, at each of its texels: how much light it gets, and how its surface slopes.
const PROFILE: [(f32, f32); 4] = [(0.94, 0.4), (1.0, 0.13), (1.0, -0.13), (0.94, -0.4)];

/// The order in which threads pass over each other.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Draft {
    /// Over one and under one.
    Plain,
    /// Over two and under two, one further in each row.
    Twill,
    /// Over seven and under one, in scattered places. The long floats shine.
    Satin,
}

impl Draft {
    fn warp_is_up(self, column: usize, row: usize) -> bool {
        match self {
            Self::Plain => (column + row).is_multiple_of(2),
            Self::Twill => (column + row) % 4 < 2,
            Self::Satin => !(column + 3 * row).is_multiple_of(8),
        }
    }

    /// Spun yarn is uneven, and silk is not.
    fn unevenness(self) -> f32 {
        if self == Self::Satin { 0.25 } else { 1.0 }
    }

    /// `crossing` gives the texels across the upper thread of a crossing, from its column, its row and whether that is the warp.
    fn texels(self, mut crossing: impl FnMut(usize, usize, bool) -> [[u8; 4]; 4]) -> Vec<[u8; 4]> {
        let side = THREADS * PROFILE.len();
        let mut texels = vec![[0; 4]; side * side];
        for (column, row) in (0..THREADS).flat_map(|row| (0..THREADS).map(move |it| (it, row))) {
            let is_warp = self.warp_is_up(column, row);
            let across = crossing(column, row, is_warp);
            for (line, &texel) in across.iter().enumerate() {
                let start = (row * side + column) * PROFILE.len() + line * side;
                texels[start..start + PROFILE.len()].copy_from_slice(&if is_warp {
                    across
                } else {
                    [texel; 4]
                });
            }
        }
        texels
    }

    pub fn color_map(self, woven: Woven) -> Image {
        // Each thread has a shade of its own, and slubs where it is thicker and paler.
        let mut rng = fastrand::Rng::with_seed(1);
        let threads = Vec::from_iter((0..2 * THREADS).map(|_| Vec2::new(rng.f32(), rng.f32())));
        let texels = self.texels(|column, row, is_warp| {
            let (thread, along) = if is_warp { (column, row) } else { (THREADS + row, column) };
            let Vec2 { x: shade, y: phase } = threads[thread];
            let slub = (along as f32 * (0.05 + 0.2 * phase) + 40.0 * shade).sin();
            let light = 1.0 - self.unevenness() * (0.07 * shade + 0.025 * (1.0 - slub));
            let yarn = yarns(woven, uv_of(column, row))[usize::from(!is_warp)].to_vec3();
            PROFILE.map(|it| (255.0 * light * it.0 * yarn).as_u8vec3().extend(255).to_array())
        });
        mipmapped(texels, TextureFormat::Rgba8UnormSrgb)
    }

    /// The threads' roundness, over creases too fine for a mesh.
    pub fn normal_map(self) -> Image {
        let creases = Ripples::new(IVec2::new(22, 9), 2);
        let texels = self.texels(|column, row, is_warp| {
            let crease = 0.09 * creases.slope(uv_of(column, row));
            let across = if is_warp { Vec2::X } else { Vec2::Y };
            PROFILE.map(|it| normal_texel(self.unevenness() * (crease + it.1 * across)))
        });
        mipmapped(texels, TextureFormat::Rgba8Unorm)
    }
}

fn uv_of(column: usize, row: usize) -> Vec2 {
    (Vec2::new(column as f32, row as f32) + 0.5) / THREADS as f32
}
