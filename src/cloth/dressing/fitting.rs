//! Turns [`FitClothColliders`] into capsules on bones.

use std::collections::BTreeMap;

use bevy::prelude::*;
use drape_core::geometry::{FittedCapsule, bounding_box, cover_with_capsules};

use super::{
    flesh::{Bodies, Body, area_of},
    wearers::BodyMeshes,
};
use crate::cloth::{
    components::{
        ClothChains, ClothCollider, ClothLayers, ClothProblem, ClothWearer, FitClothColliders,
    },
    runtime::Reporter,
};

/// A bone with less of the body's surface than this, such as a finger's, is not worth a collider of its own.
const LEAST_AREA_SHARE: f32 = 0.005;
/// A bone may have another capsule for each such share of the surface, up to the most.
const SHARE_PER_CAPSULE: f32 = 0.015;
const MOST_CAPSULES: usize = 6;
/// The capsules go first to the skin within this share of the garments' size from them. A gap elsewhere counts for less.
const CLOTHED_REACH: f32 = 0.15;
const BARE_WEIGHT: f32 = 0.25;
/// Flesh that was not modelled fills at most this share of the room under its clothes.
const FULLNESS: f32 = 0.9;

type Capsules = BTreeMap<Entity, Vec<FittedCapsule>>;

pub(super) fn fit_colliders(
    mut commands: Commands,
    requests: Query<(Entity, &FitClothColliders, Option<&BodyMeshes>, Option<&ClothLayers>)>,
    bodies: Bodies,
    chains: Query<(Entity, &ClothChains)>,
    mut reporter: Reporter,
) {
    for (entity, request, given, layers) in &requests {
        let under = || bodies.hierarchy.children.iter_descendants(entity).chain([entity]).collect();
        let meshes: Vec<Entity> = given.map_or_else(under, |it| it.0.clone());
        let Some(body) = bodies.read(&meshes).transpose() else { continue };
        commands.entity(entity).try_remove::<(FitClothColliders, BodyMeshes)>();
        let mut body =
            body.inspect_err(|problem| reporter.report(Some(entity), problem)).unwrap_or_default();
        if body.values().all(|it| it.triangles.is_empty()) {
            if given.is_none() {
                let cause = "no skinned mesh is on or under it; add `FitClothColliders` once the body has spawned";
                reporter.report(Some(entity), &ClothProblem::UnusableMesh(cause.into()));
            }
            continue;
        }
        if let Some(Ok(mut root)) =
            bodies.hierarchy.common_root(body.keys().copied()).map(|it| commands.get_entity(it))
        {
            root.try_insert(ClothWearer);
        }
        // Hair and tails that swing are no part of what they swing against.
        let roots: Vec<Entity> =
            chains.iter().flat_map(|it| it.1.roots_on(&it.0).to_vec()).collect();
        body.retain(|&joint, _| !bodies.hierarchy.lineage(joint).any(|it| roots.contains(&it)));

        join_small_bones(&mut body, &bodies);
        let mut capsules = cover_flesh(&body);
        add_missing_flesh(&mut capsules, &body, &bodies);
        for (joint, capsules) in capsules.into_iter().filter(|it| bodies.transforms.contains(it.0))
        {
            for FittedCapsule { ends: [bottom, top], radii } in capsules {
                let collider =
                    ClothCollider::tapered_capsule(radii[0], radii[1], bottom.distance(top));
                let upright =
                    Quat::from_rotation_arc(Vec3::Y, (top - bottom).normalize_or(Vec3::Y));
                commands.spawn((
                    collider.with_friction(request.friction),
                    layers.copied().unwrap_or_default(),
                    Transform::from_translation(bottom.midpoint(top)).with_rotation(upright),
                    ChildOf(joint),
                ));
            }
        }
    }
}

/// Gives the flesh of each small bone to its parent, as it is posed now. Fingers thus make a hand.
fn join_small_bones(body: &mut Body, bodies: &Bodies) {
    let least_area = LEAST_AREA_SHARE * body.values().map(|it| area_of(&it.triangles)).sum::<f32>();
    let mut joints: Vec<Entity> = body.keys().copied().collect();
    joints.sort_by_cached_key(|&it| std::cmp::Reverse(bodies.hierarchy.lineage(it).count()));
    let is_small = |it: &Entity| area_of(&body[it].triangles) < least_area;
    for joint in joints.into_iter().filter(is_small).collect::<Vec<_>>() {
        let parent = bodies
            .hierarchy
            .lineage(joint)
            .nth(1)
            .filter(|it| body.get(it).is_some_and(|it| !it.triangles.is_empty()));
        let (Some(parent), Ok(&place)) = (parent, bodies.transforms.get(joint)) else { continue };
        let triangles = std::mem::take(&mut body.entry(joint).or_default().triangles);
        body.entry(parent)
            .or_default()
            .triangles
            .extend(triangles.iter().map(|it| it.map(|it| place * it)));
    }
}

fn cover_flesh(body: &Body) -> Capsules {
    let total: f32 = body.values().map(|it| area_of(&it.triangles)).sum();
    let shares =
        body.iter().map(|(&joint, flesh)| (joint, flesh, area_of(&flesh.triangles) / total));
    let covered = shares.filter(|it| it.2 >= LEAST_AREA_SHARE).map(|(joint, flesh, share)| {
        let [low, high] = bounding_box(flesh.clothing.iter().copied());
        let is_near = |point: Vec3| {
            flesh.clothing.iter().any(|it| it.distance(point) < CLOTHED_REACH * low.distance(high))
        };
        let weight_of = |point: Vec3| {
            if flesh.clothing.is_empty() || is_near(point) { 1.0 } else { BARE_WEIGHT }
        };
        let most = (1 + (share / SHARE_PER_CAPSULE) as usize).min(MOST_CAPSULES);
        (joint, cover_with_capsules(&flesh.triangles, &flesh.held_clothing, weight_of, most))
    });
    covered.collect()
}

/// Artists delete what clothes hide. So a bone that leads to flesh, and is bare along its way, gets a capsule as thick as
/// that flesh.
fn add_missing_flesh(capsules: &mut Capsules, body: &Body, bodies: &Bodies) {
    let mut added = Vec::new();
    for (&child, own) in capsules.iter() {
        let parent = bodies.hierarchy.lineage(child).nth(1).and_then(|it| body.get_key_value(&it));
        let (Some((&joint, flesh)), Ok(place)) = (parent, bodies.transforms.get(child)) else {
            continue;
        };
        // A root bone on the floor has no weights.
        let is_in_body = bodies
            .hierarchy
            .lineage(joint)
            .any(|it| body.get(&it).is_some_and(|it| it.is_weighted));
        let (end, around) = (place.translation, capsules.get(&joint).map_or(&[][..], |it| it));
        let is_covered = |point: Vec3| {
            let seen_from_child = place.compute_affine().inverse().transform_point3(point);
            around.iter().any(|it| it.distance(point) < 0.0)
                || own.iter().any(|it| it.distance(seen_from_child) < 0.0)
        };
        let balls = own.iter().flat_map(|it| {
            [0, 1].map(|k| (it.ends[k].length(), it.radii[k] * place.scale.abs().max_element()))
        });
        let Some((_, radius)) = balls.min_by(|a, b| a.0.total_cmp(&b.0)) else { continue };
        if !is_in_body || [0.15, 0.5].into_iter().all(|it| is_covered(it * end)) {
            continue;
        }
        // A limb is no thinner above than its own flesh is below.
        let radius = around.iter().flat_map(|it| it.radii).fold(radius, f32::max);
        let mut capsule = FittedCapsule { ends: [Vec3::ZERO, end], radii: [radius / FULLNESS; 2] };
        flesh.clothing.iter().for_each(|&it| capsule.keep_clear_of(it));
        capsule.radii = capsule.radii.map(|it| FULLNESS * it);
        if flesh.clothing.iter().any(|it| it.length() < 3.0 * radius) || around.is_empty() {
            added.push((joint, capsule));
        }
    }
    for (joint, capsule) in added.into_iter().filter(|it| it.1.radii.iter().all(|&it| it > 0.0)) {
        capsules.entry(joint).or_default().push(capsule);
    }
}
