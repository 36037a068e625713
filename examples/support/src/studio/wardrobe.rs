//! Materials for cloth.

use bevy::{
    light::TransmittedShadowReceiver, platform::collections::HashMap, prelude::*,
    render::render_resource::TextureFormat,
};
use bevy_drape::prelude::*;

use super::{patterns::color_of, texture::mipmapped, weave::Draft};
use crate::looks::{Dye, Netting, Pattern, Wardrobe, Woven};

/// In the order in which a scene's cloths get them.
const DYES: [Dye; 5] = [Dye::Madder, Dye::Saffron, Dye::Peacock, Dye::Indigo, Dye::Coral];

/// Those of the last cloths, since weaving takes a while. The cloths' materials keep them alive.
#[derive(Resource, Default)]
pub struct Textures(HashMap<(Draft, Option<Woven>), AssetId<Image>>);

impl Textures {
    /// The colour map of `woven`, or without one the normal map.
    fn get(
        &mut self,
        draft: Draft,
        woven: Option<Woven>,
        images: &mut Assets<Image>,
    ) -> Handle<Image> {
        let known = self.0.get(&(draft, woven)).and_then(|&it| images.get_strong_handle(it));
        known.unwrap_or_else(|| {
            let image =
                images.add(woven.map_or_else(|| draft.normal_map(), |it| draft.color_map(it)));
            self.0.insert((draft, woven), image.id());
            image
        })
    }
}

/// Takes their files' own materials from the garments that a [`Wardrobe`] names.
pub fn dress_actors(
    mut commands: Commands,
    garments: Query<(Entity, &ChildOf), Added<Cloth>>,
    (parents, names, wardrobes): (Query<&ChildOf>, Query<&Name>, Query<&Wardrobe>),
) {
    for (entity, node) in &garments {
        let wardrobe = parents.iter_ancestors(entity).find_map(|it| wardrobes.get(it).ok());
        if let (Some(wardrobe), Ok(name)) = (wardrobe, names.get(node.parent()))
            && let Some(&(_, woven)) = wardrobe.0.iter().find(|it| it.0 == name.as_str())
        {
            commands
                .entity(entity)
                .try_insert(woven)
                .try_remove::<MeshMaterial3d<StandardMaterial>>();
        }
    }
}

pub fn weave_cloths(
    mut commands: Commands,
    bare: Query<
        (Entity, &Mesh3d, Option<&Fabric>, Option<&Woven>, Has<Netting>),
        (With<Cloth>, Without<MeshMaterial3d<StandardMaterial>>),
    >,
    dressed: Query<(), (With<Cloth>, With<MeshMaterial3d<StandardMaterial>>)>,
    (meshes, mut textures): (Res<Assets<Mesh>>, ResMut<Textures>),
    (mut materials, mut images): (ResMut<Assets<StandardMaterial>>, ResMut<Assets<Image>>),
) {
    for (index, (entity, mesh, fabric, woven, is_net)) in (dressed.count()..).zip(&bare) {
        let fabric = fabric.copied().unwrap_or_default();
        let (draft, pattern, mut material) = finish_of(&fabric);
        let woven = woven.copied().unwrap_or(pattern.dyed(DYES[index % DYES.len()]));
        let has_uvs =
            meshes.get(mesh).is_some_and(|it| it.contains_attribute(Mesh::ATTRIBUTE_UV_0));
        match draft.filter(|_| has_uvs) {
            _ if is_net => {
                material.base_color_texture = Some(images.add(netting()));
                material.alpha_mode = AlphaMode::Mask(0.3);
            }
            Some(draft) => {
                material.base_color_texture = Some(textures.get(draft, Some(woven), &mut images));
                material.normal_map_texture = Some(textures.get(draft, None, &mut images));
            }
            None => material.base_color = color_of(woven.dye).into(),
        }
        commands
            .entity(entity)
            .try_insert((MeshMaterial3d(materials.add(material)), TransmittedShadowReceiver));
    }
}

/// The draft, if it is woven, the usual pattern and the surface of the preset that weighs as much as `fabric`.
fn finish_of(fabric: &Fabric) -> (Option<Draft>, Pattern, StandardMaterial) {
    let matt = StandardMaterial {
        perceptual_roughness: 0.8,
        reflectance: 0.25,
        diffuse_transmission: 0.18,
        ..default()
    };
    let is = |preset: Fabric| preset.density == fabric.density;
    if is(Fabric::SILK) {
        let sheen = StandardMaterial {
            perceptual_roughness: 0.42,
            metallic: 0.35,
            reflectance: 0.5,
            ..matt
        };
        (Some(Draft::Satin), Pattern::Damask, sheen)
    } else if is(Fabric::LEATHER) || is(Fabric::RUBBER) {
        let gloss = StandardMaterial {
            perceptual_roughness: 0.4,
            reflectance: 0.5,
            diffuse_transmission: 0.0,
            ..matt
        };
        (None, Pattern::Border, gloss)
    } else if is(Fabric::WOOL) {
        (Some(Draft::Twill), Pattern::Tartan, matt)
    } else if is(Fabric::DENIM) {
        (Some(Draft::Twill), Pattern::Border, matt)
    } else {
        (Some(Draft::Plain), Pattern::Border, matt)
    }
}

/// Dark twine with square holes.
fn netting() -> Image {
    const SIDE: u32 = 1024;
    let [red, green, blue, _] = color_of(Dye::Indigo).to_u8_array();
    let texels = (0..SIDE * SIDE).map(|texel| {
        let is_twine = texel % SIDE % 24 < 3 || texel / SIDE % 40 < 5;
        [red, green, blue, 255 * u8::from(is_twine)]
    });
    mipmapped(texels.collect(), TextureFormat::Rgba8UnormSrgb)
}
