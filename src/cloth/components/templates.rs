//! What `bsn!` builds components from. It calls a constructor on the component's template, so each
//! is offered here again.

use bevy::{
    asset::HandleTemplate,
    ecs::template::{EntityTemplate, SpecializeFromTemplate, TemplateContext},
    prelude::*,
};

use super::{ClothTemplate, PinGroup, PinRegion, Pins};

impl ClothTemplate {
    /// [`Cloth::from_mesh`](super::Cloth::from_mesh), from a path or a handle.
    pub fn from_mesh(mesh: impl Into<HandleTemplate<Mesh>>) -> Self {
        Self::Mesh(mesh.into())
    }

    /// [`Cloth::sheet`](super::Cloth::sheet).
    pub fn sheet(size: Vec2, vertices: UVec2) -> Self {
        Self::Sheet { size, vertices }
    }
}

/// [`Pins`] in `bsn!`, where `Pins::above(1.45) Pins { anchor: #Chest }` follows a named entity.
// Written out because the derived template cannot take a `#Name` into an `Option`.
#[derive(Default)]
#[doc(hidden)]
#[non_exhaustive]
pub struct PinsTemplate {
    /// See [`Pins::regions`].
    pub regions: Vec<PinRegion>,
    /// See [`Pins::anchor`]. Left unset, it is the world.
    pub anchor: EntityTemplate,
    /// See [`Pins::gather`].
    pub gather: f32,
    /// See [`Pins::others`].
    pub others: Vec<PinGroup>,
}

impl PinsTemplate {
    /// [`Pins::auto`].
    pub fn auto() -> Self {
        Self { regions: Pins::auto().regions, ..default() }
    }

    /// [`Pins::top`].
    pub fn top(metres: f32) -> Self {
        Self { regions: Pins::top(metres).regions, ..default() }
    }

    /// [`Pins::vertices`].
    pub fn vertices(indices: impl IntoIterator<Item = u32>) -> Self {
        Self { regions: Pins::vertices(indices).regions, ..default() }
    }

    /// [`Pins::above`].
    pub fn above(y: f32) -> Self {
        Self { regions: Pins::above(y).regions, ..default() }
    }

    /// [`Pins::edge`].
    pub fn edge(direction: Vec3) -> Self {
        Self { regions: Pins::edge(direction).regions, ..default() }
    }

    /// [`Pins::painted`].
    pub fn painted() -> Self {
        Self { regions: Pins::painted().regions, ..default() }
    }

    /// [`Pins::inside`].
    pub fn inside(corner: Vec3, opposite: Vec3) -> Self {
        Self { regions: Pins::inside(corner, opposite).regions, ..default() }
    }
}

impl Template for PinsTemplate {
    type Output = Pins;

    fn build_template(&self, context: &mut TemplateContext) -> Result<Pins> {
        let anchor = match self.anchor {
            EntityTemplate::None => None,
            anchor => Some(anchor.build_template(context)?),
        };
        Ok(Pins {
            regions: self.regions.clone(),
            anchor,
            gather: self.gather,
            others: self.others.clone(),
        })
    }

    fn clone_template(&self) -> Self {
        Self {
            regions: self.regions.clone(),
            anchor: self.anchor,
            gather: self.gather,
            others: self.others.clone(),
        }
    }
}

impl FromTemplate for Pins {
    type Template = PinsTemplate;
}

// Bevy's way to opt out of the template that every `Clone + Default` type gets.
impl Unpin for Pins where for<'a> [()]: SpecializeFromTemplate {}
