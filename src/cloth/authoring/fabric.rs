use bevy::prelude::*;

use crate::cloth::problem::{ClothProblem, check_not_negative, check_positive};

/// What a cloth is made of, in SI units that mean the same at any mesh resolution. Changes apply
/// at once.
///
/// The warp runs along the mesh's V texture coordinate, and the weft across it.
#[derive(Component, Reflect, Debug, Clone, Copy, PartialEq)]
#[reflect(Component, Default, Clone)]
#[type_path = "bevy_drape"]
pub struct Fabric {
    /// Mass per area, in kg/m².
    pub density: f32,
    /// Tension per unit of strain along the warp, in N/m.
    pub warp_stiffness: f32,
    /// Tension per unit of strain along the weft, in N/m.
    pub weft_stiffness: f32,
    /// Shear force per radian between warp and weft, in N/m.
    pub shear_stiffness: f32,
    /// Bending rigidity, in N·m. Zero is perfectly limp.
    pub bending: f32,
    /// How far particles stay from colliders, and the least gap between layers, in m.
    pub thickness: f32,
    /// Coefficient of friction against cloth, and against colliders that set none.
    pub friction: f32,
    /// The rate at which speed is lost apart from the air, in 1/s.
    pub damping: f32,
    /// Drag coefficient when face on to the air.
    pub drag: f32,
}

impl Fabric {
    /// A medium cotton, and the default. Its figures are chosen, not measured.
    pub const COTTON: Self = Self {
        density: 0.2,
        warp_stiffness: 8000.0,
        weft_stiffness: 8000.0,
        shear_stiffness: 200.0,
        bending: 5e-5,
        thickness: 0.002,
        friction: 0.5,
        damping: 1.0,
        drag: 1.2,
    };

    pub(crate) fn check(&self) -> Result<(), ClothProblem> {
        check_positive("Fabric::density", self.density)?;
        check_positive("Fabric::warp_stiffness", self.warp_stiffness)?;
        check_positive("Fabric::weft_stiffness", self.weft_stiffness)?;
        check_positive("Fabric::shear_stiffness", self.shear_stiffness)?;
        check_not_negative("Fabric::bending", self.bending)?;
        check_not_negative("Fabric::thickness", self.thickness)?;
        check_not_negative("Fabric::friction", self.friction)?;
        check_not_negative("Fabric::damping", self.damping)?;
        check_not_negative("Fabric::drag", self.drag)
    }
}

impl Default for Fabric {
    fn default() -> Self {
        Self::COTTON
    }
}
