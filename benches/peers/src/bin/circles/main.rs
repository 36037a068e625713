//! Prints the tables of `docs/internals/circles.md`, and draws its plot. Run it with `scripts/circles`, whose
//! arguments pick among the scenes and the counts, or ask for the `loads` alone.

mod loads;
mod measure;
mod plot;
mod rapier;

use drape_support::circles::Layout;
use measure::{Method, Times, measure};

const COUNTS: [usize; 5] = [250, 1000, 10_000, 100_000, 1_000_000];
const PLOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/images/circles.svg");

pub struct Scene {
    name: &'static str,
    title: &'static str,
    layout: fn(usize) -> Layout,
    /// Steps before the timing starts.
    warm_up: u32,
}

const SCENES: [Scene; 4] = [
    Scene { name: "gas", title: "Gas", layout: |it| Layout::gas(it, 1.0), warm_up: 200 },
    Scene { name: "pile", title: "Resting pile", layout: Layout::pile, warm_up: 400 },
    Scene { name: "mixed", title: "Radii 1:50", layout: |it| Layout::gas(it, 50.0), warm_up: 200 },
    Scene { name: "clumps", title: "Clumps", layout: Layout::clumps, warm_up: 20 },
];

fn main() -> Result<(), String> {
    if std::env::args().nth(1).is_some_and(|it| it == "loads") {
        print_loads();
        return Ok(());
    }
    let (mut scenes, mut counts) = (Vec::new(), Vec::new());
    for argument in std::env::args().skip(1) {
        match (argument.parse::<usize>(), SCENES.iter().find(|it| it.name == argument)) {
            (Ok(count @ 3..), _) => counts.push(count),
            (_, Some(scene)) => scenes.push(scene),
            _ => return Err(format!("{argument} is no count, nor gas, pile, mixed or clumps")),
        }
    }
    let is_whole = scenes.is_empty() && counts.is_empty();
    let scenes = if scenes.is_empty() { SCENES.iter().collect() } else { scenes };
    let counts = if counts.is_empty() { COUNTS.to_vec() } else { counts };

    let mut results = Vec::new();
    for scene in scenes {
        let names = Method::ALL.map(Method::name).join(" | ");
        println!("\n| {} | {names} |\n|{}", scene.title, "---:|".repeat(Method::ALL.len() + 1));
        let mut rows: Vec<(usize, Times)> = Vec::new();
        for &count in &counts {
            let times = measure(scene, count)?;
            let cells = times.map(|it| it.map_or("".into(), three_figures));
            println!("| {} | {} |", with_commas(count), cells.join(" | "));
            rows.push((count, times));
        }
        results.push((scene.title, rows));
    }
    if is_whole {
        plot::draw(PLOT, &results).map_err(|it| format!("{PLOT}: {it}"))?;
        print_loads();
    }
    Ok(())
}

fn print_loads() {
    let counts = loads::COUNTS.map(|it| format!("{0}: median | {0}: longest", with_commas(it)));
    println!("\n| Load | {} |\n|---|{}", counts.join(" | "), "---:|".repeat(2 * counts.len()));
    for load in loads::LOADS {
        let cells = loads::COUNTS.map(|it| load.measure(it).map(three_figures).join(" | "));
        println!("| {} | {} |", load.title, cells.join(" | "));
    }
}

fn three_figures(value: f64) -> String {
    format!("{value:.*}", (2.0 - value.log10().floor()).clamp(0.0, 4.0) as usize)
}

fn with_commas(count: usize) -> String {
    match count {
        ..1000 => count.to_string(),
        _ => format!("{},{:03}", with_commas(count / 1000), count % 1000),
    }
}
