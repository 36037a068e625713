//! Turns particles, constraints and pins into everything a solver needs.

use std::sync::OnceLock;

use bevy_math::{DAffine3, prelude::*};
use bevy_platform::collections::HashMap;

use super::{
    elements::{Element, Neighborhood},
    patches::{PatchLayout, lay_out},
    tears::Tears,
    tethers::{Tether, find_tethers, weft_shares},
};
use crate::geometry::{Csr, enclosed_volume, has_area};

/// A cloth at rest in the world. Arrays are in the order of [`ClothGeometry::positions`], and then that in
/// which tears added more.
#[derive(Clone)]
pub struct BakedCloth {
    /// The whole metres nearest to the cloth. An `f32` far from zero is coarser than a substep's
    /// motion, so positions are measured from here.
    pub origin: IVec3,
    /// Each particle's rest position, in m from `origin`.
    pub positions: Vec<Vec3>,
    /// Where gathering has put each particle of the whole cloth, or empty.
    pub(super) gathered: Vec<Vec3>,
    /// Each particle's mass in kg; or its area in m² times its paint, for the fabric's density to scale, when `mass_is_area`.
    pub masses: Vec<f32>,
    pub mass_is_area: bool,
    /// The area of all triangles, in m².
    pub area: f32,
    /// For each particle, the contact distance in m that keeps others from slipping past it.
    pub sizes: Vec<f32>,
    /// For each particle, the group of pins that holds it.
    pub pin_groups: Vec<Option<u32>>,
    /// Each particle's tethers, nearest first.
    pub tethers: Vec<[Option<Tether>; 2]>,
    /// For each first tether, the share of it that runs along the weft.
    pub(crate) weft_shares: Vec<f32>,
    /// The enclosed volume in m³, negative if the faces look inwards. `None` unless the cloth is closed.
    pub volume: Option<f32>,
    /// Every triangle, and then every link as one with its second end twice.
    pub facets: Vec<[u32; 3]>,
    /// For each authored triangle and then each link, its facet, unless it has no extent.
    pub(crate) facet_of: Vec<Option<u32>>,
    /// The direction of the warp in each triangle among the facets.
    pub(crate) warps: Vec<Vec3>,
    /// For each particle, the other two corners of every triangle around it.
    pub fans: Csr<[u32; 2]>,
    /// For each particle, the other end of each of its links.
    pub(crate) linked: Csr<u32>,
    /// The constraints: every triangle that pins do not hold rigid, and then every link.
    pub(crate) elements: Vec<Element>,
    /// The facet of each element.
    pub(crate) element_facets: Vec<u32>,
    pub(crate) paint: BakedPaint,
    pub layout: PatchLayout,
    pub tears: Tears,
    pub(super) compaction: Compaction,
}

/// What paint has made of a cloth, beyond its masses and links.
#[derive(Clone)]
pub struct BakedPaint {
    /// For each particle of the whole cloth, the factors on stiffness and on mass. Empty if none is painted.
    pub(super) factors: Vec<Vec2>,
    /// The most by which paint multiplies the stretch between a particle and its pins, as the cloth hangs.
    pub(crate) tether_load: f32,
    /// The mean factor on mass over the least. One sweep leaves light cloth that much softer under its load.
    pub(super) mass_ratio: f32,
}

impl Default for BakedPaint {
    fn default() -> Self {
        Self { factors: Vec::new(), tether_load: 1.0, mass_ratio: 1.0 }
    }
}

/// Whether [`BakedCloth::compact`] has freed the parts that only a tear or a cut reads.
#[derive(Clone, Default)]
pub(super) enum Compaction {
    /// The cloth has all its parts, and nothing has asked for them since it was baked.
    #[default]
    Fresh,
    /// The cloth has no fans, no links between particles, no tethers and no triangle among its elements.
    /// A grip that needs the fans keeps them here.
    Compact(OnceLock<Csr<[u32; 2]>>),
    /// The cloth has all its parts, and keeps them.
    Expanded,
}

impl BakedCloth {
    /// The facets that are not links.
    pub fn triangles(&self) -> &[[u32; 3]] {
        &self.facets[..self.warps.len()]
    }

    /// Completes a cloth whose only elements are its links.
    pub(super) fn add_triangles_and_tethers(&mut self) {
        let links = std::mem::take(&mut self.elements);
        let Self { positions, fans, pin_groups, facets, warps, .. } = &*self;
        let rigid_links =
            Csr::linked(positions.len(), links.iter().filter_map(Element::rigid_link));
        let neighborhood = Neighborhood { positions, fans, pin_groups };
        (self.element_facets, self.elements) = (facets.iter().zip(warps))
            .map(|(&corners, &warp)| neighborhood.triangle(corners, warp).map(Element::Triangle))
            .chain(links.into_iter().map(Some))
            .zip(0..)
            .filter_map(|(element, facet)| Some((facet, element?)))
            .unzip();
        self.tethers = find_tethers(&self.positions, &self.fans, &rigid_links, &self.pin_groups);
        self.weft_shares =
            weft_shares(&self.positions, self.triangles(), &self.warps, &self.tethers);
    }
}

/// The input of [`bake`], in the cloth's own space. There is a particle, every position is finite and
/// every index is in range.
#[derive(Default)]
pub struct ClothGeometry<'a> {
    pub positions: &'a [Vec3],
    /// For each particle, in kg. Empty if the masses follow from the area.
    pub masses: &'a [f32],
    pub triangles: &'a [[u32; 3]],
    /// The direction of the warp in each triangle. Where it is missing, it is +Y.
    pub warp: &'a [Vec3],
    pub links: &'a [Spring],
}

/// A link between two particles.
#[derive(Clone, Copy)]
pub struct Spring {
    pub ends: [u32; 2],
    /// In m/N.
    pub compliance: f32,
}

/// Why a cloth cannot be baked.
#[derive(Debug)]
pub enum BakeError {
    /// The cloth's area, in m², is too small or too large for `f32`.
    OutOfScale { area: f32 },
    /// A particle has neither a given mass nor a triangle.
    MissingMass { particle: u32 },
}

/// Puts a cloth in the world and derives its rest data. `pin_groups` has the group that holds each particle.
pub fn bake(
    cloth: &ClothGeometry,
    pin_groups: Vec<Option<u32>>,
    world_from_local: DAffine3,
) -> Result<BakedCloth, BakeError> {
    let (origin, positions) = place_in_world(cloth.positions, world_from_local);
    let count = positions.len();
    let corners_of = |triangle: [u32; 3]| triangle.map(|corner| positions[corner as usize]);

    // The back of a two-sided mesh repeats its front, and is the same piece of fabric.
    let mut seen: HashMap<[u32; 3], u32> = HashMap::default();
    let (mut triangles, mut warps, mut facet_of) = (Vec::new(), Vec::new(), Vec::new());
    let all_warps = cloth.warp.iter().chain(std::iter::repeat(&Vec3::Y));
    for (&triangle, warp) in cloth.triangles.iter().zip(all_warps) {
        let mut sorted = triangle;
        sorted.sort_unstable();
        facet_of.push(has_area(corners_of(triangle)).then(|| {
            *seen.entry(sorted).or_insert_with(|| {
                triangles.push(triangle);
                warps.push(world_from_local.transform_vector3(warp.as_dvec3()).as_vec3());
                triangles.len() as u32 - 1
            })
        }));
    }
    let fans = Csr::fans(count, &triangles);

    let areas: Vec<f32> = (0..count as u32).map(|it| area_around(&positions, &fans, it)).collect();
    let area = areas.iter().map(|&it| f64::from(it)).sum::<f64>() as f32;
    if !triangles.is_empty() && !(1e-6..=1e10).contains(&area) {
        return Err(BakeError::OutOfScale { area });
    }
    let mass_is_area = cloth.masses.is_empty();
    let masses = if mass_is_area { areas.clone() } else { cloth.masses.to_vec() };
    if let Some(particle) = (0..count).find(|&it| masses.get(it).is_none_or(|&mass| mass <= 0.0)) {
        return Err(BakeError::MissingMass { particle: particle as u32 });
    }

    let has_length = |link: &&Spring| link.ends[0] != link.ends[1];
    let links = cloth.links.iter().filter(has_length);
    let mut link_facets = triangles.len() as u32..;
    facet_of.extend(cloth.links.iter().map(|it| has_length(&it).then(|| link_facets.next())?));
    let element_of = |link: &Spring| Element::Link {
        ends: link.ends,
        length: positions[link.ends[0] as usize].distance(positions[link.ends[1] as usize]),
        compliance: link.compliance,
    };

    let linked = Csr::linked(count, links.clone().map(|link| link.ends));
    let mut facets = triangles;
    facets.extend(links.clone().map(|link| [link.ends[0], link.ends[1], link.ends[1]]));
    // These are kept for as long as the cloth runs.
    facets.shrink_to_fit();
    facet_of.shrink_to_fit();
    warps.shrink_to_fit();
    let mut baked = BakedCloth {
        origin,
        gathered: Vec::new(),
        masses,
        mass_is_area,
        area,
        sizes: (0..count as u32).map(|it| contact_size(&positions, &fans, &linked, it)).collect(),
        tethers: Vec::new(),
        weft_shares: Vec::new(),
        volume: enclosed_volume(&positions, &fans),
        facets,
        facet_of,
        warps,
        elements: links.map(element_of).collect(),
        element_facets: Vec::new(),
        positions,
        pin_groups,
        fans,
        linked,
        paint: Default::default(),
        layout: Default::default(),
        tears: Default::default(),
        compaction: Default::default(),
    };
    baked.add_triangles_and_tethers();
    baked.layout = lay_out(&baked.positions, &baked.elements);
    Ok(baked)
}

/// The cloth's origin in the world, and its positions from there.
fn place_in_world(local: &[Vec3], world_from_local: DAffine3) -> (IVec3, Vec<Vec3>) {
    let world = local.iter().map(|it| world_from_local.transform_point3(it.as_dvec3()));
    let center = world.clone().sum::<bevy_math::DVec3>() / local.len() as f64;
    let origin = (center + 0.5).floor().as_ivec3();
    (origin, world.map(|it| (it - origin.as_dvec3()).as_vec3()).collect())
}

/// A third of each triangle around a particle, in m².
pub fn area_around(positions: &[Vec3], fans: &Csr<[u32; 2]>, particle: u32) -> f32 {
    let corners = |&[a, b]: &[u32; 2]| [particle, a, b].map(|it| positions[it as usize]);
    fans.of(particle).iter().map(|others| double_area(corners(others)) / 6.0).sum()
}

fn double_area([a, b, c]: [Vec3; 3]) -> f32 {
    (b - a).cross(c - a).length()
}

/// The side of a square cell, or more where long triangles leave wider holes. A rope's particle
/// takes the length of its shortest link.
fn contact_size(positions: &[Vec3], fans: &Csr<[u32; 2]>, linked: &Csr<u32>, particle: u32) -> f32 {
    let here = positions[particle as usize];
    let fan = fans.of(particle);
    if fan.is_empty() {
        let lengths = linked.of(particle).iter().map(|&end| here.distance(positions[end as usize]));
        return lengths.reduce(f32::min).unwrap_or(0.0);
    }
    let (mut cell_area, mut longest_edge) = (0.0, 0.0);
    for [a, b] in fan.iter().map(|others| others.map(|it| positions[it as usize])) {
        cell_area += double_area([here, a, b]) / fan.len() as f32;
        longest_edge +=
            here.distance(a).max(here.distance(b)).max(a.distance(b)) / fan.len() as f32;
    }
    // No point of a triangle is further from its corners than 0.58 of its longest edge.
    f32::max(cell_area.sqrt(), 0.65 * longest_edge)
}
