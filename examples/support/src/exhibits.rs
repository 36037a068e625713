//! The scenes of the gallery, which the benchmark times too.

use std::f32::consts::FRAC_PI_2;

use bevy::prelude::*;
use bevy_drape::prelude::*;
use clap::ValueEnum;

use crate::{
    actors, banner, boat, games, layering, props,
    scenes::{self, InScene, own_asset},
    showpieces,
};

/// One of the scenes. [`title`](Self::title) describes each.
#[expect(missing_docs, reason = "clap would print the titles a second time")]
#[derive(ValueEnum, Clone, Copy, PartialEq)]
pub enum Exhibit {
    Sphere,
    Strip,
    Stack,
    Curtain,
    SceneFile,
    Fabrics,
    Flags,
    Tablecloth,
    Balloon,
    Character,
    Chains,
    Ribbon,
    Rod,
    Layers,
    Goal,
    Banner,
    Parachute,
    Boat,
    Silk,
    Torn,
    Replay,
}

/// Despawns the last scene, and stills its wind.
pub fn clear(world: &mut World) {
    let old: Vec<Entity> = world.query_filtered::<Entity, With<InScene>>().iter(world).collect();
    for entity in old {
        world.despawn(entity);
    }
    let mut settings = world.resource_mut::<ClothSettings>();
    *settings = settings.with_wind(Vec3::ZERO).with_gusts(0.0).with_turbulence(0.0);
}

fn figure(world: &mut World, file: &str) {
    let root = actors::actor(world, own_asset(world, file), Some(0));
    world.entity_mut(root).insert(actors::WARDROBE);
}

impl Exhibit {
    /// A few words for a menu.
    pub fn title(self) -> &'static str {
        match self {
            Self::Sphere => "A sheet over a sphere",
            Self::Strip => "A strip that piles on itself",
            Self::Stack => "Stacked sheets",
            Self::Curtain => "A curtain and moving colliders",
            Self::SceneFile => "A scene file",
            Self::Fabrics => "Silk, wool, cotton, denim, canvas, leather, rubber",
            Self::Flags => "Flags and a sail in gusts",
            Self::Tablecloth => "A tablecloth",
            Self::Balloon => "A balloon and a cushion",
            Self::Character => "A runner in a cape and a skirt",
            Self::Chains => "Bone chains: a ponytail and a skirt",
            Self::Ribbon => "Surface: a ribbon wrung out",
            Self::Rod => "Surface: ten sheets on a rod",
            Self::Layers => "Surface: a layered skirt",
            Self::Goal => "A goal net",
            Self::Banner => "A banner to rip and slice",
            Self::Parachute => "A parachute",
            Self::Boat => "A boat under sail",
            Self::Silk => "Falling silk",
            Self::Torn => "A banner that is slashed and torn",
            Self::Replay => "One flag recorded, and a field replayed",
        }
    }

    /// Clears the last scene and spawns this one.
    pub fn open(self, world: &mut World) {
        clear(world);
        if !matches!(self, Self::SceneFile | Self::Boat) {
            games::ground(world);
        }
        let (mut wind, mut gusts, mut turbulence) = (Vec3::ZERO, 0.0, 0.0);
        match self {
            Self::Sphere => {
                scenes::sheet_over_sphere(world, 64);
                let stand = ClothCollider::capsule(0.02, 0.4);
                world.spawn((InScene, stand, Transform::from_xyz(0.0, 0.2, 0.0)));
            }
            Self::Strip => {
                scenes::piling_strip(world, UVec2::new(30, 200));
            }
            Self::Stack => {
                let lying = Transform::from_rotation(Quat::from_rotation_x(FRAC_PI_2));
                world.spawn((InScene, ClothCollider::capsule(0.07, 1.0), lying));
                scenes::stacked_sheets(
                    world,
                    &[(0.8, 41), (0.72, 37), (0.64, 33), (0.56, 29), (0.48, 25)],
                );
            }
            Self::Curtain => {
                scenes::swept_curtain(world);
            }
            Self::SceneFile => {
                scenes::scene_file(world);
                wind = Vec3::new(1.0, 0.0, 1.2);
            }
            Self::Fabrics => props::presets(world),
            Self::Flags => {
                props::flags_and_sail(world);
                wind = Vec3::X * 7.0;
            }
            Self::Tablecloth => {
                props::tablecloth(world);
            }
            Self::Balloon => props::balloon_and_cushion(world),
            Self::Character => figure(world, actors::RUNNER),
            Self::Chains => figure(world, actors::SCOUT),
            Self::Ribbon => {
                layering::ribbon(world, UVec2::new(81, 17), 2.5);
            }
            Self::Rod => {
                layering::sheets_on_a_rod(world, 21);
            }
            Self::Layers => figure(world, actors::DANCER),
            Self::Goal => {
                games::goal(world);
            }
            Self::Banner => {
                banner::banner(world, 49, 100.0);
                (wind, gusts, turbulence) = (Vec3::new(0.3, 0.0, 0.8), 0.4, 0.25);
            }
            Self::Parachute => {
                games::parachute(world, 12.0, 12);
            }
            Self::Boat => {
                boat::boat(world, 0.05);
                (wind, gusts, turbulence) = (boat::WIND, 0.25, 0.15);
            }
            Self::Silk => {
                showpieces::falling_silk(world);
                (wind, turbulence) = (showpieces::DRAUGHT, 1.0);
            }
            Self::Torn => {
                showpieces::slashed_banner(world);
                (wind, gusts, turbulence) = (showpieces::BREEZE, 0.3, 0.35);
            }
            Self::Replay => {
                showpieces::field_of_flags(world);
                wind = Vec3::X * 7.0;
            }
        }
        let mut settings = world.resource_mut::<ClothSettings>();
        *settings = settings.with_wind(wind).with_gusts(gusts).with_turbulence(turbulence);
    }
}
