//! The command line. Scripts depend on its spelling.

use std::path::PathBuf;

use bevy::prelude::*;
use bevy_drape::prelude::*;
use clap::{
    Parser, ValueEnum,
    builder::{PossibleValuesParser, TypedValueParser},
};
use drape_support::arguments::Hardware;

/// Settles a mesh as cloth, without a window. Lengths are in metres, after --scale.
#[derive(Parser)]
#[command(name = "drape", allow_negative_numbers = true)]
pub struct Options {
    /// An .obj, .gltf or .glb file. All of an OBJ is one cloth
    pub mesh: PathBuf,
    /// Which node of a glTF file, if several have meshes
    #[arg(long, value_name = "NAME")]
    pub node: Option<String>,
    /// Metres per file unit, for every mesh named
    #[arg(long, value_name = "S", default_value_t = 1.0, value_parser = positive)]
    pub scale: f32,
    /// Pin the vertices inside this box; repeatable
    #[arg(long, value_name = "x0,y0,z0,x1,y1,z1", value_parser = numbers::<6>, allow_hyphen_values = true)]
    pub pin_box: Vec<[f32; 6]>,
    /// A level floor at this height
    #[arg(long, value_name = "Y", value_parser = finite, allow_hyphen_values = true)]
    pub floor: Option<f32>,
    /// A ball; repeatable
    #[arg(long, value_name = "x,y,z,r", value_parser = numbers::<4>, allow_hyphen_values = true)]
    pub sphere: Vec<[f32; 4]>,
    /// All the triangles of an .obj, .gltf or .glb file, as an obstacle; repeatable
    #[arg(long, value_name = "MESH")]
    pub collider: Vec<PathBuf>,

    /// In m/s² [default: 0,-9.81,0]
    #[arg(long, value_name = "x,y,z", value_parser = numbers::<3>, allow_hyphen_values = true)]
    gravity: Option<[f32; 3]>,
    /// In m/s [default: 0,0,0]
    #[arg(long, value_name = "x,y,z", value_parser = numbers::<3>, allow_hyphen_values = true)]
    wind: Option<[f32; 3]>,
    /// How far the wind rises and falls, as a share of it
    #[arg(long, value_name = "SHARE", default_value_t = 0.0)]
    gusts: f32,
    /// The speed of the wind's eddies, as a share of its own
    #[arg(long, value_name = "SHARE", default_value_t = 0.0)]
    turbulence: f32,
    /// In kg/m³ [default: 1.2]
    #[arg(long, value_name = "D")]
    air_density: Option<f32>,

    /// The fabric that the options from --density to --lift override
    #[arg(long, value_name = "NAME", default_value = "cotton", ignore_case = true, value_parser = presets())]
    fabric: Fabric,
    /// In kg/m²
    #[arg(long)]
    density: Option<f32>,
    /// Stiffness along warp and weft in N/m
    #[arg(long)]
    stretch: Option<f32>,
    /// Stiffness along the warp alone in N/m
    #[arg(long)]
    warp: Option<f32>,
    /// Stiffness along the weft alone in N/m
    #[arg(long)]
    weft: Option<f32>,
    /// Shear stiffness in N/m
    #[arg(long)]
    shear: Option<f32>,
    /// Bending rigidity in N·m
    #[arg(long)]
    bending: Option<f32>,
    /// In m
    #[arg(long)]
    thickness: Option<f32>,
    /// The coefficient of every contact
    #[arg(long)]
    friction: Option<f32>,
    /// In 1/s
    #[arg(long)]
    damping: Option<f32>,
    /// The drag coefficient
    #[arg(long)]
    drag: Option<f32>,
    /// The lift coefficient
    #[arg(long)]
    lift: Option<f32>,
    /// Fill a closed mesh with gas, in Pa
    #[arg(long, value_name = "P")]
    pub pressure: Option<f32>,
    /// How the cloth collides with itself
    #[arg(long, default_value = "particles")]
    self_collision: Mode,

    /// How long to simulate, in steps of 1/60 s
    #[arg(long, value_name = "S", default_value_t = 5.0, value_parser = not_negative)]
    seconds: f32,
    /// How long to simulate before that, with nothing written
    #[arg(long, value_name = "S", default_value_t = 0.0, value_parser = not_negative)]
    skip: f32,
    /// Substeps in each step [default: chosen from the mesh]
    #[arg(long, value_name = "N")]
    substeps: Option<u32>,
    #[command(flatten)]
    pub hardware: Hardware,

    /// Write the motion as a recording (.clothrec) or a glTF animation (.glb, .gltf), or the last shape (.obj); %d in an
    /// OBJ's name writes every step, from 1
    #[arg(long, value_name = "FILE")]
    pub out: Option<PathBuf>,
    /// Have a glTF animation hold a seamless loop, which is shorter than --seconds. A recording always has one
    #[arg(long = "loop")]
    pub looped: bool,
    /// How far a vertex in a recording or an animation may be from the simulated one [default: a 50th of an edge in a
    /// recording, and 0.00001 in glTF]
    #[arg(long, value_name = "M", value_parser = positive)]
    tolerance: Option<f32>,
    /// Write a picture of the result
    #[arg(long, value_name = "FILE")]
    pub png: Option<PathBuf>,
    /// Print the figures as one JSON object on standard output
    #[arg(long)]
    pub json: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Mode {
    Off,
    Particles,
    Surface,
}

/// What `--out` writes.
#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Obj,
    Recording,
    Glb,
    Gltf,
}

/// In m. A glTF file is no smaller for a coarser one.
const GLTF_TOLERANCE: f32 = 1e-5;

impl Options {
    pub fn format(&self) -> Format {
        let extension = self.out.as_ref().and_then(|it| it.extension()).unwrap_or_default();
        match extension.to_string_lossy().to_lowercase().as_str() {
            "clothrec" => Format::Recording,
            "glb" => Format::Glb,
            "gltf" => Format::Gltf,
            _ => Format::Obj,
        }
    }

    /// `None` unless the output holds the motion.
    pub fn recorder(&self) -> Result<Option<ClothRecorder>, String> {
        let recorder = ClothRecorder::new(self.steps() as f32 / 60.0);
        match self.format() {
            Format::Obj if self.looped || self.tolerance.is_some() => {
                Err("--loop and --tolerance need an --out that ends in .clothrec, .glb or .gltf"
                    .into())
            }
            Format::Obj => Ok(None),
            Format::Recording => Ok(Some(recorder.with_tolerance(self.tolerance))),
            Format::Glb | Format::Gltf => {
                Ok(Some(recorder.with_tolerance(self.tolerance.unwrap_or(GLTF_TOLERANCE))))
            }
        }
    }

    pub fn skipped_steps(&self) -> u32 {
        (self.skip * 60.0).round() as u32
    }

    pub fn steps(&self) -> u32 {
        (self.seconds * 60.0).round() as u32
    }

    pub fn settings(&self) -> ClothSettings {
        let usual = ClothSettings::default();
        usual
            .with_gravity(self.gravity.map_or(usual.gravity, Vec3::from))
            .with_wind(self.wind.map_or(usual.wind, Vec3::from))
            .with_air_density(self.air_density.unwrap_or(usual.air_density))
            .with_gusts(self.gusts)
            .with_turbulence(self.turbulence)
            .with_substeps(self.substeps)
    }

    pub fn fabric(&self) -> Fabric {
        let preset = self.fabric;
        preset
            .with_density(self.density.unwrap_or(preset.density))
            .with_warp_stiffness(self.warp.or(self.stretch).unwrap_or(preset.warp_stiffness))
            .with_weft_stiffness(self.weft.or(self.stretch).unwrap_or(preset.weft_stiffness))
            .with_shear_stiffness(self.shear.unwrap_or(preset.shear_stiffness))
            .with_bending(self.bending.unwrap_or(preset.bending))
            .with_thickness(self.thickness.unwrap_or(preset.thickness))
            .with_friction(self.friction.unwrap_or(preset.friction))
            .with_damping(self.damping.unwrap_or(preset.damping))
            .with_drag(self.drag.unwrap_or(preset.drag))
            .with_lift(self.lift.unwrap_or(preset.lift))
    }

    pub fn self_collision(&self) -> SelfCollision {
        match self.self_collision {
            Mode::Off => SelfCollision::Off,
            Mode::Particles => SelfCollision::Particles,
            Mode::Surface => SelfCollision::Surface,
        }
    }

    pub fn pins(&self) -> Pins {
        let region =
            |it: &[f32; 6]| PinRegion::Inside(Vec3::from_slice(it), Vec3::from_slice(&it[3..]));
        Pins::new(self.pin_box.iter().map(region))
    }
}

fn presets() -> impl TypedValueParser<Value = Fabric> {
    PossibleValuesParser::new(Fabric::PRESETS.iter().map(|it| it.0))
        .try_map(|name| Fabric::named(&name).ok_or("it is no preset"))
}

fn finite(text: &str) -> Result<f32, String> {
    let number = text.trim().parse().ok().filter(|it: &f32| it.is_finite());
    number.ok_or_else(|| format!("\"{text}\" is not a finite number"))
}

fn positive(text: &str) -> Result<f32, String> {
    Some(finite(text)?).filter(|&it| it > 0.0).ok_or_else(|| "it must be above zero".into())
}

fn not_negative(text: &str) -> Result<f32, String> {
    Some(finite(text)?).filter(|&it| it >= 0.0).ok_or_else(|| "it must be zero or more".into())
}

fn numbers<const COUNT: usize>(text: &str) -> Result<[f32; COUNT], String> {
    let numbers: Vec<f32> = text.split(',').map(finite).collect::<Result<_, _>>()?;
    numbers.try_into().map_err(|_| format!("give {COUNT} numbers with commas between them"))
}
