//! A cloth's material, in SI units.

use bevy::prelude::*;

use super::problem::{ClothProblem, check_not_negative, check_positive};
use crate::util::builders::builders;

/// What a cloth is made of, in SI units that mean the same at any mesh resolution. Changes apply
/// at once.
///
/// The warp runs along the mesh's V texture coordinate, and the weft across it.
#[derive(Component, Reflect, Debug, Clone, Copy, PartialEq)]
#[reflect(Component, Default, Clone)]
#[type_path = "bevy_drape"]
#[non_exhaustive]
pub struct Fabric {
    /// Mass per area, in kg/m².
    pub density: f32,
    /// Tension per unit of strain along the warp, in N/m.
    pub warp_stiffness: f32,
    /// Tension per unit of strain along the weft, in N/m.
    pub weft_stiffness: f32,
    /// Shear force per radian between warp and weft, in N/m.
    pub shear_stiffness: f32,
    /// Bending rigidity, in N·m. A mesh cannot fold finer than its cells, so it never acts as less than
    /// `density · g · cell³`.
    pub bending: f32,
    /// The least gap to colliders and between layers, in m. Thin fabric keeps a fifth of its cell
    /// size from colliders, up to 2 mm, so that they do not show through.
    pub thickness: f32,
    /// Coefficient of static and sliding friction against cloth, and against colliders that set none.
    pub friction: f32,
    /// The rate at which speed is lost apart from the air, in 1/s. That is speed relative to the cloth's pins, grabs
    /// and seams, or to its own mean if it has none, so it does not slow a fall.
    pub damping: f32,
    /// Drag coefficient when face on to the air.
    pub drag: f32,
    /// Lift coefficient: at an angle α to the air, the lift is this times sin α · cos α. Equal to
    /// the drag, it makes the air push straight along the normal. At most 10 times the drag counts.
    pub lift: f32,
    /// The tension at which it tears, in N/m, or `None` if it never does. Beside a tear or a cut, a
    /// third of that is enough. Links do not tear.
    pub strength: Option<f32>,
}

builders!(Fabric {
    with_density(density: f32),
    with_warp_stiffness(warp_stiffness: f32),
    with_weft_stiffness(weft_stiffness: f32),
    with_shear_stiffness(shear_stiffness: f32),
    with_bending(bending: f32),
    with_thickness(thickness: f32),
    with_friction(friction: f32),
    with_damping(damping: f32),
    with_drag(drag: f32),
    with_lift(lift: f32);
    with_strength(strength: f32),
});

impl Fabric {
    pub(crate) fn check(&self) -> Result<(), ClothProblem> {
        check_positive("Fabric::density", self.density)?;
        check_positive("Fabric::warp_stiffness", self.warp_stiffness)?;
        check_positive("Fabric::weft_stiffness", self.weft_stiffness)?;
        check_positive("Fabric::shear_stiffness", self.shear_stiffness)?;
        check_not_negative("Fabric::bending", self.bending)?;
        check_not_negative("Fabric::thickness", self.thickness)?;
        check_not_negative("Fabric::friction", self.friction)?;
        check_not_negative("Fabric::damping", self.damping)?;
        check_positive("Fabric::strength", self.strength.unwrap_or(1.0))?;
        check_not_negative("Fabric::drag", self.drag)?;
        check_not_negative("Fabric::lift", self.lift)
    }
}

impl Default for Fabric {
    fn default() -> Self {
        Self::COTTON
    }
}
