//! The colours of warp and weft at each place of a [`Pattern`].

use std::f32::consts::TAU;

use bevy::prelude::*;

use crate::looks::{Dye, Pattern, Woven};

const UNDYED: Srgba = Srgba::rgb(1.0, 0.97, 0.9);
const GOLD: Srgba = Srgba::rgb(0.98, 0.78, 0.34);
const MIDNIGHT: Srgba = Srgba::rgb(0.08, 0.13, 0.24);

pub fn color_of(dye: Dye) -> Srgba {
    match dye {
        Dye::Madder => Srgba::rgb(0.84, 0.16, 0.19),
        Dye::Saffron => Srgba::rgb(1.0, 0.75, 0.24),
        Dye::Peacock => Srgba::rgb(0.1, 0.62, 0.66),
        Dye::Indigo => Srgba::rgb(0.22, 0.36, 0.7),
        Dye::Coral => Srgba::rgb(0.95, 0.5, 0.42),
    }
}

/// The warp's and the weft's at `uv`.
pub fn yarns(woven: Woven, uv: Vec2) -> [Srgba; 2] {
    let dye = color_of(woven.dye);
    let trim = if woven.dye == Dye::Saffron { color_of(Dye::Madder) } else { GOLD };
    let inset = uv.min(1.0 - uv);
    // A figure is woven in, so it takes both threads.
    let figured = |is_figure: bool| if is_figure { [trim; 2] } else { [dye, dye * 0.9] };
    let border = || {
        let along = if inset.x < inset.y { uv.y } else { uv.x };
        is_braid(22.0 * along, (inset.min_element() - 0.05) / 0.03)
    };
    match woven.pattern {
        Pattern::Border => figured(border()),
        Pattern::Hem => figured(is_braid(32.0 * uv.x, (inset.y - 0.12) / 0.08)),
        Pattern::Sun => {
            figured(border() || is_sun((uv - Vec2::new(0.5, 0.42)) * Vec2::new(1.0, 1.6)))
        }
        Pattern::Stripes => {
            let is_dyed = ((7.0 * uv.x) as u32).is_multiple_of(2);
            let panel = if is_dyed { dye } else { UNDYED };
            let is_seam = (4.0 * uv.y).fract() < 0.02 || inset.min_element() < 0.012;
            [panel * if is_seam { 0.85 } else { 1.0 }; 2]
        }
        Pattern::Gingham => {
            uv.to_array().map(|it| if (10.5 * it).fract() < 0.5 { dye } else { UNDYED })
        }
        Pattern::Tartan => uv.to_array().map(|it| match triangle(3.0 * it) {
            ..0.05 => UNDYED,
            0.45..0.55 | 0.65..0.92 => MIDNIGHT,
            0.96.. => trim,
            _ => dye,
        }),
        Pattern::Damask => {
            // An ogee lattice, with a flower in each of its cells.
            let Vec2 { x, y } = TAU * 5.0 * uv;
            let cell = Vec2::new(triangle(5.0 * uv.x), triangle(5.0 * uv.y));
            let petal = if cell.element_sum() < 1.0 { cell } else { 1.0 - cell };
            let is_flower = petal.length() < 0.25 + 0.13 * (4.0 * petal.to_angle()).cos();
            let is_pale =
                is_flower || (x.cos() + y.cos() * (1.0 + 0.3 * x.sin().abs())).abs() < 0.09;
            match (inset.min_element() < 0.085, is_pale) {
                (true, _) => figured(border()),
                (false, true) => [dye.mix(&trim, 0.4); 2],
                (false, false) => figured(false),
            }
        }
    }
}

/// From 0 at whole numbers to 1 midway between them.
fn triangle(phase: f32) -> f32 {
    2.0 * (phase - phase.round()).abs()
}

/// A row of lozenges between two lines. `along` counts lozenges, and `across` goes from -1 to 1.
fn is_braid(along: f32, across: f32) -> bool {
    (0.76..1.0).contains(&across.abs()) || across.abs() < 0.58 * triangle(along)
}

/// A disc in a ring, with twelve rays.
fn is_sun(offset: Vec2) -> bool {
    let ray = 1.0 - triangle(12.0 * offset.to_angle() / TAU);
    match offset.length() {
        ..0.115 | 0.14..0.16 => true,
        radius => radius > 0.18 && radius < 0.14 + 0.19 * ray,
    }
}
