//! Chooses the circles that go to sleep. Awake circles that touch form an *island*, which sleeps when all of them have
//! rested. In a large pile something always stirs, so that sleeps a tile at a time.

use bevy_math::I64Vec2;
use bevy_platform::collections::{HashMap, HashSet};

use super::rest::has_rested;
use crate::voronoi::physics::{
    contacts::Contacts,
    state::{Circles, Step},
};

/// An island of more circles than this is tiled.
const LARGEST_WHOLE: u32 = 512;
/// A tile's side, in median radii. It sleeps when it and the eight around it have rested.
const TILE_SIDE: f64 = 32.0;

/// The circles of each new patch.
pub(super) fn choose_sleepers(
    circles: &Circles,
    contacts: &Contacts,
    step: &Step,
) -> Vec<Vec<u32>> {
    let is_restless = find_restless(circles, contacts, step);
    let roots = find_islands(circles, contacts);
    let awake = || (0..roots.len()).filter(|&it| circles.bodies[it].is_awake());
    let (mut sizes, mut is_stirred) = (vec![0; roots.len()], vec![false; roots.len()]);
    for slot in awake() {
        sizes[roots[slot] as usize] += 1;
        is_stirred[roots[slot] as usize] |= is_restless[slot];
    }

    let side = TILE_SIDE * f64::from(circles.median_radius());
    let tile_of = |slot: usize| {
        let tile = || (circles.discs[slot].center / side).floor().as_i64vec2();
        (sizes[roots[slot] as usize] > LARGEST_WHOLE).then(tile)
    };
    let restless: HashSet<_> = awake().filter(|&it| is_restless[it]).filter_map(tile_of).collect();
    let around = |&tile: &I64Vec2| {
        (0..9).map(move |it| tile.saturating_add(I64Vec2::new(it % 3 - 1, it / 3 - 1)))
    };
    let stirred: HashSet<_> = restless.iter().flat_map(around).collect();

    let (mut patches, mut indices) = (Vec::new(), HashMap::new());
    for slot in awake() {
        let (root, tile) = (roots[slot], tile_of(slot));
        if !tile.map_or(is_stirred[root as usize], |it| stirred.contains(&it)) {
            let index = *indices.entry((root, tile)).or_insert(patches.len());
            patches.resize_with(patches.len().max(index + 1), Vec::new);
            patches[index].push(slot as u32);
        }
    }
    patches
}

/// For each slot, whether its circle has not rested, or touches a body that the game has just changed.
fn find_restless(circles: &Circles, contacts: &Contacts, step: &Step) -> Vec<bool> {
    let all = circles.travels.iter().zip(&circles.discs);
    let mut is_restless: Vec<_> =
        all.map(|(travel, disc)| !has_rested(travel, disc.radius as f32, step)).collect();
    if !circles.changed.is_empty() {
        let mut is_changed = vec![false; is_restless.len()];
        circles.changed.iter().for_each(|&it| is_changed[it as usize] = true);
        for [a, b] in contacts.all().map(|it| it.bodies.map(|it| it as usize)) {
            is_restless[a] |= is_changed[b];
            is_restless[b] |= is_changed[a];
        }
    }
    is_restless
}

/// For each slot, the lowest of its island, by union-find.
fn find_islands(circles: &Circles, contacts: &Contacts) -> Vec<u32> {
    let mut parents: Vec<u32> = (0..circles.bodies.len() as u32).collect();
    let is_awake = |slot: u32| circles.bodies[slot as usize].is_awake();
    for contact in contacts.all().filter(|it| it.bodies.into_iter().all(is_awake)) {
        let [a, b] = contact.bodies.map(|mut slot| {
            while parents[slot as usize] != slot {
                parents[slot as usize] = parents[parents[slot as usize] as usize];
                slot = parents[slot as usize];
            }
            slot
        });
        parents[a.max(b) as usize] = a.min(b);
    }
    // A parent is lower than its child, and so already points at the root.
    (0..parents.len()).for_each(|slot| parents[slot] = parents[parents[slot] as usize]);
    parents
}
