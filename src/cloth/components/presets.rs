//! Real fabrics.
//!
//! *KES* is Kawabata's set of fabric tests. Its stretch is the secant at 490 N/m, and its figures
//! were taken from a compilation, not from the papers themselves. Friction, damping, drag and lift
//! are chosen for every preset, since no source measures them.

use super::Fabric;

impl Fabric {
    /// A light silk. Mass, thickness, stretch and shear are those of Codim-IPC's silk (Li et al.
    /// 2021), reading its density as g/m². Bending is the KES figure of a silk twill (Singh 2021,
    /// J. Fashion Technology & Textile Engineering 9(4)), scaled by mass.
    pub const SILK: Self = Self {
        density: 0.083,
        warp_stiffness: 1790.0,
        weft_stiffness: 770.0,
        shear_stiffness: 51.0,
        bending: 1.9e-6,
        thickness: 0.18e-3,
        friction: 0.3,
        ..Self::COTTON
    };

    /// A plain-woven cotton, and the default. From KES tests (Kan and Lam 2013, Materials 6(1)).
    /// Friction, damping, drag and lift are chosen, here and in every preset.
    pub const COTTON: Self = Self {
        density: 0.175,
        warp_stiffness: 5360.0,
        weft_stiffness: 5360.0,
        shear_stiffness: 158.0,
        bending: 1e-5,
        thickness: 0.98e-3,
        friction: 0.5,
        damping: 1.0,
        drag: 1.2,
        lift: 1.2,
        strength: None,
    };

    /// An 11 oz denim. Mass and mean bending are those that Wang, O'Brien and Ramamoorthi (2011)
    /// measured. The rest is from KES tests of a lighter one (Kumari and Khurana 2016, J. Textiles).
    pub const DENIM: Self = Self {
        density: 0.324,
        warp_stiffness: 8890.0,
        weft_stiffness: 8890.0,
        shear_stiffness: 122.0,
        bending: 7.8e-5,
        thickness: 1.07e-3,
        friction: 0.6,
        ..Self::COTTON
    };

    /// A plain-woven wool suiting. From KES tests (Petrak et al. 2021, Materials 14(21), fabric F4),
    /// with the mean of the two ways of bending.
    pub const WOOL: Self = Self {
        density: 0.162,
        warp_stiffness: 16_200.0,
        weft_stiffness: 5120.0,
        shear_stiffness: 42.0,
        bending: 2.4e-6,
        thickness: 0.44e-3,
        ..Self::COTTON
    };

    /// An upholstery leather. Mass and thickness are from Inpelle's data sheet. The stiffnesses are
    /// estimates: those of a plate with a Young's modulus of 10 MPa.
    pub const LEATHER: Self = Self {
        density: 0.863,
        warp_stiffness: 13_100.0,
        weft_stiffness: 13_100.0,
        shear_stiffness: 6550.0,
        bending: 1.9e-3,
        thickness: 1.31e-3,
        friction: 0.6,
        ..Self::COTTON
    };

    /// Mass, thickness, stretch and shear are those of Codim-IPC's canvas (Li et al. 2021), reading
    /// its density as g/m². Bending is an estimate: twice the denim's.
    pub const CANVAS: Self = Self {
        density: 0.294,
        warp_stiffness: 10_500.0,
        weft_stiffness: 2840.0,
        shear_stiffness: 532.0,
        bending: 1.6e-4,
        thickness: 0.53e-3,
        friction: 0.6,
        ..Self::COTTON
    };

    /// A 0.5 mm plate of vulcanised natural rubber, from MatWeb's 950 kg/m³ and shear modulus of
    /// 0.5 MPa. Its shear is half its stretch, which makes it the same in every direction.
    pub const RUBBER: Self = Self {
        density: 0.475,
        warp_stiffness: 750.0,
        weft_stiffness: 750.0,
        shear_stiffness: 375.0,
        bending: 2.1e-5,
        thickness: 0.5e-3,
        friction: 1.0,
        ..Self::COTTON
    };

    /// Every preset, by its name in lower case.
    pub const PRESETS: &[(&str, Self)] = &[
        ("silk", Self::SILK),
        ("wool", Self::WOOL),
        ("cotton", Self::COTTON),
        ("denim", Self::DENIM),
        ("canvas", Self::CANVAS),
        ("leather", Self::LEATHER),
        ("rubber", Self::RUBBER),
    ];

    /// The preset of this name, in any letter case.
    pub fn named(name: &str) -> Option<Self> {
        Self::PRESETS.iter().find(|it| it.0.eq_ignore_ascii_case(name.trim())).map(|it| it.1)
    }
}
