//! Pins, the regions that choose their vertices, and the painted mask.

use bevy::prelude::*;

/// Holds some of a cloth's vertices, to the world or to an entity.
///
/// Pins keep the place relative to their anchor that they had when the cloth was spawned, however
/// late its mesh arrives. They can change while it runs: a new group takes hold where its vertices are
/// by then, and a vertex that joins a group glides to its place beside the others.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_drape::prelude::*;
/// # let (chest, left_hand, right_hand) = (Entity::PLACEHOLDER, Entity::PLACEHOLDER, Entity::PLACEHOLDER);
/// let cape = Pins::above(1.45).attached_to(chest);
/// let curtain = Pins::edge(Vec3::Y).with_gather(0.5);
/// let towel = Pins::vertices([0])
///     .attached_to(left_hand)
///     .and(Pins::vertices([15]).attached_to(right_hand));
/// ```
#[derive(Component, Reflect, Debug, Clone, Default, PartialEq)]
#[reflect(Component, Default, Clone)]
#[type_path = "bevy_drape"]
#[non_exhaustive]
pub struct Pins {
    /// The vertices to hold.
    pub regions: Vec<PinRegion>,
    /// The entity that they follow, or `None` for the cloth's skin if it has one, and else the world.
    #[entities]
    pub anchor: Option<Entity>,
    /// The share of their length by which these pins are drawn in towards their middle, from 0 to 0.75. They must lie
    /// along a line. The cloth then hangs in pleats: a curtain takes 0.5. Only the first group that has any counts.
    pub gather: f32,
    /// Further pins with anchors of their own. A vertex named twice follows the later group.
    #[entities]
    pub others: Vec<PinGroup>,
}

/// Pins that share an anchor, in [`Pins::others`].
#[derive(bevy::ecs::entity::MapEntities, Reflect, Debug, Clone, Default, PartialEq)]
#[reflect(Default, Clone)]
#[type_path = "bevy_drape"]
#[non_exhaustive]
pub struct PinGroup {
    /// The vertices to hold.
    pub regions: Vec<PinRegion>,
    /// The entity that they follow, or `None` for the cloth's skin if it has one, and else the world.
    #[entities]
    pub anchor: Option<Entity>,
    /// As [`Pins::gather`].
    pub gather: f32,
}

/// A choice of vertices. Coordinates are the mesh's own, before the entity's transform.
#[derive(Reflect, Debug, Clone, PartialEq)]
#[reflect(Clone)]
#[type_path = "bevy_drape"]
#[non_exhaustive]
pub enum PinRegion {
    /// These vertices of the mesh, or these particles of a cloth filled by hand.
    Vertices(Vec<u32>),
    /// Every vertex at or above this Y.
    Above(f32),
    /// The vertices furthest in this direction, to a ten-thousandth of the mesh's length along it: a sheet's
    /// edge, or for a diagonal its corner.
    Edge(Vec3),
    /// Every vertex in or on the box between two opposite corners.
    Inside(Vec3, Vec3),
    /// Every vertex that is painted white: 0.99 or more in the entity's [`PinMask`], or without one in
    /// the red of the mesh's vertex colours, which then do not tint it.
    Painted,
    /// The top of each piece, in the world's up: a neckline, a waist or an upper edge. If a [`PinMask`] has white
    /// in it, that instead. See [`Pins::auto`].
    Auto,
    /// Every vertex within so many metres of the highest, in the world's up and scale. The other choices of
    /// [`Pins::auto`] come with it.
    Top(f32),
    /// No vertex. It gives pins of any other kind the other choices of [`Pins::auto`].
    AutoChoices,
}

impl PinRegion {
    pub(crate) fn is_automatic(&self) -> bool {
        matches!(self, Self::Auto | Self::Top(_) | Self::AutoChoices)
    }
}

/// Says that the mesh's vertex colours are an earlier state of the [`PinMask`], and so must not tint it.
#[derive(Component, Reflect, Clone, Default, PartialEq)]
#[reflect(Component, Default)]
#[type_path = "bevy_drape"]
pub(crate) struct ColorsArePaint;

/// Paint for each vertex of a cloth's mesh, from 0 for free to 1 for held. [`PinRegion::Painted`] and
/// [`ClothGuide`](super::ClothGuide) read it. Changing it restarts the cloth.
#[derive(Component, Reflect, Debug, Clone, Default, PartialEq)]
#[reflect(Component, Default, Clone)]
#[type_path = "bevy_drape"]
pub struct PinMask(pub Vec<f32>);

impl Pins {
    /// Pins all of `regions`.
    pub fn new(regions: impl IntoIterator<Item = PinRegion>) -> Self {
        Self { regions: regions.into_iter().collect(), ..default() }
    }

    /// Holds a garment or a hanging prop along its top, and chooses what else it needs:
    ///
    /// | Choice | Unless it has |
    /// |---|---|
    /// | The pins follow the skin, or else the cloth's own entity | An [`anchor`](Self::anchor) |
    /// | A coarse mesh is subdivided | A [`ClothDetail`](super::ClothDetail) |
    /// | Capsules are fitted to the body that wears it | Colliders on that body's bones |
    /// | A skirt cannot rise over its waist | A [`ClothGuide`](super::ClothGuide), or a painted max distance |
    ///
    /// [`ClothInfo`](super::ClothInfo) tells what was chosen.
    pub fn auto() -> Self {
        Self::new([PinRegion::Auto])
    }

    /// As [`auto`](Self::auto), with [`PinRegion::Top`].
    pub fn top(metres: f32) -> Self {
        Self::new([PinRegion::Top(metres)])
    }

    /// Pins [`PinRegion::Vertices`].
    pub fn vertices(indices: impl IntoIterator<Item = u32>) -> Self {
        Self::new([PinRegion::Vertices(indices.into_iter().collect())])
    }

    /// Pins [`PinRegion::Above`].
    pub fn above(y: f32) -> Self {
        Self::new([PinRegion::Above(y)])
    }

    /// Pins [`PinRegion::Edge`]: `Vec3::Y` for a sheet's top, and `Vec3::NEG_X` for its left.
    pub fn edge(direction: Vec3) -> Self {
        Self::new([PinRegion::Edge(direction)])
    }

    /// Pins [`PinRegion::Inside`].
    pub fn inside(corner: Vec3, opposite: Vec3) -> Self {
        Self::new([PinRegion::Inside(corner, opposite)])
    }

    /// Pins [`PinRegion::Painted`].
    pub fn painted() -> Self {
        Self::new([PinRegion::Painted])
    }

    /// Makes all the pins so far follow `anchor`.
    #[must_use]
    pub fn attached_to(mut self, anchor: Entity) -> Self {
        self.groups_mut().for_each(|group| *group.1 = Some(anchor));
        self
    }

    /// Sets [`gather`](Self::gather).
    #[must_use]
    pub fn with_gather(self, gather: f32) -> Self {
        Self { gather, ..self }
    }

    /// Adds `more`, which keep their own anchors.
    #[must_use]
    pub fn and(mut self, more: Pins) -> Self {
        self.others.push(PinGroup {
            regions: more.regions,
            anchor: more.anchor,
            gather: more.gather,
        });
        self.others.extend(more.others);
        self
    }

    /// Each region, with the index of its group.
    pub(crate) fn all_regions(&self) -> impl Iterator<Item = (u32, &PinRegion)> {
        (0..).zip(self.groups()).flat_map(|(group, it)| it.0.iter().map(move |it| (group, it)))
    }

    /// Whether the choices of [`auto`](Self::auto) are made.
    pub(crate) fn are_automatic(&self) -> bool {
        self.all_regions().any(|it| it.1.is_automatic())
    }

    /// The index of the first group that is gathered, and by how much.
    pub(crate) fn gathered_group(&self) -> Option<(u32, f32)> {
        let shares = std::iter::once(self.gather).chain(self.others.iter().map(|it| it.gather));
        (0..).zip(shares).find(|it| it.1 != 0.0)
    }

    /// Each group's regions and anchor, this one's first.
    pub(crate) fn groups(&self) -> impl Iterator<Item = (&[PinRegion], Option<Entity>)> {
        let others = self.others.iter().map(|group| (&group.regions[..], group.anchor));
        std::iter::once((&self.regions[..], self.anchor)).chain(others)
    }

    pub(crate) fn groups_mut(
        &mut self,
    ) -> impl Iterator<Item = (&mut Vec<PinRegion>, &mut Option<Entity>)> {
        let others = self.others.iter_mut().map(|group| (&mut group.regions, &mut group.anchor));
        std::iter::once((&mut self.regions, &mut self.anchor)).chain(others)
    }
}
