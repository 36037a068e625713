//! Tears cloth that is overloaded, and cuts it where a blade has passed.

use bevy::{math::DAffine3, prelude::*};
use drape_core::{
    bake::Slit,
    geometry::corners,
    topology::{Load, TensionGauge},
};

use super::{instance::Instance, life::Life, report::Reporter, workshop::Workshop};
use crate::cloth::{
    components::{ClothCut, ClothTorn, Fabric, check_finite},
    present::Sighting,
};

pub(crate) fn tear_cloths(
    mut cloths: Query<(Entity, &mut Life, &Fabric)>,
    (mut cuts, mut torn): (MessageReader<ClothCut>, MessageWriter<ClothTorn>),
    mut workshop: Workshop,
    mut reporter: Reporter,
) {
    let is_valid = |cut: &&ClothCut| {
        let checked = points_of(cut).try_for_each(|it| check_finite("ClothCut", it));
        checked.inspect_err(|problem| reporter.report(None, problem)).is_ok()
    };
    let cuts: Vec<ClothCut> = cuts.read().filter(is_valid).copied().collect();
    for (entity, mut life, fabric) in &mut cloths {
        let Some(instance) = life.instance_mut().filter(|it| !it.needs_reset) else { continue };
        for cut in cuts.iter().filter(|it| it.cloth.is_none_or(|it| it == entity)) {
            let bounds =
                instance.measurement.bounds(workshop.clock.now, default(), DAffine3::IDENTITY);
            let [low, high] = corners(points_of(cut)).map(Vec3A::from);
            if (low - bounds.max()).max(bounds.min() - high).max_element() <= 0.0 {
                instance.errands.cuts.push((instance.errands.next_ticket(), *cut));
            }
        }
        let strength = fabric.strength.filter(|_| fabric.check().is_ok());
        if strength.is_none() && instance.errands.cuts.is_empty() {
            instance.pattern.baked.compact();
            continue;
        }
        // Its tension was gauged as it stopped, by the substeps that it took then.
        let is_still = !instance.pace.activity.takes_steps();
        if instance.is_restored || (is_still && instance.errands.cuts.is_empty()) {
            continue;
        }
        let Some(sighting) = workshop.sight(instance) else { continue };
        instance.pattern.baked.expand();
        let positions = sighting.positions(&instance.packed.stored_at);
        let mut rents = instance.take_cuts(&sighting, &positions);
        let cut_count = rents.len();
        if let Some(strength) =
            strength.filter(|_| !is_still && sighting.stamp.step >= instance.errands.next_gauging)
        {
            instance.errands.next_gauging = sighting.stamp.step + 1;
            rents.extend(instance.find_cracks((&sighting, &positions), fabric, strength));
        }
        if rents.is_empty() {
            instance.errands.sighting = Some(sighting);
            continue;
        }

        let baked = &instance.pattern.baked;
        let slits = [&baked.tears.slits[..], &rents.concat()].concat();
        let reports: Vec<ClothTorn> = (rents.iter().enumerate())
            .map(|(index, rent)| {
                let length = |&[a, b]: &Slit| {
                    baked.positions[a as usize].distance(baked.positions[b as usize])
                };
                let middle = positions[baked.particle_on(rent[rent.len() / 2]) as usize];
                ClothTorn {
                    cloth: entity,
                    position: sighting.state.origin.as_vec3() + middle,
                    length: rent.iter().map(length).sum(),
                    is_cut: index < cut_count,
                }
            })
            .collect();
        match workshop.tear_to((entity, instance), &slits, |_| Ok(())) {
            Ok(()) => {
                workshop.publish((entity, instance), &sighting);
                torn.write_batch(reports);
            }
            Err(problem) => instance.warn(problem),
        }
    }
}

fn points_of(cut: &ClothCut) -> impl Iterator<Item = Vec3> {
    cut.from.into_iter().chain(cut.to)
}

impl Instance {
    /// The slits of each cut that the sighting serves, unless it missed.
    fn take_cuts(&mut self, sighting: &Sighting, positions: &[Vec3]) -> Vec<Vec<Slit>> {
        let (baked, mut rents) = (&self.pattern.baked, Vec::<Vec<Slit>>::new());
        for (_, cut) in self.errands.cuts.extract_if(.., |it| it.0 <= sighting.ticket) {
            let [[a, b], [c, d]] =
                [cut.from, cut.to].map(|it| it.map(|it| it - sighting.state.origin.as_vec3()));
            let mut slits =
                [[a, b, d], [a, d, c]].map(|it| baked.slits_across(positions, it)).concat();
            slits.sort_unstable();
            slits.dedup();
            slits.retain(|slit| rents.iter().all(|it| it.binary_search(slit).is_err()));
            rents.extend((!slits.is_empty()).then_some(slits));
        }
        rents
    }

    fn find_cracks(
        &mut self,
        (sighting, positions): (&Sighting, &[Vec3]),
        fabric: &Fabric,
        strength: f32,
    ) -> Vec<Vec<Slit>> {
        let pulls = self.packed.stored_at.iter().map(|&it| sighting.particles[it as usize].pull);
        let load = Load {
            positions,
            pulls: &pulls.collect::<Vec<f32>>(),
            compliance: Vec3::new(
                fabric.weft_stiffness,
                fabric.warp_stiffness,
                fabric.shear_stiffness,
            )
            .recip(),
            mass_scale: self.packed.mass_scale(fabric.density),
            substep_seconds: sighting.stamp.substep_seconds,
        };
        let baked = &self.pattern.baked;
        self.pattern
            .gauge
            .get_or_insert_with(|| TensionGauge::new(baked))
            .find_cracks(baked, &load, strength)
    }
}
