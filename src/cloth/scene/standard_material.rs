//! Turns `StandardMaterial`s into their stored form, and back. Reflection finds their fields, whichever Bevy was built with.

use std::hash::BuildHasher;

use bevy::{
    ecs::system::SystemParam,
    platform::{collections::HashMap, hash::FixedHasher},
    prelude::*,
    reflect::{TypeRegistry, serde::TypedReflectDeserializer, structs::Struct},
    render::renderer::RenderDevice,
};

use super::materials::{EmbeddedMaterials, SavedTexture};
use crate::cloth::{components::ClothProblem, runtime::Reporter};

/// The one field that reflection leaves out.
const CULL_MODE: &str = "cull_mode";

type TextureField = Option<Handle<Image>>;

/// Gathers a scene's materials and their textures, each once.
#[cfg(feature = "inspector")]
#[derive(Default)]
pub(crate) struct MaterialPacker {
    packed: EmbeddedMaterials,
    materials: HashMap<AssetId<StandardMaterial>, usize>,
    textures: HashMap<AssetId<Image>, u32>,
}

#[cfg(feature = "inspector")]
impl MaterialPacker {
    /// Notes that `user` is drawn with a material, and gives what of a new one cannot be saved.
    pub fn add(
        &mut self,
        user: Entity,
        id: AssetId<StandardMaterial>,
        world: &World,
        registry: &TypeRegistry,
    ) -> Vec<String> {
        if let Some(&index) = self.materials.get(&id) {
            self.packed.materials[index].users.push(user);
            return Vec::new();
        }
        let materials = world.get_resource::<Assets<StandardMaterial>>();
        let Some(material) = materials.and_then(|it| it.get(id)) else {
            return vec!["its material, which does not exist; add that to the assets".into()];
        };
        let (mut saved, mut left_out) = (super::materials::EmbeddedMaterial::default(), Vec::new());
        let usual = StandardMaterial::default();
        let mut values = Vec::new();
        if material.cull_mode != usual.cull_mode {
            values.push((CULL_MODE, ron::to_string(&material.cull_mode)));
        }
        for ((name, value), (_, usual)) in material.iter_fields().zip(usual.iter_fields()) {
            if let Some(Some(texture)) = value.try_downcast_ref::<TextureField>() {
                match self.index_of(texture, world) {
                    Ok(index) => _ = saved.textures.insert(name.into(), index),
                    Err(cause) => left_out.push(format!("its material's `{name}`, which {cause}")),
                }
            } else if value.reflect_partial_eq(usual) != Some(true) {
                let value = bevy::reflect::serde::TypedReflectSerializer::new(value, registry);
                values.push((name, ron::to_string(&value)));
            }
        }
        for (name, text) in values {
            match text {
                Ok(text) => _ = saved.values.insert(name.into(), text),
                Err(error) => left_out.push(format!("its material's `{name}`: {error}")),
            }
        }
        saved.users.push(user);
        self.materials.insert(id, self.packed.materials.len());
        self.packed.materials.push(saved);
        left_out
    }

    fn index_of(&mut self, texture: &Handle<Image>, world: &World) -> Result<u32, String> {
        if !self.textures.contains_key(&texture.id()) {
            self.packed.textures.push(SavedTexture::new(texture, world.get_resource())?);
            self.textures.insert(texture.id(), self.textures.len() as u32);
        }
        Ok(self.textures[&texture.id()])
    }

    /// `None` if no material was added.
    pub fn finish(self) -> Option<EmbeddedMaterials> {
        Some(self.packed).filter(|it| !it.materials.is_empty())
    }
}

#[derive(SystemParam)]
pub(super) struct TextureLoader<'w, 's> {
    server: Res<'w, AssetServer>,
    images: ResMut<'w, Assets<Image>>,
    device: Option<Res<'w, RenderDevice>>,
    /// By a hash of their stored form, so that all copies of a scene share their textures.
    known: Local<'s, HashMap<u64, AssetId<Image>>>,
}

impl TextureLoader<'_, '_> {
    fn load(&mut self, texture: &SavedTexture) -> Result<Handle<Image>, String> {
        self.known.retain(|_, id| self.images.contains(*id));
        let key = FixedHasher.hash_one(texture);
        let known = self.known.get(&key).filter(|_| texture.path.is_none());
        if let Some(handle) = known.and_then(|&id| self.images.get_strong_handle(id)) {
            return Ok(handle);
        }
        let handle = texture.load(&self.server, &mut self.images, self.device.as_deref())?;
        self.known.insert(key, handle.id());
        Ok(handle)
    }
}

/// An app without these assets draws nothing, and skips this.
pub(super) fn unpack_materials(
    mut commands: Commands,
    packed: Query<(Entity, &EmbeddedMaterials)>,
    mut materials: If<ResMut<Assets<StandardMaterial>>>,
    mut loader: If<TextureLoader>,
    registry: Res<AppTypeRegistry>,
    mut reporter: Reporter,
) {
    for (entity, packed) in &packed {
        commands.entity(entity).try_remove::<EmbeddedMaterials>();
        let textures: Vec<_> = packed.textures.iter().map(|it| loader.load(it)).collect();
        for saved in &packed.materials {
            let mut material = StandardMaterial::default();
            let mut report = |name: &str, cause: String| {
                let fault = format!("its material's `{name}` {cause}, and is left out");
                reporter.report_once(saved.users.first().copied(), &ClothProblem::BadScene(fault));
            };
            for (name, text) in &saved.values {
                set_value(&mut material, name, text, &registry.read())
                    .unwrap_or_else(|cause| report(name, cause));
            }
            for (name, &index) in &saved.textures {
                let field =
                    material.field_mut(name).and_then(|it| it.try_downcast_mut::<TextureField>());
                match (field, textures.get(index as usize)) {
                    (Some(field), Some(Ok(texture))) => *field = Some(texture.clone()),
                    (Some(_), Some(Err(cause))) => report(name, cause.clone()),
                    (Some(_), None) => {
                        report(name, format!("names texture {index} of {}", textures.len()))
                    }
                    (None, _) => report(name, unknown_field()),
                }
            }
            let material = MeshMaterial3d(materials.add(material));
            commands.try_insert_batch(Vec::from_iter(
                saved.users.iter().map(|&it| (it, material.clone())),
            ));
        }
    }
}

fn unknown_field() -> String {
    "is no field of `StandardMaterial` with the features that Bevy has here".into()
}

fn set_value(
    material: &mut StandardMaterial,
    name: &str,
    text: &str,
    registry: &TypeRegistry,
) -> Result<(), String> {
    let unreadable = |error: ron::error::SpannedError| format!("is \"{text}\" ({})", error.code);
    if name == CULL_MODE {
        return ron::from_str(text).map(|it| material.cull_mode = it).map_err(unreadable);
    }
    let field = material.field_mut(name).ok_or_else(unknown_field)?;
    let kind = field.get_represented_type_info().and_then(|it| registry.get(it.type_id()));
    let reader = TypedReflectDeserializer::new(kind.ok_or_else(unknown_field)?, registry);
    let value = ron::Options::default().from_str_seed(text, reader).map_err(unreadable)?;
    field.try_apply(&*value).map_err(|error| format!("is \"{text}\" ({error})"))
}
