//! The menu of scenes.

use bevy::prelude::*;
use bevy_drape::inspector::ClothInspector;
use bevy_egui::{EguiContexts, egui};
use clap::ValueEnum;
use drape_support::{
    exhibits::Exhibit,
    own_files::{OwnFile, scene_failure},
};

use crate::stage::{Show, Stage};

/// Why the last file could not be opened.
#[derive(Resource, Default)]
pub struct Complaint(Option<String>);

pub fn note_failure(world: &mut World) {
    world.resource_mut::<Complaint>().0 = scene_failure(world);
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
                    commands.queue(move |world: &mut World| Show::Exhibit(exhibit).present(world));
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
        if let Some(cause) = &complaint.0 {
            ui.colored_label(ui.visuals().error_fg_color, cause);
        }
    });
    Ok(())
}
