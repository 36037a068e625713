//! Checks the particles and constraints that users gave, and bakes them.

use bevy::{math::DAffine3, prelude::*};
use drape_core::bake::{BakeError, BakedCloth, ClothGeometry, Spring, bake};

use crate::cloth::components::{
    ClothConstraints, ClothParticles, ClothProblem, check_index, check_positive,
};

/// `factors` has each particle's paint, or is empty. `pin_groups` has the group that holds each particle.
pub(crate) fn bake_particles(
    particles: &ClothParticles,
    constraints: &ClothConstraints,
    factors: &[Vec3],
    pin_groups: Vec<Option<u32>>,
    world_from_local: DAffine3,
) -> Result<BakedCloth, ClothProblem> {
    check_input(particles, constraints)?;
    let links: Vec<Spring> = (constraints.links.iter())
        .map(|it| Spring { ends: it.ends, compliance: it.stiffness.map_or(0.0, f32::recip) })
        .collect();
    let geometry = ClothGeometry {
        positions: &particles.positions,
        masses: &particles.masses,
        triangles: &constraints.triangles,
        warp: &constraints.warp,
        links: &links,
    };
    let mut baked = bake(&geometry, pin_groups, world_from_local).map_err(|error| match error {
        BakeError::OutOfScale { area } => ClothProblem::OutOfScale { area },
        BakeError::MissingMass { particle } => ClothProblem::MissingMass { particle },
    })?;
    baked.apply_paint(factors);
    Ok(baked)
}

fn check_input(
    particles: &ClothParticles,
    constraints: &ClothConstraints,
) -> Result<(), ClothProblem> {
    let count = particles.positions.len();
    if count == 0 {
        return Err(ClothProblem::Empty);
    }
    if let Some(vertex) = particles.positions.iter().position(|it| !it.is_finite()) {
        return Err(ClothProblem::NotFinite { vertex: vertex as u32 });
    }
    for &mass in &particles.masses {
        check_positive("ClothParticles::masses", mass)?;
    }
    for &corner in constraints.triangles.as_flattened() {
        check_index("a triangle", corner, count)?;
    }
    for link in &constraints.links {
        link.ends.iter().try_for_each(|&end| check_index("a link", end, count))?;
        check_positive("Link::stiffness", link.stiffness.unwrap_or(1.0))?;
    }
    Ok(())
}
