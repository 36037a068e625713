//! The menu of scenes.

use bevy::prelude::*;
use bevy_drape::{inspector::ClothInspector, prelude::*};
use bevy_egui::{EguiContexts, egui};
use clap::ValueEnum;
use drape_support::{
    dropped::Drops,
    exhibits::Exhibit,
    outline::Outline,
    own_files::{OwnFile, scene_failure},
};

use crate::stage::{Show, Stage};

/// Why the last file could not be opened.
#[derive(Resource, Default)]
pub struct Complaint {
    of_drop: Option<String>,
    of_loader: Option<String>,
}

pub fn note_failure(world: &mut World) {
    world.resource_mut::<Complaint>().of_loader = scene_failure(world);
}

pub fn open_drops(world: &mut World, mut drops: Local<Drops>) {
    let Some(dropped) = drops.take(world) else { return };
    world.resource_mut::<Complaint>().of_drop = dropped.as_ref().err().cloned();
    if let Ok(file) = dropped {
        // A bare mesh waits to have its pins painted.
        world.resource_mut::<ClothClock>().paused = file.is_obj();
        world.resource_mut::<Stage>().scale = 1.0;
        Show::File(file).present(world);
    }
}

/// The clip, the scale, and which nodes are cloth.
fn edit_model(ui: &mut egui::Ui, outline: &mut Outline, scale: &mut f32) {
    if !outline.clips.is_empty() {
        let Outline { clip, clips, .. } = outline;
        egui::ComboBox::from_label("Clip")
            .show_index(ui, clip, clips.len(), |it| clips[it].clone());
    }
    ui.horizontal(|ui| {
        ui.label("Its unit:");
        for (metres, name) in [(1.0, "m"), (0.1, "dm"), (0.0254, "in"), (0.01, "cm"), (0.001, "mm")]
        {
            ui.selectable_value(scale, metres, name);
        }
    });
    ui.label("Make cloth of:");
    egui::ScrollArea::vertical().max_height(240.0).show(ui, |ui| {
        for (name, is_cloth) in &mut outline.nodes {
            ui.checkbox(is_cloth, name.as_str());
        }
    });
}

pub fn show_panel(
    mut contexts: EguiContexts,
    mut commands: Commands,
    (stage, inspector, complaint): (Res<Stage>, Res<ClothInspector>, Res<Complaint>),
) -> Result {
    let window = egui::Window::new("Scene").anchor(egui::Align2::RIGHT_TOP, [-8.0, 8.0]);
    window.resizable(false).default_width(300.0).show(contexts.ctx_mut()?, |ui| {
        let menu = egui::ComboBox::from_id_salt("scene").width(300.0).height(500.0);
        menu.selected_text(stage.show.title()).show_ui(ui, |ui| {
            for &exhibit in Exhibit::value_variants() {
                let is_shown = matches!(stage.show, Show::Exhibit(it) if it == exhibit);
                if ui.selectable_label(is_shown, exhibit.title()).clicked() {
                    commands.queue(move |world: &mut World| {
                        world.resource_mut::<Complaint>().of_drop = None;
                        world.resource_mut::<ClothClock>().paused = false;
                        Show::Exhibit(exhibit).present(world);
                    });
                }
            }
        });
        ui.horizontal(|ui| {
            if ui.button("Reset").clicked() {
                let show = stage.show.clone();
                commands.queue(move |world: &mut World| show.open(world));
            }
            let saved = inspector.last_save().and_then(|it| it.as_ref().ok());
            let button = ui.add_enabled(saved.is_some(), egui::Button::new("Open the saved scene"));
            match saved.filter(|_| button.clicked()).map(|it| OwnFile::new(it)) {
                Some(Ok(file)) => commands.queue(|world: &mut World| Show::File(file).open(world)),
                Some(Err(cause)) => error!("{cause}"),
                None => {}
            }
        });
        ui.label("Drag cloth to pull it. Right-drag to slice.");
        ui.label("Drop a glTF file here to dress it.");
        if let Show::File(file) = &stage.show
            && file.outline != default()
        {
            let (mut edited, mut scale) = (file.clone(), stage.scale);
            edit_model(ui, &mut edited.outline, &mut scale);
            if edited.outline != file.outline || scale != stage.scale {
                commands.queue(move |world: &mut World| {
                    let is_resized =
                        std::mem::replace(&mut world.resource_mut::<Stage>().scale, scale) != scale;
                    let show = Show::File(edited);
                    if is_resized { show.present(world) } else { show.open(world) }
                });
            }
        }
        for cause in complaint.of_drop.iter().chain(&complaint.of_loader) {
            ui.colored_label(ui.visuals().error_fg_color, cause);
        }
    });
    Ok(())
}
