//! What the gallery shows.

use std::path::PathBuf;

use bevy::prelude::*;
use bevy_drape::inspector::ClothInspector;
use clap::ValueEnum;
use drape_support::{exhibits::Exhibit, own_files::OwnFile};

use crate::orbit::Orbit;

#[derive(Clone)]
pub enum Show {
    Exhibit(Exhibit),
    File(OwnFile),
}

#[derive(Resource, Clone)]
pub struct Stage {
    pub show: Show,
    /// The app's assets folder, as an absolute path.
    pub assets: PathBuf,
    /// The metres in a unit of an OBJ or glTF file.
    pub scale: f32,
}

impl Show {
    pub fn title(&self) -> String {
        match self {
            Self::Exhibit(exhibit) => exhibit.title().into(),
            Self::File(file) => file.path.file_name().unwrap_or_default().display().to_string(),
        }
    }

    /// Where the inspector saves it, so that one scene does not replace another.
    fn save_name(&self) -> String {
        match self {
            Self::Exhibit(exhibit) => {
                let value = exhibit.to_possible_value().unwrap_or_default();
                format!("saved/{}.scn.ron", value.get_name())
            }
            Self::File(file) if file.is_scene() => file.path.display().to_string(),
            Self::File(file) => file.path.with_extension("scn.ron").display().to_string(),
        }
    }

    /// Spawns it in place of the last, and leaves the camera where it is.
    pub fn open(self, world: &mut World) {
        let Stage { assets, scale, .. } = world.resource::<Stage>().clone();
        match &self {
            Self::Exhibit(exhibit) => exhibit.open(world),
            Self::File(file) => file.open(world, &assets, scale),
        }
        world.resource_mut::<Stage>().show = self;
    }

    /// Also moves the camera to the side that suits it.
    pub fn present(self, world: &mut World) {
        world.insert_resource(match self {
            Self::Exhibit(exhibit) => Orbit::of(exhibit),
            Self::File(_) => Orbit::of_unknown(),
        });
        if let Some(mut inspector) = world.get_resource_mut::<ClothInspector>() {
            inspector.file = self.save_name();
        }
        self.open(world);
    }
}
