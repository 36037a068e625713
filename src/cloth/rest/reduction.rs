//! Pins a welded mesh, and leaves out of its particles whatever need not or must not be simulated.

use bevy::prelude::*;
use drape_core::{
    bake::{Influences, ParticleTraits, UNPAINTED},
    geometry::{ClosestPointSearch, Garment, Host, Welded},
};

use super::{
    paint::has_white,
    particle_mesh::{ParticleMesh, Reduction, VertexHost},
    pinning::{PinSelection, select_pins},
};
use crate::cloth::components::{
    ClothConstraints, ClothParticles, ClothProblem, PinRegion, Pins, check_not_negative,
};

/// The share of an unskinned mesh that must be held for that part to be left out. Less is a header or a hem, which the
/// free cloth should collide with.
const LEAST_HELD_SHARE: f32 = 0.5;
/// The least max distance in a skirt, as a share of its length. It lets the legs' capsules lift the rows by the waist.
const LEAST_SWING: f32 = 0.1;

/// The fields are those of `BakeInput`.
pub(super) struct Reducer {
    pub pins: Pins,
    pub first_pins: Option<Pins>,
    /// The cloth has a skin, or hangs on a bone.
    pub is_worn: bool,
    /// From the mesh's space to the world's, where `up` is.
    pub linear: Mat3,
    pub up: Vec3,
    pub joint_count: usize,
    pub has_guide: bool,
    pub has_pressure: bool,
    pub keeps_all: bool,
}

/// Adds the pins of each `PinRegion::Top`. With `includes_auto`, `PinRegion::Auto` is the very top.
pub(super) fn pin_by_height(
    garment: &mut Garment,
    pins: &Pins,
    includes_auto: bool,
) -> Result<(), ClothProblem> {
    for (group, region) in pins.all_regions() {
        match *region {
            PinRegion::Top(depth) => {
                check_not_negative("PinRegion::Top", depth)?;
                garment.pin_down_to(depth, group);
            }
            PinRegion::Auto if includes_auto => garment.pin_down_to(0.0, group),
            _ => {}
        }
    }
    Ok(())
}

impl Reducer {
    /// `of_vertices` has the traits of each vertex. The result draws nothing yet.
    pub fn reduce(
        self,
        welded: Welded,
        of_vertices: &ParticleTraits,
    ) -> Result<ParticleMesh, ClothProblem> {
        let Welded { mut positions, mut triangles, mut warp, mut vertex_particles, .. } = welded;
        let count = positions.len();
        let mut traits = ParticleTraits {
            paint: by_particle(&of_vertices.paint, &vertex_particles, count, f32::max),
            factors: by_particle(&of_vertices.factors, &vertex_particles, count, |first, _| first),
            skin: by_particle(&of_vertices.skin, &vertex_particles, count, |first, _| first),
        };
        let sheet_by = |pins: &Pins| {
            let pinned = select_pins(pins, &positions, &traits.paint, &vertex_particles)?;
            let shaped = positions.iter().map(|&it| self.linear * it).collect();
            let mut garment = Garment::new(shaped, &triangles, pinned.groups, self.up);
            self.find_sheet(&mut garment, pins, has_white(&traits.paint))?;
            Ok::<_, ClothProblem>((garment, pinned.has_empty_region))
        };
        let (mut garment, has_empty_region) = sheet_by(&self.pins)?;
        if let Some(Ok((first, _))) = self.first_pins.as_ref().map(sheet_by) {
            garment.keep_sheet_of(first);
        }
        let is_skirt = self.limit_swing(&garment, &mut traits.factors);
        let is_particle = garment.kept_vertices();
        let (thickness, has_shells) = (garment.thickness(), garment.has_shells());
        let Garment { positions: shaped, is_kept, pin_groups, hosts, .. } = garment;
        let mut reduction =
            Reduction { welded_count: count as u32, thickness, is_skirt, ..default() };
        let mut pinned = PinSelection { groups: pin_groups, has_empty_region };

        if is_kept.contains(&false) {
            let mut next = 0..;
            let particle_of: Vec<Option<u32>> =
                is_particle.iter().map(|it| it.then(|| next.next())?).collect();
            let renumbered =
                |corners: [u32; 3]| corners.map(|it| particle_of[it as usize].unwrap_or(0));
            retain(&mut triangles, &is_kept);
            let search = ClosestPointSearch::new(&shaped, &triangles);
            let followed = |at: usize| match (hosts[at], particle_of[at]) {
                (Host::Pose, own) | (_, own @ Some(_)) => own,
                _ => particle_of[search.nearest_vertex(shaped[at])?.0 as usize],
            };
            let followed: Vec<Option<u32>> = (0..count).map(followed).collect();
            let host_of = |at: usize| match hosts[at] {
                Host::Particle if is_particle[at] => VertexHost::Particle,
                Host::Span(ends) if ends.iter().all(|&it| is_particle[it as usize]) => {
                    VertexHost::Span(renumbered(ends))
                }
                Host::Pose => {
                    VertexHost::Pose(self.anchors_of(pinned.groups[at], traits.skin.get(at)))
                }
                _ => VertexHost::Nearest,
            };
            let hosts = vertex_particles
                .iter()
                .map(|it| it.map_or(VertexHost::Particle, |it| host_of(it as usize)));
            reduction.hosts = hosts.collect();
            reduction.has_lid = reduction.hosts.iter().any(|it| matches!(it, VertexHost::Span(_)));
            vertex_particles
                .iter_mut()
                .for_each(|it| *it = it.and_then(|it| followed[it as usize]));
            if has_shells {
                let unshaped = self.linear.inverse();
                positions = shaped.iter().map(|&it| unshaped * it).collect();
            }
            triangles.iter_mut().for_each(|it| *it = renumbered(*it));
            retain(&mut warp, &is_kept);
            retain(&mut positions, &is_particle);
            retain(&mut pinned.groups, &is_particle);
            retain(&mut traits.paint, &is_particle);
            retain(&mut traits.factors, &is_particle);
            retain(&mut traits.skin, &is_particle);
        }
        Ok(ParticleMesh {
            particles: ClothParticles::new(positions),
            constraints: ClothConstraints::from_triangles(triangles).with_warp(warp),
            vertex_particles,
            traits,
            pins: self.pins,
            pinned,
            reduction,
            drawn: Vec::new(),
        })
    }

    fn find_sheet(
        &self,
        garment: &mut Garment,
        pins: &Pins,
        is_painted: bool,
    ) -> Result<(), ClothProblem> {
        let is_skinned = self.joint_count > 0;
        pin_by_height(garment, pins, false)?;
        // A gathered pin is not where its anchor has the mesh. A body is left out first, lest its limbs pass for shells.
        if !self.keeps_all && pins.gathered_group().is_none() {
            garment.remove_held(if is_skinned { 0.0 } else { LEAST_HELD_SHARE });
        }
        // Gas needs the closed surface.
        if !self.keeps_all && !self.has_pressure {
            garment.flatten_shells();
        }
        let inferred = pins.all_regions().find(|it| *it.1 == PinRegion::Auto && !is_painted);
        inferred.into_iter().for_each(|(group, _)| garment.pin_tops(group));
        let is_held = garment.pin_groups.iter().any(Option::is_some);
        if inferred.is_some() && self.is_worn && !is_held {
            let cause = "it lies level, and so has no top to hang from; paint its pins, or give it other `Pins`";
            return Err(ClothProblem::UnusableMesh(cause.into()));
        }
        if !self.keeps_all && is_held {
            if is_skinned && !self.has_pressure {
                garment.remove_lids();
            }
            garment.remove_riders(self.is_worn);
        }
        Ok(())
    }

    /// Gives a skirt the max distances that keep it below its waist, and says whether it has.
    fn limit_swing(&self, garment: &Garment, factors: &mut Vec<Vec3>) -> bool {
        let is_free = !self.has_guide && factors.iter().all(|it| it.x == UNPAINTED.x);
        let depths = (self.pins.are_automatic() && is_free).then(|| garment.depths_below_waist());
        let Some(depths) = depths.flatten() else { return false };
        let length = depths.iter().copied().fold(0.0, f32::max);
        // A poncho that is modelled flat has yet to fall.
        let reach = |it: &Vec3| it.distance(garment.positions[0]);
        if length < 0.1 * garment.positions.iter().map(reach).fold(0.0, f32::max) {
            return false;
        }
        factors.resize(depths.len(), UNPAINTED);
        factors
            .iter_mut()
            .zip(depths)
            .for_each(|(it, depth)| it.x = depth.max(LEAST_SWING * length));
        true
    }

    /// As `VertexHost::Pose` counts them.
    fn anchors_of(&self, group: Option<u32>, skin: Option<&Influences>) -> Influences {
        let has_anchor =
            |group: u32| self.pins.groups().nth(group as usize).is_some_and(|it| it.1.is_some());
        match skin.filter(|_| !group.is_some_and(has_anchor)) {
            Some(&skin) => skin,
            None => Influences::only((self.joint_count + group.unwrap_or(0) as usize) as u16),
        }
    }
}

fn retain<T>(values: &mut Vec<T>, is_kept: &[bool]) {
    let mut is_kept = is_kept.iter();
    values.retain(|_| is_kept.next() == Some(&true));
}

/// Turns a value for each vertex into one for each of `count` particles.
fn by_particle<T: Copy>(
    values: &[T],
    vertex_particles: &[Option<u32>],
    count: usize,
    merge: fn(T, T) -> T,
) -> Vec<T> {
    let mut merged: Vec<Option<T>> = vec![None; count.min(values.len())];
    for (&value, particle) in values.iter().zip(vertex_particles) {
        if let Some(known) = particle.map(|it| &mut merged[it as usize]) {
            *known = Some(known.map_or(value, |it| merge(it, value)));
        }
    }
    merged.into_iter().flatten().collect()
}
