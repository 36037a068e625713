//! Tells garments from rigging, by the rule that `ClothRole` gives.

use bevy::{
    ecs::{entity::EntityHashSet, entity_disabling::Disabled},
    mesh::skinning::SkinnedMesh,
    prelude::*,
};

use super::anchor::Anchors;
use crate::cloth::{
    components::{ClothCollider, ClothColliderShape, ClothMotion, ClothRole, ClothWearer},
    rest::RestData,
    runtime::Wearers,
};

/// In diameters: the tallest capsule that is a figure. A mast or a flagpole is far more slender.
const TALLEST_FIGURE: f32 = 8.0;

/// On an entity whose collider in a physics engine is the capsule of a figure.
#[derive(Component)]
pub(crate) struct Figure;

/// Whether an upright capsule with a middle of this `length` has a figure's proportions.
pub(crate) fn is_figure(radius: f32, length: f32) -> bool {
    length + 2.0 * radius <= TALLEST_FIGURE * 2.0 * radius
}

pub(super) fn find_roles(
    mut cloths: Query<
        (&RestData, &mut Anchors, Option<&ClothRole>, Has<ClothMotion>),
        Allow<Disabled>,
    >,
    holders: Query<(Has<ClothWearer>, Has<Figure>, Option<&ClothCollider>), Allow<Disabled>>,
    skins: Query<Ref<SkinnedMesh>>,
    wearers: Wearers,
    mut bones: Local<EntityHashSet>,
) {
    if skins.iter().any(|it| it.is_changed()) {
        bones.retain(|&it| holders.contains(it));
        skins.iter().filter(|it| it.is_changed()).for_each(|it| bones.extend(&it.joints));
    }
    let is_character = |entity: Entity| {
        bones.contains(&entity)
            || holders.get(entity).is_ok_and(|(is_wearer, is_marked, collider)| {
                match collider.map(|it| it.shape) {
                    _ if is_wearer || is_marked => true,
                    Some(ClothColliderShape::Capsule { radius, length }) => {
                        is_figure(radius, length)
                    }
                    Some(ClothColliderShape::TaperedCapsule {
                        bottom_radius,
                        top_radius,
                        length,
                    }) => is_figure(bottom_radius.max(top_radius), length),
                    _ => false,
                }
            })
    };
    for (rest, mut anchors, role, has_motion) in &mut cloths {
        let wearer = rest.wearer().and_then(|it| anchors.list[it.anchor].entity);
        anchors.is_worn = match role {
            Some(role) => *role == ClothRole::Worn,
            None => {
                has_motion
                    || !rest.anchor_bindings.joints.is_empty()
                    || wearer.is_some_and(|it| wearers.lineage(it).any(is_character))
            }
        };
    }
}
