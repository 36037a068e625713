//! The egui panel.

use bevy::prelude::*;
use bevy_drape::prelude::*;
use bevy_egui::{
    EguiContexts,
    egui::{self, Color32, Slider, SliderClamping, Ui},
};
use clap::ValueEnum;
use egui_plot::{Line, Plot, PlotPoints};

use crate::{
    race::{DETECTORS, HISTORY, MOST_FOR_BRUTE_FORCE, Race},
    scene::{Recipe, Scene},
    view::View,
};

const WIDTH: f32 = 290.0;
const COLORS: [Color32; DETECTORS.len()] =
    [Color32::from_rgb(255, 170, 60), Color32::from_rgb(90, 170, 255), Color32::GRAY];

pub fn show_panel(
    mut contexts: EguiContexts,
    (mut recipe, mut settings): (ResMut<Recipe>, ResMut<CircleSettings>),
    (race, mut view, mut time): (Res<Race>, ResMut<View>, ResMut<Time<Virtual>>),
    (mut fixed_time, mut threads): (ResMut<Time<Fixed>>, ResMut<CircleThreads>),
    mut bodies: Query<&mut CircleBody>,
) -> Result {
    let window =
        egui::Window::new("Voronoi circles").resizable(false).movable(false).default_width(WIDTH);
    let shown = window.show(contexts.ctx_mut()?, |ui| {
        if recipe_ui(ui, recipe.bypass_change_detection()) {
            recipe.set_changed();
        }
        ui.separator();
        let mut gravity = 0.0 - settings.gravity.y;
        if ui.add(Slider::new(&mut gravity, 0.0..=20.0).text("gravity")).changed() {
            settings.gravity.y = -gravity;
        }
        material_ui(ui, &mut bodies, "restitution", |it| &mut it.restitution);
        material_ui(ui, &mut bodies, "friction", |it| &mut it.friction);
        material_ui(ui, &mut bodies, "rolling resistance", |it| &mut it.rolling_resistance);
        let mut rate = fixed_time.timestep().as_secs_f64().recip().round();
        if ui.add(Slider::new(&mut rate, 5.0..=120.0).integer().text("steps a second")).changed() {
            fixed_time.set_timestep_hz(rate);
        }
        let (mut is_paused, mut has_threads) = (time.is_paused(), threads.0.is_none());
        ui.horizontal(|ui| {
            ui.checkbox(&mut is_paused, "pause");
            ui.checkbox(&mut settings.sleeps, "sleep");
            ui.checkbox(&mut settings.interpolates, "interpolate");
            ui.checkbox(&mut has_threads, "threads");
        });
        threads.0 = (!has_threads).then_some(1);
        if is_paused {
            time.pause()
        } else {
            time.unpause()
        }

        ui.separator();
        let pairs = race.pairs.map_or("too many".into(), |it| it.to_string());
        ui.label(format!("{} circles, {} asleep, {pairs} overlaps", race.circles, race.asleep));
        detectors_ui(ui, &mut settings.detector, &race, bodies.iter().len());
        plot_ui(ui, &race);
    });
    view.panel_width = shown.map_or(0.0, |it| it.response.rect.right());
    Ok(())
}

/// Whether to start again. A slider's drag counts once it ends.
fn recipe_ui(ui: &mut Ui, recipe: &mut Recipe) -> bool {
    let mut restarts = false;
    ui.horizontal(|ui| {
        let file = recipe.file.as_ref().map(|_| &Scene::File);
        for &scene in Scene::value_variants().iter().chain(file) {
            restarts |=
                ui.selectable_value(&mut recipe.scene, scene, format!("{scene:?}")).clicked();
        }
    });
    let count = Slider::new(&mut recipe.count, 1..=100_000).text("count");
    let spread = Slider::new(&mut recipe.spread, 1.0..=100.0).prefix("1:").text("radii");
    let is_generated = !matches!(recipe.scene, Scene::Level | Scene::Pegs | Scene::File);
    for (slider, applies) in [(count, is_generated), (spread, recipe.scene == Scene::Gas)] {
        let slider =
            slider.logarithmic(true).clamping(SliderClamping::Edits).update_while_editing(false);
        let response = ui.add_enabled(applies, slider);
        restarts |= response.drag_stopped() || (response.changed() && !response.dragged());
    }
    restarts
}

fn material_ui(
    ui: &mut Ui,
    bodies: &mut Query<&mut CircleBody>,
    name: &str,
    field: fn(&mut CircleBody) -> &mut f32,
) {
    let mut value = *field(&mut bodies.iter().next().copied().unwrap_or_default());
    if ui.add(Slider::new(&mut value, 0.0..=1.0).text(name)).changed() {
        bodies.iter_mut().for_each(|mut it| *field(&mut it) = value);
    }
}

fn detectors_ui(ui: &mut Ui, chosen: &mut CircleDetector, race: &Race, count: usize) {
    for (((detector, name), times), color) in DETECTORS.into_iter().zip(&race.times).zip(COLORS) {
        let is_usable = detector != CircleDetector::BruteForce || count <= MOST_FOR_BRUTE_FORCE;
        let mut sorted = Vec::from(times.clone());
        sorted.sort_by(f64::total_cmp);
        let text = match sorted.get(sorted.len() / 2) {
            Some(median) => format!("{name}: {median:.3} ms"),
            None if is_usable => name.into(),
            None => format!("{name}: up to {MOST_FOR_BRUTE_FORCE} circles"),
        };
        ui.add_enabled_ui(is_usable, |ui| {
            ui.radio_value(chosen, detector, egui::RichText::new(text).color(color))
        });
    }
}

/// The times differ by orders of magnitude, so the axis is logarithmic.
fn plot_ui(ui: &mut Ui, race: &Race) {
    let plot = Plot::new("times")
        .width(WIDTH)
        .height(180.0)
        .show_axes([false, true])
        .show_grid([false, true]);
    let plot = plot.y_axis_formatter(|mark, _| format!("{} ms", 10f64.powf(mark.value) as f32));
    let plot = plot.y_grid_spacer(|axis| {
        (axis.bounds.0.ceil() as i32..=axis.bounds.1.floor() as i32)
            .map(|it| egui_plot::GridMark { value: it.into(), step_size: 1.0 })
            .collect()
    });
    let plot =
        plot.allow_drag(false).allow_zoom(false).allow_scroll(false).show_x(false).show_y(false);
    let all = || race.times.iter().flatten().map(|it| it.max(1e-4).log10());
    let (least, most) =
        (all().reduce(f64::min).unwrap_or(0.0), all().reduce(f64::max).unwrap_or(0.0));
    let plot = plot
        .include_x(0.0)
        .include_x(HISTORY as f64)
        .include_y(least.floor())
        .include_y(most.ceil());
    plot.show(ui, |plot| {
        for (((_, name), times), color) in DETECTORS.into_iter().zip(&race.times).zip(COLORS) {
            let points =
                times.iter().zip(0..).map(|(time, step)| [f64::from(step), time.max(1e-4).log10()]);
            plot.line(Line::new(name, points.collect::<PlotPoints>()).color(color));
        }
    });
}
