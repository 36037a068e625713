//! The egui panel.

use bevy::prelude::*;
use bevy_drape::{
    prelude::*,
    widgets::{fabric_ui, settings_ui},
};
use bevy_egui::{EguiContexts, egui};
use clap::ValueEnum;
use drape_support::exhibits::Exhibit;

use crate::orbit;

pub fn show_panel(
    mut contexts: EguiContexts,
    mut commands: Commands,
    (shown, stats): (Res<Exhibit>, Res<ClothStats>),
    (mut clock, mut settings): (ResMut<ClothClock>, ResMut<ClothSettings>),
    mut backend: ResMut<ClothBackend>,
    mut cloths: Query<(&mut Fabric, &mut SelfCollision)>,
) -> Result {
    egui::Window::new("bevy_drape").resizable(false).show(contexts.ctx_mut()?, |ui| {
        for &exhibit in Exhibit::value_variants() {
            if ui.selectable_label(exhibit == *shown, exhibit.title()).clicked() {
                commands.queue(move |world: &mut World| orbit::open(exhibit, world));
            }
        }

        ui.separator();
        ui.label("Drag cloth to pull it. Right-drag to slice.");
        ui.horizontal(|ui| {
            ui.toggle_value(&mut clock.paused, "Pause");
            if ui.button("Step").clicked() {
                clock.step_once();
            }
            if ui.button("Reset").clicked() {
                let shown = *shown;
                commands.queue(move |world: &mut World| shown.open(world));
            }
            ui.label(format!("step {}", clock.steps()));
        });
        ui.horizontal(|ui| {
            for (choice, label) in [(ClothBackend::Auto, "Automatic"), (ClothBackend::Cpu, "CPU")] {
                ui.radio_value(&mut *backend, choice, label);
            }
        });
        let work = match stats.backend {
            Some(ClothBackend::Gpu) => format!("GPU dispatches: {}", stats.dispatches_per_step),
            _ => format!("CPU threads: {}", stats.threads),
        };
        ui.label(format!("{} particles, {} substeps, {work}", stats.particles, stats.substeps));

        ui.separator();
        ui.collapsing("Air and solver", |ui| settings_ui(ui, &mut settings));

        let Some((&fabric, &mode)) = cloths.iter().next() else { return };
        let mut fabric = fabric;
        ui.separator();
        if fabric_ui(ui, &mut fabric) {
            cloths.iter_mut().for_each(|(mut each, _)| *each = fabric);
        }
        ui.horizontal(|ui| {
            ui.label("Self-collision");
            for choice in [SelfCollision::Off, SelfCollision::Particles, SelfCollision::Surface] {
                if ui.radio(mode == choice, format!("{choice:?}")).clicked() {
                    cloths.iter_mut().for_each(|(_, mut each)| *each = choice);
                }
            }
        });
    });
    Ok(())
}
