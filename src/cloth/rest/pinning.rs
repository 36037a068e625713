//! Finds the particles that [`Pins`] hold.

use bevy::prelude::*;

use super::paint::{WHITE, has_white};
use crate::cloth::components::{ClothProblem, PinRegion, Pins, check_index};

pub(crate) struct PinSelection {
    /// For each particle, the index of the group that holds it.
    pub groups: Vec<Option<u32>>,
    pub has_empty_region: bool,
}

pub(crate) fn select_pins(
    pins: &Pins,
    positions: &[Vec3],
    paint: &[f32],
    vertex_particles: &[Option<u32>],
) -> Result<PinSelection, ClothProblem> {
    // A bound typed as 0.3 should take the vertex that rounding left at 0.29999998.
    let slack = 4.0
        * f32::EPSILON
        * positions.iter().fold(0.0, |most, it| it.abs().max_element().max(most));
    let within = |low: Vec3, high: Vec3| -> Vec<u32> {
        let is_inside = |it: Vec3| it.cmpge(low - slack).all() && it.cmple(high + slack).all();
        (0..positions.len() as u32).filter(|&it| is_inside(positions[it as usize])).collect()
    };

    let mut selection =
        PinSelection { groups: vec![None; positions.len()], has_empty_region: false };
    for (group, (regions, _)) in (0..).zip(pins.groups()) {
        for region in regions {
            let particles = match region {
                PinRegion::Vertices(vertices) => {
                    for &vertex in vertices {
                        check_index("a pin", vertex, vertex_particles.len())?;
                    }
                    vertices.iter().filter_map(|&it| vertex_particles[it as usize]).collect()
                }
                // These need the triangles and the world's up, which `reduction.rs` has.
                PinRegion::Top(_) | PinRegion::AutoChoices => continue,
                PinRegion::Auto if !has_white(paint) => continue,
                PinRegion::Painted | PinRegion::Auto => {
                    (0..).zip(paint).filter(|it| *it.1 >= WHITE).map(|it| it.0).collect()
                }
                PinRegion::Above(y) => within(Vec3::MIN.with_y(*y), Vec3::MAX),
                PinRegion::Edge(direction) => furthest(positions, *direction, slack),
                PinRegion::Inside(corner, opposite) => {
                    within(corner.min(*opposite), corner.max(*opposite))
                }
            };
            selection.has_empty_region |= particles.is_empty();
            for particle in particles {
                selection.groups[particle as usize] = Some(group);
            }
        }
    }
    Ok(selection)
}

/// The indices of the positions furthest along `direction`. There are none if that is zero or not finite.
fn furthest(positions: &[Vec3], direction: Vec3, slack: f32) -> Vec<u32> {
    let Some(direction) = direction.try_normalize() else { return Vec::new() };
    let heights = positions.iter().map(|it| it.dot(direction));
    let (low, high) =
        heights.clone().fold((f32::MAX, f32::MIN), |(low, high), it| (low.min(it), high.max(it)));
    let least = high - slack.max(1e-4 * (high - low));
    (0..).zip(heights).filter(|it| it.1 >= least).map(|it| it.0).collect()
}
