//! Turns each frame's sums into contacts that start and end.

use std::collections::BTreeMap;

use bevy::{ecs::entity::EntityHashSet, prelude::*};
use drape_core::abi::Touch;

use super::pairs::{AskedPairs, Listeners};
use crate::cloth::{
    colliders::ListedColliders,
    components::{ClothContactEnded, ClothContactStarted},
    runtime::SolverCloth,
    solver::Deliveries,
};

/// In s of its steps: how long a cloth is not pushed before the contact ends. Cloth that flutters on a collider is one contact.
const PARTING_SECONDS: f32 = 0.1;

/// By the cloth and the collider. The order of the messages is theirs.
#[derive(Resource, Default)]
pub(super) struct Contacts(BTreeMap<[Entity; 2], Contact>);

#[derive(Default)]
struct Contact {
    /// In N·s.
    impulse: f32,
    /// In s: the steps that the cloth has taken since it was last pushed.
    parted_for: f32,
}

impl Contacts {
    fn end_if(
        &mut self,
        ended: &mut MessageWriter<ClothContactEnded>,
        is_over: impl Fn([Entity; 2], &Contact) -> bool,
    ) {
        for ([cloth, collider], Contact { impulse, .. }) in
            self.0.extract_if(.., |&pair, it| is_over(pair, it))
        {
            ended.write(ClothContactEnded { cloth, collider, impulse });
        }
    }
}

pub(super) fn read_touches(
    deliveries: Res<Deliveries>,
    mut asked: ResMut<AskedPairs>,
    mut contacts: ResMut<Contacts>,
    mut started: MessageWriter<ClothContactStarted>,
    mut ended: MessageWriter<ClothContactEnded>,
) {
    for readback in &deliveries.touches {
        let answered = asked.0.partition_point(|it| it.step <= readback.step);
        let Some(frame) =
            asked.0.drain(..answered).next_back().filter(|it| it.step == readback.step)
        else {
            continue;
        };
        let stepped = contacts.0.iter_mut().filter(|it| frame.stepped.contains(&it.0[0]));
        stepped.for_each(|it| it.1.parted_for += frame.seconds);

        // A compound collider has several pairs with one cloth, of which the hardest tells the place.
        let mut touches: BTreeMap<[Entity; 2], ClothContactStarted> = default();
        for pair in &frame.pairs {
            let Some(Touch { impulse, speed, arm }) =
                readback.sums.get(pair.touch).and_then(Touch::of)
            else {
                continue;
            };
            let (cloth, collider) = (pair.cloth, pair.collider);
            let own = ClothContactStarted {
                cloth,
                collider,
                position: pair.center + arm,
                speed,
                impulse,
            };
            let all = touches
                .entry([cloth, collider])
                .or_insert(ClothContactStarted { impulse: 0.0, ..own });
            *all = ClothContactStarted {
                impulse: all.impulse + impulse,
                ..if speed > all.speed { own } else { *all }
            };
        }
        for (pair, touch) in touches {
            let contact = contacts.0.entry(pair).or_insert_with(|| {
                started.write(touch);
                default()
            });
            *contact = Contact { impulse: contact.impulse + touch.impulse, parted_for: 0.0 };
        }
        contacts.end_if(&mut ended, |_, it| it.parted_for >= PARTING_SECONDS);
    }
}

/// Ends the contacts whose cloth or collider is gone, or that nobody listens to any more.
pub(super) fn end_lost_contacts(
    cloths: Query<(), With<SolverCloth>>,
    listeners: Listeners,
    listed: Res<ListedColliders>,
    mut contacts: ResMut<Contacts>,
    mut asked: ResMut<AskedPairs>,
    mut ended: MessageWriter<ClothContactEnded>,
) {
    if contacts.0.is_empty() && asked.0.is_empty() {
        return;
    }
    let present: EntityHashSet = listed.entities.iter().map(|&it| listeners.name_of(it)).collect();
    let is_lost = |[cloth, collider]: [Entity; 2]| {
        !cloths.contains(cloth) || !present.contains(&collider) || !listeners.hear(cloth, collider)
    };
    // Sums that come late must not start such a contact again.
    for frame in &mut asked.0 {
        frame.pairs.retain(|it| {
            !(contacts.0.contains_key(&[it.cloth, it.collider]) && is_lost([it.cloth, it.collider]))
        });
    }
    contacts.end_if(&mut ended, |pair, _| is_lost(pair));
}
