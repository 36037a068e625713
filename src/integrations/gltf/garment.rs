//! Makes one cloth of a node's primitives.

use bevy::{
    mesh::{VertexAttributeValues::Float32x4, skinning::SkinnedMesh},
    prelude::*,
};

use super::{
    editor::{Nodes, PrimitiveItem, SceneEditor},
    materials::{by_name, seam_vertices, without_spars},
    paint_file::{PaintOrigin, SavedPins},
    properties::NodeSettings,
};
use crate::{
    Cloth, ClothDetail, ClothPaint, ClothPart, ClothParts, ClothSkin, PinMask, PinRegion, Pins,
    cloth::rest::WHITE,
};

/// Whether vertex colours are a mask: white in places and not all over. Colours that are neither grey nor pure red must
/// also be white in few places. Any others are just colours.
fn are_paint(meshes: &[&Mesh]) -> bool {
    let layers = meshes.iter().filter_map(|it| match it.try_attribute(Mesh::ATTRIBUTE_COLOR) {
        Ok(Float32x4(colors)) => Some(colors),
        _ => None,
    });
    let colors = || layers.clone().flatten();
    let is_plain =
        |&[r, g, b, _]: &[f32; 4]| (g - b).abs() < 0.02 && (g < 0.02 || (r - g).abs() < 0.02);
    let white_count = colors().filter(|it| it[0] >= WHITE).count();
    let is_sparse = 3 * white_count < colors().count() && colors().any(|it| it[0] < 1.0 - WHITE);
    white_count > 0 && colors().any(|it| it[0] < WHITE) && (is_sparse || colors().all(is_plain))
}

impl SceneEditor<'_, '_> {
    pub fn make_cloth(
        &mut self,
        node: Entity,
        settings: &NodeSettings,
        nodes: &Nodes,
    ) -> Result<(), String> {
        let bone = settings.bone.as_deref().map(|it| self.find_bone(it, nodes)).transpose()?;
        let proxy = settings.proxy.as_deref().map(|it| nodes.find(it)).transpose()?;
        let all: Vec<PrimitiveItem> = self.primitives.iter_many(self.primitives_of(node)).collect();
        let all: Vec<&PrimitiveItem> = all.iter().collect();
        if all.is_empty() {
            return Err("it has no mesh; put `cloth` on the object that has".into());
        }
        let proxy = match proxy.map(|it| self.primitives_of(it)).as_deref() {
            None => None,
            Some(&[only]) if proxy != Some(node) => self.primitives.get(only).ok(),
            Some(_) => {
                return Err(
                    "its `cloth_proxy` must be another object, with a mesh of one material".into(),
                );
            }
        };
        let is_cloth = match &settings.materials {
            Some(names) => by_name(&all, names)?,
            None if proxy.is_none() && !settings.is_unpinned && !self.has_pins(settings, &all) => {
                let pose =
                    self.world_poses.compute_global_transform(all[0].entity).unwrap_or_default();
                let up = (pose.affine().matrix3.transpose() * Vec3::Y).normalize_or(Vec3::Y);
                without_spars(&self.meshes_of(&all), up)
            }
            None => Vec::new(),
        };
        let (mut own, mut others) = (Vec::new(), Vec::new());
        for (index, &primitive) in all.iter().enumerate() {
            if is_cloth.get(index) == Some(&false) { &mut others } else { &mut own }
                .push(primitive);
        }
        let Some((drawn, parts)) = own.split_first() else { return Ok(()) };
        let simulated = proxy.as_ref().map_or(own.clone(), |it| vec![it]);
        let mut pins = self.choose_pins(settings, &simulated)?;
        let seam = seam_vertices(&self.meshes_of(&own), &self.meshes_of(&others));
        if !seam.is_empty() && !settings.is_unpinned && proxy.is_none() {
            pins.regions.push(PinRegion::Vertices(seam));
        }
        let mut subdivisions = settings.subdivisions;
        let saved: Vec<_> = simulated.iter().map(|it| it.saved_pins).collect();
        // The cloth is made even if some of its saved pins do not fit.
        let outcome = SavedPins::overrule(&saved, &mut pins, &mut subdivisions);
        pins.anchor = bone.or(simulated[0].skin.is_none().then_some(drawn.entity));

        let mut entity = self.commands.entity(drawn.entity);
        // Without a `ClothDetail`, automatic pins choose the subdivisions.
        if !pins.are_automatic() || subdivisions.is_some() || proxy.is_some() {
            let subdivisions = subdivisions.unwrap_or(0);
            entity.insert(ClothDetail {
                subdivisions,
                drawn: proxy.as_ref().map(|_| drawn.mesh.0.clone()),
                ..default()
            });
        }
        entity.insert((Cloth::from_mesh(simulated[0].mesh.0.clone()), pins));
        entity.insert((settings.fabric, settings.self_collision));
        settings.motion.map(|it| entity.insert(it));
        settings.role.map(|it| entity.insert(it));
        settings.guide.map(|it| entity.insert(it));
        settings.pressure.map(|it| entity.insert(it));
        let parts = parts.iter().map(|it| ClothPart { entity: it.entity, mesh: it.mesh.0.clone() });
        entity.insert_if(ClothParts(parts.collect()), || own.len() > 1);
        if let Some(proxy) = &proxy {
            entity.remove::<(PinMask, ClothPaint, PaintOrigin, SavedPins)>();
            proxy.mask.cloned().map(|it| entity.insert(it));
            proxy.paint.cloned().map(|it| entity.insert(it));
            proxy.origin.cloned().map(|it| entity.insert(it));
            // The renderer fails on a `SkinnedMesh` whose mesh has no weights.
            match (proxy.skin.cloned(), drawn.skin) {
                (Some(SkinnedMesh { inverse_bindposes, joints }), None) => {
                    entity.insert(ClothSkin { inverse_bindposes, joints });
                }
                (skin, _) => _ = skin.map(|it| entity.insert(it)),
            }
            self.commands.entity(proxy.entity).remove::<(Mesh3d, SkinnedMesh)>();
        }
        outcome
    }

    fn meshes_of(&self, primitives: &[&PrimitiveItem]) -> Vec<&Mesh> {
        primitives.iter().filter_map(|it| self.meshes.get(it.mesh)).collect()
    }

    /// Whether the file or the properties say what is held, other than by the top.
    fn has_pins(&self, settings: &NodeSettings, primitives: &[&PrimitiveItem]) -> bool {
        settings.pin_above.is_some()
            || primitives.iter().any(|it| it.mask.is_some())
            || are_paint(&self.meshes_of(primitives))
    }

    fn choose_pins(
        &self,
        settings: &NodeSettings,
        simulated: &[&PrimitiveItem],
    ) -> Result<Pins, String> {
        let lowest = simulated.iter().filter_map(|it| Some(it.bounds?.min().y)).reduce(f32::min);
        if let Some((height, lowest)) = settings.pin_above.zip(lowest).filter(|it| it.0 <= it.1) {
            return Err(format!(
                "`cloth_pin_above` is {height}, which pins everything; raise it above {lowest}"
            ));
        }
        Ok(match (settings.is_unpinned, settings.pin_top, settings.pin_above) {
            (true, ..) => Pins::default(),
            (false, Some(metres), _) => Pins::top(metres),
            (false, None, Some(height)) => Pins::above(height),
            _ if self.has_pins(settings, simulated) => Pins::painted(),
            _ => Pins::auto(),
        })
    }
}
