//! Gives a scene's entities the components that its nodes' properties ask for.

use bevy::{prelude::*, world_serialization::WorldInstanceReady};

use super::{
    editor::{Nodes, SceneEditor},
    properties::NodeSettings,
};
use crate::{ClothChains, ClothError, ClothProblem};

pub(super) fn apply_properties(
    ready: On<WorldInstanceReady>,
    mut editor: SceneEditor,
    mut errors: MessageWriter<ClothError>,
) {
    let Ok((scene, overrules)) = editor.roots.get(ready.entity) else { return };
    let file = scene.0.path().map_or_else(|| "a scene".into(), |it| it.without_label().to_string());
    let entities = editor.own_entities(ready.entity).into_iter();
    let nodes = Nodes(
        entities.filter_map(|it| Some((it, editor.nodes.get(it).ok()?.0.to_string()))).collect(),
    );

    let mut problems = Vec::new();
    let mut overruled = Vec::new();
    for [node, property, value] in overrules.map_or(Vec::new(), |it| it.0.clone()) {
        match nodes.find(&node) {
            Ok(node) => overruled.push((node, property, value)),
            Err(cause) => {
                problems.push((ready.entity, format!("{file}, `ClothProperties`: {cause}")))
            }
        }
    }
    for (node, name) in &nodes.0 {
        let mut report =
            |cause: String| problems.push((*node, format!("{file}, node \"{name}\": {cause}")));
        let mut properties = editor.properties_of(*node);
        overruled.iter().filter(|it| it.0 == *node).for_each(|it| properties.set(&it.1, &it.2));
        let settings = properties.settings(&mut report);
        let outcome = match (settings.is_cloth, settings.collider) {
            (true, Some(_)) => Err("it is both cloth and a collider; remove one property".into()),
            (true, None) => editor.make_cloth(*node, &settings, &nodes),
            (false, Some(collider)) => editor.make_collider(*node, collider, settings.friction),
            (false, None) => Ok(()),
        };
        outcome.unwrap_or_else(&mut report);
        make_chains(&mut editor, *node, &settings, &nodes).unwrap_or_else(report);
    }
    problems.dedup();
    for (entity, text) in problems {
        error!("{text}");
        errors.write(ClothError { entity: Some(entity), problem: ClothProblem::BadProperty(text) });
    }
}

fn make_chains(
    editor: &mut SceneEditor,
    node: Entity,
    settings: &NodeSettings,
    nodes: &Nodes,
) -> Result<(), String> {
    let Some(names) = &settings.chain_roots else { return Ok(()) };
    let roots = names.iter().map(|it| editor.find_bone(it, nodes)).collect::<Result<_, _>>()?;
    let chains = ClothChains { roots, ..settings.chains.clone() };
    editor.commands.entity(node).insert((
        chains,
        settings.fabric,
        settings.motion.unwrap_or_default(),
    ));
    Ok(())
}
