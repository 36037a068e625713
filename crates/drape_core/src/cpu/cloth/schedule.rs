//! Shares a patch's elements out among waves.
//!
//! A wave for each colour would leave lanes empty. So an element may go anywhere after the earlier
//! elements of its particles, which gives the very result of going colour by colour.

use std::cmp::Reverse;

use super::batches::{Element, MOST_MEMBERS};
use crate::simd::lanes::*;

/// The most elements in a wave. What the stages hand on for more would crowd the particles out of the first cache.
pub(crate) const WAVE_CAPACITY: usize = 3 * LANES;

/// An element in the graph of which must come before which.
#[derive(Clone, Default)]
struct Node {
    /// The next element of each of this element's particles.
    followers: [Option<usize>; 6],
    /// How often this element is the follower of an element that has no wave yet.
    blocks: u32,
    /// The length of the longest chain of followers.
    height: u32,
}

/// Gives the waves: elements of one kind that share no particle.
pub(crate) fn schedule<'a>(elements: &[Element<'a>]) -> Vec<Vec<Element<'a>>> {
    let mut nodes = link_up(elements);
    let mut ready: Vec<usize> = (0..nodes.len()).filter(|&it| nodes[it].blocks == 0).collect();
    let mut waves = Vec::new();
    while !ready.is_empty() {
        // Long chains go first, or they would end the patch with nearly empty waves.
        ready.sort_unstable_by_key(|&it| (Reverse(nodes[it].height), it));
        let kind = elements[ready[0]].packed.is_link();
        let fits = |it: usize| elements[it].packed.is_link() == kind;
        let count = ready.iter().filter(|&&it| fits(it)).take(WAVE_CAPACITY).count();
        // Those that would leave a batch partly empty wait for company.
        let left_over = if count > LANES { count % LANES } else { 0 };
        let chosen: Vec<usize> =
            ready.extract_if(.., |it| fits(*it)).take(count - left_over).collect();
        for &index in &chosen {
            for follower in nodes[index].followers.into_iter().flatten() {
                nodes[follower].blocks -= 1;
                ready.extend((nodes[follower].blocks == 0).then_some(follower));
            }
        }
        waves.push(chosen.iter().map(|&it| elements[it]).collect());
    }
    waves
}

fn link_up(elements: &[Element]) -> Vec<Node> {
    let mut nodes = vec![Node::default(); elements.len()];
    let mut next_of_member = [None; MOST_MEMBERS];
    for (index, element) in elements.iter().enumerate().rev() {
        let members = element.members.map(|it| it.map(usize::from));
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
    use crate::abi::{NO_WING, PackedElement};

    #[test]
    fn particles_meet_their_elements_in_order_and_once_in_a_wave() {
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
        let waves = schedule(&Vec::from_iter(elements.iter().map(|it| Element::new(it, |id| id))));
        let mut last: [Option<(usize, f32)>; MOST_MEMBERS] = [None; MOST_MEMBERS];
        for (now, wave) in waves.iter().enumerate() {
            for Element { packed: element, members } in wave {
                assert_eq!(element.is_link(), wave[0].packed.is_link());
                for member in members.iter().flatten().copied() {
                    if let Some((then, index)) =
                        last[member as usize].replace((now, element.shape[0]))
                    {
                        assert!(index < element.shape[0] && then < now);
                    }
                }
            }
        }
        assert_eq!(waves.iter().map(Vec::len).sum::<usize>(), elements.len());
        assert!(waves.iter().all(|it| it.len() <= WAVE_CAPACITY));
    }
}
