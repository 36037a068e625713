//! Shares a patch's elements out among batches.
//!
//! A batch for each colour would leave lanes empty. So an element may go anywhere after the earlier
//! elements of its particles, which gives the very result of going colour by colour.

use std::cmp::Reverse;

use crate::{
    abi::{NO_WING, PATCH_CAPACITY, PackedElement},
    simd::lanes::*,
};

/// The time of a batch that must wait for the one before, over that of one that need not.
const WAITING_COST: f32 = 1.3;

/// Elements of one kind that share no particle.
pub(crate) struct Turn<'a> {
    pub elements: Vec<&'a PackedElement>,
    /// The turn shares a particle with the turn before, or is the first.
    pub waits: bool,
}

/// An element in the graph of which must come before which.
#[derive(Clone, Default)]
struct BvhNode {
    /// The next element of each of this element's particles.
    followers: [Option<usize>; 6],
    /// How often this element is the follower of an element that has no turn yet.
    blocks: u32,
    /// The length of the longest chain of followers.
    height: u32,
    /// The first turn in which this element need not wait.
    free_from: usize,
}

pub(crate) fn schedule(elements: &[PackedElement]) -> Vec<Turn<'_>> {
    let mut nodes = link_up(elements);
    let mut ready: Vec<usize> = (0..nodes.len()).filter(|&it| nodes[it].blocks == 0).collect();
    let mut turns = Vec::new();
    while !ready.is_empty() {
        // Long chains go first, or they would end the patch with nearly empty turns.
        ready.sort_unstable_by_key(|&it| (Reverse(nodes[it].height), it));
        let (now, kind) = (turns.len(), elements[ready[0]].is_link());
        let fits = |it: usize, may_wait: bool| {
            elements[it].is_link() == kind && (may_wait || nodes[it].free_from <= now)
        };
        let [free, all] = [false, true]
            .map(|may_wait| ready.iter().filter(|&&it| fits(it, may_wait)).take(LANES).count());
        let waits = now == 0 || all as f32 > WAITING_COST * free as f32;
        let chosen: Vec<usize> = ready.extract_if(.., |it| fits(*it, waits)).take(LANES).collect();
        for &index in &chosen {
            for follower in nodes[index].followers.into_iter().flatten() {
                nodes[follower].free_from = now + 2;
                nodes[follower].blocks -= 1;
                ready.extend((nodes[follower].blocks == 0).then_some(follower));
            }
        }
        turns.push(Turn { elements: chosen.iter().map(|&it| &elements[it]).collect(), waits });
    }
    turns
}

fn link_up(elements: &[PackedElement]) -> Vec<BvhNode> {
    let mut nodes = vec![BvhNode::default(); elements.len()];
    let mut next_of_member = [None; PATCH_CAPACITY];
    for (index, element) in elements.iter().enumerate().rev() {
        let members = element.members().map(|it| (it != NO_WING).then_some(it as usize));
        let followers = members.map(|member| next_of_member[member?]);
        members.into_iter().flatten().for_each(|member| next_of_member[member] = Some(index));
        for follower in followers.into_iter().flatten() {
            nodes[follower].blocks += 1;
            nodes[index].height = nodes[index].height.max(nodes[follower].height + 1);
        }
        nodes[index].followers = followers;
    }
    nodes
}

#[cfg(test)]
mod tests {
    use bytemuck::Zeroable;

    use super::*;

    #[test]
    fn particles_meet_their_elements_in_order_and_only_waiting_turns_follow_closely() {
        let mut rng = fastrand::Rng::with_seed(2);
        let elements: Vec<PackedElement> = (0..2000)
            .map(|index| {
                let first = rng.u32(..500);
                let [corners, wings] =
                    [first, first + 3].map(|it| it | (it + 1) << 10 | (it + 2) << 20);
                let corners = corners | if index % 7 == 0 { NO_WING << 20 } else { 0 };
                PackedElement { corners, wings, shape: [index as f32; 4], ..Zeroable::zeroed() }
            })
            .collect();
        let turns = schedule(&elements);
        let mut last: [Option<(usize, f32)>; PATCH_CAPACITY] = [None; PATCH_CAPACITY];
        for (now, turn) in turns.iter().enumerate() {
            for element in &turn.elements {
                assert_eq!(element.is_link(), turn.elements[0].is_link());
                for member in element.members().into_iter().filter(|&it| it != NO_WING) {
                    if let Some((then, index)) =
                        last[member as usize].replace((now, element.shape[0]))
                    {
                        assert!(index < element.shape[0] && then + usize::from(!turn.waits) < now);
                    }
                }
            }
        }
        assert_eq!(turns.iter().map(|turn| turn.elements.len()).sum::<usize>(), elements.len());
        assert!(turns.iter().filter(|turn| !turn.waits).count() > 20);
    }
}
