//! Keeps the circles in line with the choices of the command line and the panel.

use bevy::prelude::*;
use bevy_drape::{prelude::*, voronoi::Disc};
use clap::ValueEnum;
use drape_support::circles::{Layout, SCENE_FILE};

use crate::{level, race::MOST_FOR_BRUTE_FORCE};

#[derive(Clone, Copy, PartialEq, Debug, ValueEnum)]
pub enum Scene {
    /// Elastic circles without gravity
    Gas,
    /// Circles that fall and settle
    Pile,
    /// Clouds of gas, far apart
    Clumps,
    /// Circles that all start on one point
    Burst,
    /// A sorting machine of ramps, rollers, layers and a sensor
    Level,
    /// The scene file in `assets`
    Pegs,
    /// The layout file of `--from`.
    #[value(skip)]
    File,
}

/// A change to it starts the scene again.
#[derive(Resource)]
pub struct Recipe {
    pub scene: Scene,
    pub count: u32,
    /// The greatest radius over the least, in a gas.
    pub spread: f32,
    pub file: Option<Vec<Disc>>,
}

impl Recipe {
    pub fn new(scene: Scene, count: u32, file: Option<Vec<Disc>>) -> Self {
        Self { scene: if file.is_some() { Scene::File } else { scene }, count, spread: 1.0, file }
    }
}

pub fn follow_recipe(
    mut commands: Commands,
    (recipe, assets): (Res<Recipe>, Res<AssetServer>),
    mut settings: ResMut<CircleSettings>,
    old: Query<
        Entity,
        (Or<(With<CircleBody>, With<FixedSegment>, With<DynamicWorldRoot>)>, Without<ChildOf>),
    >,
    (bodies, mut shown): (Query<&CircleBody>, Local<Option<Scene>>),
) {
    if !recipe.is_changed() {
        return;
    }
    old.iter().for_each(|it| commands.entity(it).despawn());
    let count = recipe.count as usize;
    let mut layout = match recipe.scene {
        Scene::Gas => Layout::gas(count, recipe.spread),
        Scene::Pile => Layout::pile(count),
        Scene::Clumps => Layout::clumps(count),
        Scene::Burst => Layout::burst(count),
        Scene::Level => {
            level::spawn(&mut commands);
            Layout {
                circles: Vec::new(),
                settings: CircleSettings::default().with_walls(level::WALLS),
            }
        }
        Scene::File => Layout::of(recipe.file.as_deref().unwrap_or_default()),
        Scene::Pegs => {
            commands.spawn(DynamicWorldRoot(assets.load(SCENE_FILE)));
            let walls = Some(Rect::new(-3.0, -2.4, 3.0, 2.4));
            Layout { circles: Vec::new(), settings: CircleSettings::default().with_walls(walls) }
        }
    };
    // What the panel has set lasts until another scene is chosen.
    if shown.replace(recipe.scene) == Some(recipe.scene) {
        layout.settings.gravity = settings.gravity;
        if let Some(&material) = bodies.iter().next() {
            layout.circles.iter_mut().for_each(|it| it.1 = material.with_radius(it.1.radius));
        }
    }
    let would_stall = settings.detector == CircleDetector::BruteForce
        && layout.circles.len() > MOST_FOR_BRUTE_FORCE;
    let detector = if would_stall { default() } else { settings.detector };
    let CircleSettings { sleeps, interpolates, .. } = *settings;
    *settings =
        layout.settings.with_detector(detector).with_sleeps(sleeps).with_interpolates(interpolates);
    commands.queue(move |world: &mut World| _ = layout.spawn(world));
}
