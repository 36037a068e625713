//! Turns [`FitClothColliders`] into capsules on bones.

use std::{collections::BTreeMap, hash::BuildHasher};

use bevy::{
    platform::{collections::HashMap, hash::FixedHasher},
    prelude::*,
};
use drape_core::geometry::{FittedCapsule, area_of, bounding_box, cover_with_capsules};

use super::{
    flesh::{Bodies, Body, skin_area},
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
/// The most small bones in a row that join the larger one above them.
const MOST_JOINED: usize = 2;
/// A bone may have another capsule for each such share of the surface, up to the most.
const SHARE_PER_CAPSULE: f32 = 0.015;
const MOST_CAPSULES: usize = 6;
/// The capsules go first to the skin within this share of the garments' size from them. A gap elsewhere counts for less.
const CLOTHED_REACH: f32 = 0.15;
const BARE_WEIGHT: f32 = 0.25;
/// The least radius of a hand or a foot, as a share of the root of the body's area: 2.5 cm on a person.
const THINNEST: f32 = 0.018;
/// Flesh that was not modelled fills at most this share of the room under its clothes.
const FULLNESS: f32 = 0.55;
const MOST_KNOWN_FITS: usize = 1024;

/// The capsules of the bones that were fitted, by a hash of their flesh and clothing. A crowd's are thus found once.
type KnownFits = HashMap<u64, Vec<FittedCapsule>>;
type Capsules = BTreeMap<Entity, Vec<FittedCapsule>>;

pub(super) fn fit_colliders(
    mut commands: Commands,
    requests: Query<(Entity, &FitClothColliders, Option<&BodyMeshes>, Option<&ClothLayers>)>,
    bodies: Bodies,
    chains: Query<(Entity, &ClothChains)>,
    mut reporter: Reporter,
    mut known: Local<KnownFits>,
) {
    for (entity, request, given, layers) in &requests {
        let under = || bodies.hierarchy.children.iter_descendants(entity).chain([entity]).collect();
        let meshes: Vec<Entity> = given.map_or_else(under, |it| it.0.clone());
        let mut problems = Vec::new();
        let Some(mut body) = bodies.read(&meshes, &mut problems) else { continue };
        commands.entity(entity).try_remove::<(FitClothColliders, BodyMeshes)>();
        problems.iter().for_each(|it| reporter.report(Some(entity), it));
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
        let mut capsules = cover_flesh(&body, &mut known);
        add_missing_flesh(&mut capsules, &body, &bodies);
        capsules.retain(|&joint, _| bodies.transforms.contains(joint));
        spawn_capsules(
            &mut commands,
            capsules,
            request.friction,
            layers.copied().unwrap_or_default(),
        );
    }
}

/// Cloth meets colliders in the order of their entities, and the last has its way. That should be the thinnest: cloth that
/// a hand presses into a thigh is hidden, while a hand that the thigh presses through it stays caught.
fn spawn_capsules(commands: &mut Commands, capsules: Capsules, friction: f32, layers: ClothLayers) {
    let mut capsules: Vec<_> = capsules
        .into_iter()
        .flat_map(|(joint, all)| all.into_iter().map(move |it| (joint, it)))
        .collect();
    capsules.sort_by(|a, b| b.1.radii.iter().sum::<f32>().total_cmp(&a.1.radii.iter().sum()));
    let mut entities: Vec<Entity> = capsules.iter().map(|_| commands.spawn_empty().id()).collect();
    entities.sort_unstable_by_key(|it| it.index_u32());
    for (entity, (joint, FittedCapsule { ends: [bottom, top], radii })) in
        entities.into_iter().zip(capsules)
    {
        let collider = ClothCollider::tapered_capsule(radii[0], radii[1], bottom.distance(top));
        let upright = Quat::from_rotation_arc(Vec3::Y, (top - bottom).normalize_or(Vec3::Y));
        let place = Transform::from_translation(bottom.midpoint(top)).with_rotation(upright);
        commands.entity(entity).insert((
            collider.with_friction(friction),
            layers,
            place,
            ChildOf(joint),
        ));
    }
}

/// Gives the flesh of small bones to the larger one that they hang on, as they are posed now. Fingers thus widen a palm. Their
/// tips are left out, since those curl.
fn join_small_bones(body: &mut Body, bodies: &Bodies) {
    let least_area = LEAST_AREA_SHARE * skin_area(body);
    let small: Vec<Entity> =
        body.iter().filter(|it| area_of(&it.1.triangles) < least_area).map(|it| *it.0).collect();
    for &joint in &small {
        let mut place = Transform::IDENTITY;
        let larger = bodies.hierarchy.lineage(joint).take(MOST_JOINED + 1).find(|it| {
            let is_small = small.contains(it);
            if is_small {
                place = bodies.transforms.get(*it).copied().unwrap_or_default() * place;
            }
            !is_small
        });
        let Some(larger) = larger.filter(|it| body.contains_key(it)) else { continue };
        let triangles = std::mem::take(&mut body.entry(joint).or_default().triangles);
        body.entry(larger)
            .or_default()
            .triangles
            .extend(triangles.iter().map(|it| it.map(|it| place * it)));
    }
}

fn cover_flesh(body: &Body, known: &mut KnownFits) -> Capsules {
    let total = skin_area(body);
    let shares =
        body.iter().map(|(&joint, flesh)| (joint, flesh, area_of(&flesh.triangles) / total));
    if known.len() > MOST_KNOWN_FITS {
        known.clear();
    }
    let covered = shares.filter(|it| it.2 >= LEAST_AREA_SHARE).map(|(joint, flesh, share)| {
        let [low, high] = bounding_box(flesh.clothing.iter().map(|it| it.0));
        let (size, most) =
            (low.distance(high), (1 + (share / SHARE_PER_CAPSULE) as usize).min(MOST_CAPSULES));
        let is_near = |point: Vec3| {
            flesh.clothing.iter().step_by(4).any(|it| it.0.distance(point) < CLOTHED_REACH * size)
        };
        let weight_of = |point: Vec3| {
            if flesh.clothing.is_empty() || is_near(point) { 1.0 } else { BARE_WEIGHT }
        };
        // A garment on a bone is rounded differently wherever its wearer stands.
        let sum = flesh.clothing.iter().map(|it| it.0.extend(it.1)).sum::<Vec4>();
        let clothing = (0.2 * sum / size).round().as_ivec4();
        let key =
            FixedHasher.hash_one((bytemuck::cast_slice::<_, u8>(&flesh.triangles), clothing, most));
        let fit = || {
            cover_with_capsules(
                &flesh.triangles,
                &flesh.clothing,
                weight_of,
                THINNEST * total.sqrt(),
                most,
            )
        };
        (joint, known.entry(key).or_insert_with(fit).clone())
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
        flesh.clothing.iter().for_each(|it| capsule.keep_clear_of(it.0, 0.0));
        capsule.radii = capsule.radii.map(|it| FULLNESS * it);
        if flesh.clothing.iter().any(|it| it.0.length() < 3.0 * radius) || around.is_empty() {
            added.push((joint, capsule));
        }
    }
    for (joint, capsule) in added.into_iter().filter(|it| it.1.radii.iter().all(|&it| it > 0.0)) {
        capsules.entry(joint).or_default().push(capsule);
    }
}
