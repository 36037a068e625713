//! Records and plots the time of each stage.

use std::collections::VecDeque;

use bevy::prelude::*;
use bevy_egui::egui::{Color32, Grid, Ui};
use egui_plot::{Line, Plot, PlotPoints};

use crate::{ClothClock, ClothProfile, ClothStage};

const SAMPLES: usize = 240;

#[derive(Resource, Default)]
pub(super) struct Timeline {
    /// Recent profiles, each with the number of its step.
    samples: VecDeque<(u64, ClothProfile)>,
    /// Timestamps slow the GPU, so the inspector profiles only in frames after the plot was shown.
    was_shown: bool,
    owns_profile: bool,
}

pub(super) fn record_times(
    mut commands: Commands,
    mut timeline: ResMut<Timeline>,
    clock: Option<Res<ClothClock>>,
    profile: Option<Res<ClothProfile>>,
) {
    if !std::mem::take(&mut timeline.was_shown) {
        timeline.samples.clear();
        if std::mem::take(&mut timeline.owns_profile) {
            commands.remove_resource::<ClothProfile>();
        }
    } else if let Some((clock, profile)) = clock.zip(profile) {
        if timeline.samples.back().is_none_or(|it| it.0 != clock.steps()) {
            timeline.samples.push_back((clock.steps(), *profile));
        }
        if timeline.samples.len() > SAMPLES {
            timeline.samples.pop_front();
        }
    } else {
        commands.init_resource::<ClothProfile>();
        timeline.owns_profile = true;
    }
}

impl Timeline {
    pub fn ui(&mut self, ui: &mut Ui) {
        self.was_shown = true;
        let series = |stage: ClothStage| {
            self.samples.iter().map(move |it| [it.0 as f64, 1e3 * it.1.time(stage).as_secs_f64()])
        };
        let stages: Vec<(ClothStage, Color32)> = (0..)
            .zip(ClothStage::ALL)
            .filter(|it| series(*it.1).any(|[_, time]| time > 0.0))
            .map(|(index, &stage)| {
                let color = Srgba::from(Oklcha::sequential_dispersed(index));
                let [red, green, blue] = color.to_u8_array_no_alpha();
                (stage, Color32::from_rgb(red, green, blue))
            })
            .collect();
        if stages.is_empty() {
            ui.label("No times yet. Cloth must be awake, and a GPU needs Vulkan or DirectX 12.");
            return;
        }
        let plot = Plot::new("stages").height(140.0).include_y(0.0).y_axis_label("ms a step");
        plot.allow_scroll(false).allow_zoom(false).allow_drag(false).show(ui, |plot| {
            for &(stage, color) in &stages {
                let points: PlotPoints = series(stage).collect();
                plot.line(Line::new(format!("{stage:?}"), points).color(color));
            }
        });
        Grid::new("means").show(ui, |ui| {
            for pair in stages.chunks(2) {
                for &(stage, color) in pair {
                    let mean =
                        series(stage).map(|it| it[1]).sum::<f64>() / self.samples.len() as f64;
                    ui.colored_label(color, format!("{stage:?}"));
                    ui.label(format!("{mean:.3} ms"));
                }
                ui.end_row();
            }
        });
    }
}
