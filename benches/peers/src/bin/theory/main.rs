//! Prints the tables of `docs/fabrics.md` and `docs/internals/accuracy.md`, and draws the plot. Run it with `scripts/theory`.

mod plot;

use std::error::Error;

use bevy_drape::prelude::*;
use drape_support::{headless::Headless, theory::*};

type Outcome<T = ()> = Result<T, Box<dyn Error>>;

const PLOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/images/fabrics.svg");
const GAMMAS: [f32; 5] = [2.0, 4.0, 8.0, 16.0, 32.0];
/// Cells along the strip, and substeps.
const RESOLUTIONS: [(u32, u32); 2] = [(16, 100), (32, 400)];
/// The textile trade's cantilever test.
const TRADE_GAMMA: f32 = 8.0;
const SUBSTEP_LADDER: [u32; 14] = [3, 5, 7, 10, 14, 20, 28, 40, 56, 80, 110, 160, 220, 320];
/// In degrees.
const TOLERANCE: f32 = 3.0;

/// A strip's cell size in m, and its angle at each step of [`SUBSTEP_LADDER`].
type Convergence = (f32, Vec<f32>);

fn main() -> Outcome {
    let mut app = Headless::minimal(|_| ())?;
    let cantilevers = cantilevers(&mut app)?;
    let leather = substeps_needed(&mut app)?;
    presets(&mut app)?;
    closed_forms(&mut app)?;
    plot::draw(PLOT, &cantilevers, &leather)
}

fn print_header(columns: &[&str]) {
    println!("\n| {} |\n|{}", columns.join(" | "), "---|".repeat(columns.len()));
}

fn degrees(angles: &[f32]) -> String {
    angles.iter().map(|angle| format!("{angle:.1}°")).collect::<Vec<_>>().join(" | ")
}

/// For each of [`RESOLUTIONS`] and each of [`GAMMAS`], the angle on each mesh.
fn cantilevers(app: &mut Headless) -> Outcome<Vec<Vec<[f32; 3]>>> {
    print_header(&["Γ", "2", "4", "8", "16", "32"]);
    println!("| **Theory** | {} |", degrees(&GAMMAS.map(elastica_angle)));
    let mut all = Vec::new();
    for (cells, substeps) in RESOLUTIONS {
        let fabrics = GAMMAS.map(fabric_of_gamma);
        let angles = cantilever_angles(app, &fabrics, (1.0, cells), Some(substeps))?;
        for (mesh, name) in CANTILEVER_MESHES.iter().enumerate() {
            let row: Vec<f32> = angles.iter().map(|it| it[mesh]).collect();
            println!("| {name}, {cells} cells, {substeps} substeps | {} |", degrees(&row));
        }
        all.push(angles);
    }
    Ok(all)
}

/// Gives the figures of the last fabric, which is leather.
fn substeps_needed(app: &mut Headless) -> Outcome<Vec<Convergence>> {
    print_header(&["Fabric", "Strip", "Cell", "Substeps", "Rate · cell² / √(bending / density)"]);
    let (right, mut strips) = (elastica_angle(TRADE_GAMMA), Vec::new());
    for (name, fabric) in [("Denim", Fabric::DENIM), ("Leather", Fabric::LEATHER)] {
        let length = (TRADE_GAMMA * fabric.bending / (fabric.density * G)).cbrt();
        strips.clear();
        for cells in [6, 12, 24] {
            let angle = |substeps: u32| {
                cantilever_angles(app, &[fabric], (length, cells), Some(substeps))
                    .map(|it| it[0][0])
            };
            let angles: Vec<f32> =
                SUBSTEP_LADDER.map(angle).into_iter().collect::<Result<_, _>>()?;
            let cell = length / cells as f32;
            print!("| {name} | {:.0} mm | {:.1} mm ", 1e3 * length, 1e3 * cell);
            match SUBSTEP_LADDER.iter().zip(&angles).find(|it| (it.1 - right).abs() < TOLERANCE) {
                Some((&substeps, _)) => {
                    let rate = 60.0 * substeps as f32;
                    let factor = rate * cell * cell / (fabric.bending / fabric.density).sqrt();
                    println!("| {substeps} | {factor:.1} |");
                }
                None => println!("| More | |"),
            }
            strips.push((cell, angles));
        }
    }
    Ok(strips)
}

/// An 8 cm strip of 2 cm cells, at default settings.
fn presets(app: &mut Headless) -> Outcome {
    const LENGTH: f32 = 0.08;
    print_header(&[
        "Preset",
        "kg/m²",
        "Warp, weft, shear, N/m",
        "Bending, µN·m",
        "Droop",
        "Theory",
    ]);
    for &(name, it) in Fabric::PRESETS {
        let angle = cantilever_angles(app, &[it], (LENGTH, 4), None)?[0][0];
        let right = elastica_angle(it.density * G * LENGTH.powi(3) / it.bending);
        let stretch =
            format!("{}, {}, {}", it.warp_stiffness, it.weft_stiffness, it.shear_stiffness);
        let (name, bending) = (name.to_uppercase(), 1e6 * it.bending);
        println!(
            "| `{name}` | {} | {stretch} | {bending:.1} | {angle:.0}° | {right:.0}° |",
            it.density
        );
    }
    Ok(())
}

fn closed_forms(app: &mut Headless) -> Outcome {
    print_header(&["Scene", "Result", "Theory", "Error"]);
    let row = |scene: String, [found, right]: [f32; 2], unit: &str| {
        let error = 100.0 * (found / right - 1.0);
        println!("| {scene} | {found:.2} {unit} | {right:.2} {unit} | {error:+.1}% |");
    };
    let millimetres = |pair: [f32; 2]| pair.map(|it| 1e3 * it);
    for (cells, substeps) in [(12, 10), (12, 40), (40, 10), (40, 40)] {
        for (way, pair) in ["warp", "weft"].iter().zip(strip_lengthening(app, cells, substeps)?) {
            let scene = format!("Strip along the {way}, {cells} cells, {substeps} substeps");
            row(scene, millimetres(pair), "mm");
        }
    }
    row("Ribbon's sag".into(), millimetres(ribbon_sag(app, 20, 10)?), "mm");
    for (name, fabric) in [("silk", Fabric::SILK), ("leather", Fabric::LEATHER)] {
        row(format!("Terminal speed of {name}"), terminal_speed(app, fabric)?, "m/s");
    }
    for gauge in [500.0, 2000.0] {
        let radii = balloon_radius(app, Pressure::new(gauge), None)?;
        row(format!("Balloon's radius at {gauge} Pa"), millimetres(radii), "mm");
    }
    Ok(())
}
