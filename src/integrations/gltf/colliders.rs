//! Makes the collider that a node's `cloth_collider` asks for.

use bevy::prelude::*;

use super::{editor::SceneEditor, properties::ColliderKind};
use crate::{ClothCollider, FitClothColliders};

impl SceneEditor<'_, '_> {
    pub fn make_collider(
        &mut self,
        node: Entity,
        kind: ColliderKind,
        friction: Option<f32>,
    ) -> Result<(), String> {
        if friction.is_some_and(|it| it < 0.0) {
            return Err("`cloth_friction` is negative; set it to zero or more".into());
        }
        let primitives = self.primitives_of(node);
        let boxes = self.primitives.iter_many(&primitives).filter_map(|it| {
            let [a, b] = [it.bounds?.min(), it.bounds?.max()]
                .map(|corner| Vec3A::from(*it.place * Vec3::from(corner)));
            Some([a.min(b), a.max(b)])
        });
        // A node without a mesh is one of Blender's empties, which reach from -1 to 1.
        let [low, high] = boxes
            .reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])])
            .unwrap_or([Vec3A::NEG_ONE, Vec3A::ONE]);
        let (size, mut place) =
            (Vec3::from(high - low), Transform::from_translation(low.midpoint(high).into()));
        let collider = match kind {
            ColliderKind::Body
                if !self
                    .primitives
                    .iter_many(self.own_entities(node))
                    .any(|it| it.skin.is_some()) =>
            {
                return Err(
                    "it has no skinned mesh; set `cloth_collider` to mesh or a shape".into()
                );
            }
            ColliderKind::Body => {
                let request =
                    friction.map_or_else(default, |friction| FitClothColliders { friction });
                self.commands.entity(node).insert(request);
                return Ok(());
            }
            ColliderKind::Mesh if primitives.is_empty() => {
                return Err("it has no mesh; set `cloth_collider` to a shape".into());
            }
            ColliderKind::Mesh => {
                for primitive in self.primitives.iter_many(primitives) {
                    let deforms = primitive.skin.is_some() || primitive.morphs;
                    let collider = if deforms {
                        ClothCollider::deforming_mesh()
                    } else {
                        ClothCollider::mesh()
                    };
                    self.commands
                        .entity(primitive.entity)
                        .insert(ClothCollider { friction, ..collider });
                }
                return Ok(());
            }
            ColliderKind::Box => ClothCollider::cuboid(size),
            ColliderKind::Sphere => ClothCollider::sphere(0.5 * size.max_element()),
            ColliderKind::Capsule => {
                // A cylinder is made long by scaling it, and a capsule's ends must stay round.
                let scale = self.transforms.get(node).map_or(Vec3::ONE, |it| it.scale.abs());
                let scale = Vec3::select(scale.cmpgt(Vec3::ZERO), scale, Vec3::ONE);
                let size = size * scale;
                let along = Vec3::AXES[size.max_position()];
                let width = (size * (1.0 - along)).max_element();
                place.rotation = Quat::from_rotation_arc(Vec3::Y, along);
                place.scale = (place.rotation.inverse() * scale.recip()).abs();
                ClothCollider::capsule(0.5 * width, size.max_element() - width)
            }
        };
        self.commands.spawn((ClothCollider { friction, ..collider }, place, ChildOf(node)));
        Ok(())
    }
}
