//! Has tangled garments settle, and moves their wearers' limbs in those steps.

use bevy::{ecs::query::QueryData, platform::collections::HashMap, prelude::*};
use drape_core::abi::{NO_WEARER, Teleport};

use super::{
    entrance::Entrance,
    limb::Limb,
    planning::{Garment, plan_entrances},
    skeleton::find_bones,
};
use crate::cloth::{
    anchors::Anchors,
    colliders::steps::ListedColliders,
    rest::RestData,
    runtime::{FrameBuilder, FrameEntry, SolverCloth, StandIn, StartCause, Wearers},
};

/// The convex colliders of a cloth's wearer, while the cloth settles.
#[derive(Component, Default)]
pub(crate) struct SettlingLimbs {
    limbs: Vec<SettlingLimb>,
    /// The steps that the cloth has settled for.
    steps: u32,
}

struct SettlingLimb {
    entity: Entity,
    /// Where the limb was in the cloth's last step.
    pose: Isometry3d,
    entrance: Entrance,
}

#[derive(QueryData)]
#[query_data(mutable)]
pub(crate) struct Starter {
    entity: Entity,
    cloth: &'static SolverCloth,
    rest: &'static RestData,
    anchors: &'static Anchors,
    entry: &'static FrameEntry,
    settling: &'static mut SettlingLimbs,
}

pub(crate) fn find_tangles(
    mut cloths: Query<Starter>,
    listed: Res<ListedColliders>,
    wearers: Wearers,
    mut builder: ResMut<FrameBuilder>,
) {
    for StarterItem { entity, cloth, rest, anchors, entry, mut settling } in &mut cloths {
        let Some(cause) = entry.start else { continue };
        *settling = default();
        let wearer = rest.wearer().filter(|_| cause != StartCause::Restored);
        let Some(anchor) = wearer.and_then(|it| anchors.list[it.anchor].entity) else { continue };
        let filter = entry.params.filter();
        // Without a `ClothWearer`, the body is all that hangs on the cloth's anchor.
        let is_own = |collider: Entity, wearer: u32| {
            wearer == filter.wearer
                && (wearer != NO_WEARER || wearers.lineage(collider).any(|it| it == anchor))
        };
        let (entities, limbs): (Vec<Entity>, Vec<Limb>) =
            (listed.entities.iter().zip(&listed.shown))
                .filter(|(entity, it)| it.filter().touches(filter) && is_own(**entity, it.wearer))
                .filter_map(|(&entity, it)| Some((entity, Limb::new(it)?)))
                .unzip();
        if limbs.is_empty() {
            continue;
        }
        let (baked, origin) = (&rest.baked, cloth.start.state.origin.as_vec3());
        let positions = (0..).zip(&cloth.packed.solver_index_of).map(|(particle, &place)| {
            origin + cloth.start.particle(place as usize, baked.pose_of(particle)).position
        });
        let garment = Garment {
            positions: positions.collect(),
            triangles: baked.triangles(),
            pin_groups: &baked.pin_groups,
        };
        let entrances = plan_entrances(&garment, &limbs, &find_bones(&entities, anchor, &wearers));
        let steps = entrances.iter().fold(0.0, |last, it| it.times[2].max(last)).ceil() as u32;
        if steps > 0 {
            builder.untangling_steps.insert(entity, steps);
        }
        settling.limbs = (entities.into_iter().zip(limbs).zip(entrances))
            .map(|((entity, limb), entrance)| SettlingLimb { entity, pose: limb.pose, entrance })
            .collect();
    }
}

pub(crate) fn move_settling_limbs(
    mut cloths: Query<(&FrameEntry, &mut SettlingLimbs)>,
    listed: Res<ListedColliders>,
    mut builder: ResMut<FrameBuilder>,
) {
    let mut indices = HashMap::new();
    // Each with the step of the limb's entrance, less the step that ends it.
    let mut stand_ins: Vec<(StandIn, f32)> = Vec::new();
    for (entry, mut settling) in cloths.iter_mut().filter(|it| it.0.settles) {
        let SettlingLimbs { limbs, steps } = &mut *settling;
        if indices.is_empty() && !limbs.is_empty() {
            let spaces = listed.shown.iter().map(|it| it.space);
            indices.extend(listed.entities.iter().copied().zip(spaces).zip(0..));
        }
        for SettlingLimb { entity, pose, entrance } in limbs {
            let Some(&index) = indices.get(&(*entity, entry.space.id)) else { continue };
            let Some(whole) = builder.settling.colliders.get(index) else { continue };
            let Some(limb) = Limb::new(whole) else { continue };
            let last = std::mem::replace(pose, limb.pose);
            let last = if entry.is_held { carried(last, entry.teleport) } else { limb.pose };
            for step in 0..builder.settling_count {
                let (before, own_step) = (if step == 0 { last } else { limb.pose }, *steps + step);
                if before == limb.pose && entrance.is_over(own_step) {
                    break;
                }
                let collider = entrance.sweep(whole, &limb, before, own_step);
                stand_ins
                    .push((StandIn { step, index, collider }, own_step as f32 - entrance.times[2]));
            }
        }
        *steps += builder.settling_count;
    }
    // Garments that share a limb share its latest entrance.
    let key = |it: &StandIn| (it.step, it.index);
    stand_ins.sort_by(|a, b| key(&a.0).cmp(&key(&b.0)).then(a.1.total_cmp(&b.1)));
    stand_ins.dedup_by_key(|it| key(&it.0));
    builder.stand_ins.extend(stand_ins.into_iter().map(|it| it.0));
}

/// Where a pose has gone with a cloth that its wearer carries as a whole.
fn carried(pose: Isometry3d, teleport: Option<Teleport>) -> Isometry3d {
    let Some(Teleport { motion, pivot, .. }) = teleport else { return pose };
    let motion = motion.seen_from(IVec3::ZERO);
    Isometry3d::new(
        motion.transform_point3a(pose.translation - pivot.as_vec3a()),
        (Quat::from_mat3a(&motion.matrix3) * pose.rotation).normalize(),
    )
}
