//! Widgets that edit settings. Each returns whether the user changed something.

use std::ops::RangeInclusive;

use bevy::prelude::*;
use bevy_egui::egui::{ComboBox, Slider, SliderClamping, Ui};

use crate::{ClothGuide, ClothSettings, Fabric, SelfCollision};

/// Marks `value` as changed only if `widget` says that it is.
pub(super) fn edit<T>(mut value: Mut<T>, widget: impl FnOnce(&mut T) -> bool) {
    if widget(value.bypass_change_detection()) {
        value.set_changed();
    }
}

pub(super) fn fabric_ui(ui: &mut Ui, fabric: &mut Fabric) -> bool {
    let mut is_changed = false;
    let name = Fabric::PRESETS.iter().find(|it| it.1 == *fabric).map_or("custom", |it| it.0);
    ComboBox::from_label("fabric").selected_text(name).show_ui(ui, |ui| {
        for &(name, preset) in Fabric::PRESETS {
            is_changed |= ui.selectable_value(fabric, preset, name).clicked();
        }
    });
    let wide = [
        ("density, kg/m²", &mut fabric.density, 0.02..=2.0),
        ("warp, N/m", &mut fabric.warp_stiffness, 5.0..=50_000.0),
        ("weft, N/m", &mut fabric.weft_stiffness, 5.0..=50_000.0),
        ("shear, N/m", &mut fabric.shear_stiffness, 1.0..=10_000.0),
        ("bending, N·m", &mut fabric.bending, 1e-6..=0.1),
        ("thickness, m", &mut fabric.thickness, 1e-4..=0.03),
    ];
    let narrow = [
        ("friction", &mut fabric.friction, 0.0..=1.5),
        ("damping, 1/s", &mut fabric.damping, 0.0..=5.0),
        ("drag", &mut fabric.drag, 0.0..=3.0),
        ("lift", &mut fabric.lift, 0.0..=6.0),
    ];
    is_changed
        | sliders(ui, wide, true)
        | sliders(ui, narrow, false)
        | optional(ui, "strength, N/m", &mut fabric.strength, 1.0..=20_000.0, 100.0)
}

pub(super) fn self_collision_ui(ui: &mut Ui, mode: &mut SelfCollision) -> bool {
    let modes = [SelfCollision::Off, SelfCollision::Particles, SelfCollision::Surface];
    let row =
        ui.horizontal(|ui| modes.map(|it| ui.radio_value(mode, it, format!("{it:?}")).changed()));
    row.inner.contains(&true)
}

pub(super) fn guide_ui(ui: &mut Ui, guide: &mut ClothGuide) -> bool {
    optional(ui, "max distance, m", &mut guide.max_distance, 0.001..=10.0, 0.3)
        | optional(ui, "backstop, m", &mut guide.backstop, 0.001..=1.0, 0.02)
        | sliders(ui, [("pull, 1/s²", &mut guide.pull, 0.0..=1000.0)], false)
        | sliders(ui, [("share simulated", &mut guide.blend, 0.0..=1.0)], false)
}

pub(super) fn wind_ui(ui: &mut Ui, settings: &mut ClothSettings) -> bool {
    let rows = [
        ("wind x, m/s", &mut settings.wind.x, -15.0..=15.0),
        ("wind y, m/s", &mut settings.wind.y, -15.0..=15.0),
        ("wind z, m/s", &mut settings.wind.z, -15.0..=15.0),
        ("gusts, share of it", &mut settings.gusts, 0.0..=1.0),
        ("gust period, s", &mut settings.gust_period, 0.5..=20.0),
        ("eddies, share of it", &mut settings.turbulence, 0.0..=1.0),
        ("eddy size, m", &mut settings.eddy_size, 0.2..=20.0),
        ("air, kg/m³", &mut settings.air_density, 0.0..=5.0),
    ];
    sliders(ui, rows, false)
}

pub(super) fn solver_ui(ui: &mut Ui, settings: &mut ClothSettings) -> bool {
    let mut is_changed =
        sliders(ui, [("gravity y, m/s²", &mut settings.gravity.y, -20.0..=0.0)], false);
    let mut is_automatic = settings.substeps.is_none();
    if ui.checkbox(&mut is_automatic, "automatic substeps").changed() {
        settings.substeps = (!is_automatic).then_some(10);
        is_changed = true;
    }
    if let Some(substeps) = &mut settings.substeps {
        let slider = Slider::new(substeps, 1..=100).clamping(SliderClamping::Edits);
        is_changed |= ui.add(slider.text("substeps")).changed();
    }
    is_changed
}

/// A box that turns the value on, at `first`, and then a slider.
fn optional(
    ui: &mut Ui,
    label: &str,
    value: &mut Option<f32>,
    range: RangeInclusive<f32>,
    first: f32,
) -> bool {
    let row = ui.horizontal(|ui| {
        let mut is_on = value.is_some();
        let text = if is_on { "" } else { label };
        let is_changed = ui.checkbox(&mut is_on, text).changed();
        if is_changed {
            *value = is_on.then_some(first);
        }
        is_changed | sliders(ui, value.as_mut().map(|it| (label, it, range)), true)
    });
    row.inner
}

fn sliders<'a>(
    ui: &mut Ui,
    rows: impl IntoIterator<Item = (&'a str, &'a mut f32, RangeInclusive<f32>)>,
    is_logarithmic: bool,
) -> bool {
    rows.into_iter().fold(false, |is_changed, (label, value, range)| {
        // Clamping only edits leaves alone a value that code set beyond the slider's range.
        let slider =
            Slider::new(value, range).clamping(SliderClamping::Edits).logarithmic(is_logarithmic);
        is_changed | ui.add(slider.text(label)).changed()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn showing_the_widgets_changes_no_value_however_odd() {
        let fabric = Fabric {
            density: 77.0,
            bending: 1.234_567e-9,
            friction: 0.123_456_7,
            ..Fabric::COTTON
        };
        let settings =
            ClothSettings { air_density: 1000.0, substeps: Some(400), ..Default::default() };
        bevy_egui::egui::__run_test_ui(|ui| {
            let (mut shown_fabric, mut shown_settings) = (fabric, settings);
            assert!(
                !fabric_ui(ui, &mut shown_fabric)
                    && !solver_ui(ui, &mut shown_settings)
                    && !wind_ui(ui, &mut shown_settings)
            );
            assert_eq!((shown_fabric, shown_settings), (fabric, settings));
        });
    }
}
