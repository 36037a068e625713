//! Loads scene files through Bevy's loader, and checks what that lets pass.
//!
//! Bevy's alone refuses a byte order mark, lets one of two entities with the same number overwrite the other, and leaves its
//! spawner to panic at a type that is out of place.

use std::io;

use bevy::{
    asset::{
        AssetLoader, LoadContext,
        io::{Reader, VecReader},
    },
    ecs::{entity::EntityHashSet, reflect::ReflectResource},
    log::tracing::subscriber::{NoSubscriber, with_default},
    platform::collections::HashSet,
    prelude::*,
    reflect::{TypeRegistry, TypeRegistryArc},
    tasks::futures::now_or_never,
    world_serialization::WorldAssetLoader,
};

use super::embedded::EmbeddedAssets;
use crate::cloth::components::ClothParts;

/// Call it once all plugins are built: a game that has a loader of its own for scenes keeps that.
pub(crate) fn add_loader(app: &mut App) {
    let Some(server) = app.world().get_resource::<AssetServer>().cloned() else { return };
    let present = now_or_never(server.get_asset_loader_with_extension("scn.ron"));
    if present
        .and_then(Result::ok)
        .is_some_and(|it| it.type_path() == WorldAssetLoader::type_path())
    {
        let registry = app.world().resource::<AppTypeRegistry>().0.clone();
        let loader = SceneLoader { bevys: WorldAssetLoader::from_world(app.world_mut()), registry };
        // Of two loaders Bevy uses the later, and warns as if that were a mistake.
        with_default(NoSubscriber::new(), || server.register_loader(loader));
    }
}

#[derive(TypePath)]
#[type_path = "bevy_drape"]
struct SceneLoader {
    bevys: WorldAssetLoader,
    registry: TypeRegistryArc,
}

impl AssetLoader for SceneLoader {
    type Asset = DynamicWorld;
    type Settings = ();
    type Error = io::Error;

    async fn load(
        &self,
        reader: &mut dyn Reader,
        _: &Self::Settings,
        context: &mut LoadContext<'_>,
    ) -> io::Result<DynamicWorld> {
        let mut bytes = Vec::new();
        reader.read_to_end(&mut bytes).await?;
        let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
        if is_malformed {
            return Err(io::Error::other("it is not Unicode text; save it as UTF-8"));
        }
        let mut text = VecReader::new(text.replace("\r\n", "\n").replace('\r', "\n").into());
        let mut scene = self.bevys.load(&mut text, &(), context).await.map_err(io::Error::other)?;
        let registry = self.registry.read();
        check_places(&scene, &registry).map_err(io::Error::other)?;
        // A game may fill these in once the scene has spawned, so they do not stop it.
        for gap in find_gaps(&mut scene, &registry) {
            error!("{}: {gap}", context.path());
        }
        Ok(scene)
    }

    fn extensions(&self) -> &[&str] {
        self.bevys.extensions()
    }
}

/// Checks that each value is a component or a resource as its place says, and that none overwrites another.
fn check_places(scene: &DynamicWorld, registry: &TypeRegistry) -> Result<(), String> {
    let components = scene
        .entities
        .iter()
        .flat_map(|owner| owner.components.iter().map(|it| (it, Some(owner.entity))));
    let mut seen = HashSet::new();
    for (value, entity) in components.chain(scene.resources.iter().map(|it| (it, None))) {
        let Some(info) = value.get_represented_type_info() else { continue };
        let (id, name) = (info.type_id(), info.type_path());
        let is_resource = registry.get_type_data::<ReflectResource>(id).is_some();
        match entity {
            None if !is_resource => {
                return Err(format!("`{name}` is not a resource; move or remove it"));
            }
            Some(_)
                if registry.get_type_data::<ReflectComponent>(id).is_none()
                    || (is_resource && is_ours(name)) =>
            {
                return Err(format!("`{name}` is not a component; move or remove it"));
            }
            Some(entity) if !seen.insert((entity, id)) => {
                return Err(format!(
                    "two entities have the number {}, each with a `{name}`; give one another number",
                    entity.to_bits()
                ));
            }
            _ => {}
        }
    }
    Ok(())
}

fn is_ours(type_path: &str) -> bool {
    type_path.starts_with("bevy_drape::")
}

/// Entities that merge, and the entities and meshes that our components leave out or that the file lacks.
fn find_gaps(scene: &mut DynamicWorld, registry: &TypeRegistry) -> Vec<String> {
    let mut present = EntityHashSet::default();
    let twins = scene.entities.iter().map(|it| it.entity).filter(|&it| !present.insert(it));
    let mut gaps = Vec::from_iter(twins.map(|it| {
        let number = it.to_bits();
        format!("two entities have the number {number}, and become one; give one another number")
    }));
    for entity in &mut scene.entities {
        let number = entity.entity.to_bits();
        let has_meshes = entity.components.iter().any(|it| it.represents::<EmbeddedAssets>());
        for value in entity.components.iter_mut().filter_map(|it| it.try_as_reflect_mut()) {
            let info = value.reflect_type_info();
            let component = registry.get_type_data::<ReflectComponent>(info.type_id());
            let Some(component) = component.filter(|_| is_ours(info.type_path())) else { continue };
            let subject = format!("the `{}` of entity {number}", info.type_path());
            let mut named = NamedEntities::default();
            component.map_entities(value, &mut named);
            gaps.extend(named.0.into_iter().find(|it| !present.contains(it)).map(|it| match it {
                _ if it == Entity::PLACEHOLDER => {
                    format!("{subject} leaves out an entity; add its number")
                }
                _ => format!(
                    "{subject} names entity {}, which the file lacks; correct that",
                    it.to_bits()
                ),
            }));
            let mut parts = value.downcast_ref::<ClothParts>().into_iter().flat_map(|it| &it.0);
            if !has_meshes && parts.any(|it| it.mesh == Handle::default()) {
                gaps.push(format!("{subject} leaves out a `mesh`; add its path"));
            }
        }
    }
    gaps
}

/// Lists the entities that a component names, and maps none.
#[derive(Default)]
struct NamedEntities(Vec<Entity>);

impl EntityMapper for NamedEntities {
    fn get_mapped(&mut self, source: Entity) -> Entity {
        self.0.push(source);
        source
    }

    fn set_mapped(&mut self, _: Entity, _: Entity) {}
}
