//! Lays out the inspector's window.

use bevy::{
    ecs::{query::QueryData, system::SystemParam},
    prelude::*,
};
use bevy_egui::{
    EguiContexts,
    egui::{self, Button, ComboBox, Slider, SliderClamping, TextEdit, Ui},
};

use super::{
    ClothInspector, InspectorTool, Overlay,
    state::FREE_DISTANCE,
    timeline::Timeline,
    widgets::{edit, fabric_ui, guide_ui, self_collision_ui, solver_ui, wind_ui},
};
use crate::{
    Cloth, ClothActivity, ClothBackend, ClothClock, ClothGuide, ClothSettings, ClothSleep,
    ClothStats, ClothStatus, Fabric, SelfCollision,
};

/// The most lines that the panel shows of what a save left out.
const MOST_LEFT_OUT: usize = 4;

#[derive(QueryData)]
#[query_data(mutable)]
pub(super) struct Editable {
    entity: Entity,
    name: Option<&'static Name>,
    state: Option<(&'static ClothStatus, &'static ClothActivity)>,
    fabric: &'static mut Fabric,
    self_collision: &'static mut SelfCollision,
    guide: Option<&'static mut ClothGuide>,
}

type Cloths<'w, 's> = Query<'w, 's, Editable, With<Cloth>>;

/// The resources that apply to all cloth.
#[derive(SystemParam)]
pub(super) struct Simulation<'w> {
    clock: ResMut<'w, ClothClock>,
    stats: Res<'w, ClothStats>,
    settings: ResMut<'w, ClothSettings>,
    sleep: ResMut<'w, ClothSleep>,
    backend: ResMut<'w, ClothBackend>,
}

pub(super) fn show_panel(
    mut contexts: EguiContexts,
    mut commands: Commands,
    mut inspector: ResMut<ClothInspector>,
    mut timeline: ResMut<Timeline>,
    Simulation { mut clock, stats, mut settings, mut sleep, mut backend }: Simulation,
    mut cloths: Cloths,
) {
    let Ok(context) = contexts.ctx_mut() else { return };
    let window = egui::Window::new("Cloth").default_pos([8.0, 8.0]).default_width(290.0);
    let height = context.content_rect().height() - 70.0;
    window.resizable(false).show(context, |ui| {
        egui::ScrollArea::vertical().max_height(height).min_scrolled_height(height).show(
            ui,
            |ui| {
                choice_ui(ui, &mut inspector, &cloths);
                clock_ui(ui, &mut clock, &stats);
                ui.separator();
                brush_ui(ui, &mut inspector);
                ui.separator();
                save_ui(ui, &mut inspector);
                ui.separator();
                if let Some(mut cloth) = inspector.selected.and_then(|it| cloths.get_mut(it).ok()) {
                    ui.collapsing("Fabric", |ui| {
                        edit(cloth.fabric.reborrow(), |it| fabric_ui(ui, it))
                    });
                    ui.collapsing("Self-collision", |ui| {
                        edit(cloth.self_collision.reborrow(), |it| self_collision_ui(ui, it));
                    });
                    ui.collapsing("Animated pose", |ui| match cloth.guide {
                        Some(guide) => edit(guide, |it| guide_ui(ui, it)),
                        None if ui.button("Keep it near its pose").clicked() => {
                            commands.entity(cloth.entity).try_insert(ClothGuide::default());
                        }
                        None => {}
                    });
                }
                ui.collapsing("Solver", |ui| {
                    edit(settings.reborrow(), |it| solver_ui(ui, it));
                    backend_ui(ui, backend.reborrow(), sleep.reborrow());
                });
                ui.collapsing("Wind", |ui| edit(settings.reborrow(), |it| wind_ui(ui, it)));
                ui.collapsing("Overlays", |ui| overlays_ui(ui, &mut inspector));
                ui.collapsing("Time per stage", |ui| timeline.ui(ui));
            },
        );
    });
}

fn choice_ui(ui: &mut Ui, inspector: &mut ClothInspector, cloths: &Cloths) {
    let title = |it: &EditableReadOnlyItem| match it.name {
        Some(name) => format!("{name} ({})", it.entity),
        None => format!("Cloth {}", it.entity),
    };
    let chosen = inspector.selected.and_then(|it| cloths.get(it).ok());
    let shown = chosen.as_ref().map_or("No cloth".into(), title);
    let state = chosen.and_then(|it| it.state);
    ui.horizontal(|ui| {
        ComboBox::from_id_salt("cloth").width(200.0).selected_text(shown).show_ui(ui, |ui| {
            for cloth in cloths {
                let is_chosen = inspector.selected == Some(cloth.entity);
                if ui.selectable_label(is_chosen, title(&cloth)).clicked() {
                    inspector.pick(cloth.entity);
                }
            }
        });
        ui.label(match state {
            Some((ClothStatus::Running, activity)) => format!("{activity:?}"),
            Some((ClothStatus::Failed(_), _)) => "Failed".into(),
            Some((status, _)) => format!("{status:?}"),
            None => String::new(),
        });
    });
    if let Some((ClothStatus::Failed(problem), _)) = state {
        ui.colored_label(ui.visuals().error_fg_color, problem.to_string());
    }
}

fn clock_ui(ui: &mut Ui, clock: &mut ClothClock, stats: &ClothStats) {
    ui.horizontal(|ui| {
        ui.toggle_value(&mut clock.paused, "Pause");
        if ui.button("Step").clicked() {
            clock.step_once();
        }
        ui.label(format!("step {}", clock.steps()));
    });
    let work = match stats.backend {
        Some(ClothBackend::Gpu) => format!("{} GPU dispatches", stats.dispatches_per_step),
        _ => format!("CPU threads: {}", stats.threads),
    };
    ui.label(format!("{} particles, {} substeps, {work}", stats.particles, stats.substeps));
}

fn brush_ui(ui: &mut Ui, inspector: &mut ClothInspector) {
    use InspectorTool::*;
    for row in [
        [(Pick, "Pick"), (Pin, "Pin"), (Unpin, "Unpin")],
        [(MaxDistance, "Max distance"), (Stiffness, "Stiffness"), (Mass, "Mass")],
    ] {
        ui.horizontal(|ui| {
            for (tool, label) in row {
                ui.selectable_value(&mut inspector.tool, tool, label);
            }
        });
    }
    let radius = Slider::new(&mut inspector.brush_radius, 0.005..=1.0).logarithmic(true);
    ui.add_enabled(inspector.tool != InspectorTool::Pick, radius.text("brush radius, m"));
    let value = match inspector.tool {
        InspectorTool::Stiffness => {
            Slider::new(&mut inspector.brush_stiffness, 0.01..=100.0).text("× stiffness")
        }
        InspectorTool::Mass => Slider::new(&mut inspector.brush_mass, 0.1..=10.0).text("× mass"),
        _ => {
            Slider::new(&mut inspector.brush_distance, 0.0..=FREE_DISTANCE).text("max distance, m")
        }
    };
    // A value from the game's code may lie beyond the slider.
    let value = value.logarithmic(true).smallest_positive(0.001).clamping(SliderClamping::Edits);
    ui.add_enabled(inspector.tool.layer().is_some(), value);
    ui.horizontal(|ui| {
        if ui.add_enabled(!inspector.history.undos.is_empty(), Button::new("Undo")).clicked() {
            inspector.undo();
        }
        if ui.add_enabled(!inspector.history.redos.is_empty(), Button::new("Redo")).clicked() {
            inspector.redo();
        }
    });
}

fn save_ui(ui: &mut Ui, inspector: &mut ClothInspector) {
    ui.horizontal(|ui| {
        if ui.button("Save").clicked() {
            inspector.save();
        }
        ui.add(TextEdit::singleline(&mut inspector.file).desired_width(230.0));
    });
    match inspector.last_save() {
        Some(Ok(path)) => {
            for path in [path].into_iter().chain(&inspector.paint_files) {
                ui.label(format!("Saved {}", path.display()));
            }
            for line in inspector.left_out.iter().take(MOST_LEFT_OUT) {
                ui.colored_label(ui.visuals().warn_fg_color, format!("Left out, of {line}"));
            }
            if inspector.left_out.len() > MOST_LEFT_OUT {
                ui.weak("The log lists the rest.");
            }
        }
        Some(Err(error)) => _ = ui.colored_label(ui.visuals().error_fg_color, error.to_string()),
        None => {}
    }
}

fn backend_ui(ui: &mut Ui, backend: Mut<ClothBackend>, mut sleep: Mut<ClothSleep>) {
    ui.horizontal(|ui| {
        ui.label("backend");
        edit(backend, |it| {
            ui.radio_value(it, ClothBackend::Auto, "automatic").changed()
                | ui.radio_value(it, ClothBackend::Cpu, "CPU").changed()
        });
    });
    let mut sleeps = sleep.speed > 0.0;
    if ui.checkbox(&mut sleeps, "cloth at rest sleeps").changed() {
        *sleep = if sleeps { default() } else { ClothSleep::NEVER };
    }
}

fn overlays_ui(ui: &mut Ui, inspector: &mut ClothInspector) {
    for (overlay, label) in Overlay::ALL {
        let mut is_on = inspector.overlays.remove(&overlay);
        ui.checkbox(&mut is_on, label);
        inspector.overlays.extend(is_on.then_some(overlay));
    }
    ui.checkbox(&mut inspector.overlays_all_cloths, "on every cloth");
}
