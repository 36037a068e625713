//! Once a step: finds the islands, and gives each cloth its `ChosenStep`. `abi/islands.rs` explains them.

use std::{ops::Range, sync::Mutex};

use bevy_math::{Vec3A, bounding::Aabb3d};
use bytemuck::Zeroable;

use super::cloth::CpuCloth;
use crate::{
    abi::{
        Body, ChosenStep, ClothStep, LONE_BODY_SUBSTEPS, NONE, ProxyOffset, REACH_ROUNDING,
        REACH_SAFETY, StepInputs, SweptCollider, TRIANGLE_REACH, substeps_for_swing,
    },
    frame::SolverFrame,
    geometry::{BoxTree, DisjointSets, grown},
    sync::lock,
};

/// What takes one run of substeps together. The ranges are of the lists in [`Islands`].
pub(super) struct Island {
    pub substeps: u32,
    pub tile_count: usize,
    cloths: Range<usize>,
    bodies: Range<usize>,
    attachments: Range<usize>,
}

/// A cloth, an attachment or a body, by its index among the solver's cloths or in the step.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Member {
    root: u32,
    pub index: u32,
}

/// A cloth that takes the step.
struct Node {
    cloth: usize,
    step: ClothStep,
    reach: Aabb3d,
    substeps: u32,
}

/// The sets of the union-find are the slots of cloths, and then those of bodies.
#[derive(Default)]
pub(super) struct Islands {
    /// The islands that have cloth, the costliest first.
    pub list: Vec<Island>,
    nodes: Vec<Node>,
    sets: DisjointSets,
    slot_count: usize,
    tree: BoxTree,
    cloths: Vec<Member>,
    bodies: Vec<Member>,
    attachments: Vec<Member>,
}

/// All that can touch a cloth within the step lies in this box, but for what a collider pushes it towards.
fn reach_of(cloth: &CpuCloth, step: &ClothStep, inputs: &StepInputs) -> Aabb3d {
    let (params, summary, origin) =
        (&cloth.params, cloth.state.summary, cloth.state.origin.as_vec3a());
    let weight = inputs.gravity.length() * params.gravity_scale.abs();
    let gravity = (weight + step.space_acceleration.length()) * params.time_scale.powi(2);
    let speed = summary.top_speed * cloth.state.pace.retiming(params).max(1.0);
    let travel = (speed + gravity * inputs.seconds) * inputs.seconds + step.travel;
    let margin = TRIANGLE_REACH * summary.largest_size.max(params.thickness)
        + REACH_SAFETY * travel
        + REACH_ROUNDING * origin.length();
    let [low, high] = [summary.low, summary.high].map(|it| origin + Vec3A::from(it));
    grown(Aabb3d { min: low, max: high }, margin)
}

/// Where the members of the island `root` lie among `members`, which are sorted.
fn range_of(members: &[Member], root: u32) -> Range<usize> {
    members.partition_point(|it| it.root < root)..members.partition_point(|it| it.root <= root)
}

impl Islands {
    /// `offsets` go by the slots of bodies.
    pub fn find(
        &mut self,
        cloths: &mut [CpuCloth],
        frame: &SolverFrame,
        inputs: &StepInputs,
        offsets: &[Mutex<ProxyOffset>],
    ) {
        self.slot_count = cloths.iter().map(|it| it.slot as usize + 1).max().unwrap_or(0);
        self.sets.reset(self.slot_count + offsets.len());
        self.nodes.clear();
        for (index, cloth) in cloths.iter_mut().enumerate() {
            cloth.params.chosen = ChosenStep::zeroed();
            if let Some(&step) = frame.cloth_step(inputs, &cloth.params) {
                let reach = reach_of(cloth, &step, inputs);
                self.nodes.push(Node { cloth: index, step, reach, substeps: 0 });
            }
        }
        self.meet_colliders(cloths, frame.colliders_of(inputs), inputs, offsets);
        self.join_neighbors(cloths);
        self.list_members(cloths, frame, inputs);
        self.choose_steps(cloths, inputs);
    }

    /// A cloth joins the bodies near it, reaches as far as a collider can push it, and takes what a limb asks for.
    fn meet_colliders(
        &mut self,
        cloths: &[CpuCloth],
        colliders: &[SweptCollider],
        inputs: &StepInputs,
        offsets: &[Mutex<ProxyOffset>],
    ) {
        let lead_of = |it: &SweptCollider| match it.impulse_unit > 0.0 {
            true => lock(&offsets[it.body as usize]).reach(it.arm, inputs.seconds),
            false => 0.0,
        };
        let moving = colliders.iter().zip(0..).filter(|(it, _)| it.sweep + it.impulse_unit > 0.0);
        self.tree.fill(moving.map(|(it, id)| (grown(it.bounds(), lead_of(it)), id)));
        for node in &mut self.nodes {
            let CpuCloth { params, state, slot, .. } = &cloths[node.cloth];
            let (mut pushed, mut swing) = (0.0_f32, 0.0_f32);
            let near = self.tree.overlapping(node.reach).map(|it| &colliders[it]);
            for collider in near.filter(|it| it.filter().touches(params.filter())) {
                pushed = pushed.max(collider.sweep);
                swing = swing.max(collider.swing());
                if collider.impulse_unit > 0.0 {
                    self.sets.join([*slot as usize, self.slot_count + collider.body as usize]);
                }
            }
            node.reach = grown(node.reach, REACH_SAFETY * pushed);
            let planned =
                state.pace.substeps(0, params).max(substeps_for_swing(swing, inputs.seconds));
            node.substeps = node.step.substeps(planned, params.plan_divisor);
        }
    }

    fn join_neighbors(&mut self, cloths: &[CpuCloth]) {
        let is_boxed = |node: &Node| {
            let params = &cloths[node.cloth].params;
            (params.self_collides != 0 || params.has_surface()) && params.is_in_pieces == 0
        };
        let boxed = || self.nodes.iter().filter(|it| is_boxed(it));
        self.tree.fill(boxed().map(|it| (it.reach, it.cloth)));
        for node in boxed() {
            let own = &cloths[node.cloth];
            for other in self.tree.overlapping(node.reach).map(|it| &cloths[it]) {
                if other.slot < own.slot && own.params.touches(&other.params) {
                    self.sets.join([own.slot as usize, other.slot as usize]);
                }
            }
        }
        for cloth in self.nodes.iter().map(|it| &cloths[it.cloth]) {
            self.sets.join([cloth.slot as usize, cloth.params.leader as usize]);
        }
    }

    /// Joins what attachments hold together, and sorts everything by its island.
    fn list_members(&mut self, cloths: &[CpuCloth], frame: &SolverFrame, inputs: &StepInputs) {
        let (bodies, attachments) = (frame.bodies_of(inputs), frame.attachments_of(inputs));
        let set_of_body = |it: &Body| self.slot_count + it.slot as usize;
        for attachment in attachments {
            let [first, last] = attachment.ends(&frame.terms).map(|it| it.slot as usize);
            self.sets.join([first, last]);
            if attachment.body != NONE {
                self.sets.join([first, set_of_body(&bodies[attachment.body as usize])]);
            }
        }
        let mut refill = |members: &mut Vec<Member>,
                          all: &mut dyn Iterator<Item = (usize, usize)>| {
            members.clear();
            members.extend(all.map(|(index, set)| Member {
                root: self.sets.root_of(set) as u32,
                index: index as u32,
            }));
            members.sort_unstable();
        };
        let slots = self.nodes.iter().map(|it| (it.cloth, cloths[it.cloth].slot as usize));
        refill(&mut self.cloths, &mut { slots });
        refill(&mut self.bodies, &mut bodies.iter().map(set_of_body).enumerate());
        let slots = attachments.iter().map(|it| frame.terms[it.first_term as usize].slot as usize);
        refill(&mut self.attachments, &mut slots.enumerate());
    }

    fn choose_steps(&mut self, cloths: &mut [CpuCloth], inputs: &StepInputs) {
        let node_of = |member: &Member| {
            &self.nodes[self.nodes.partition_point(|it| it.cloth < member.index as usize)]
        };
        self.list.clear();
        for members in self.cloths.chunk_by(|a, b| a.root == b.root) {
            let (island, nodes) = (members[0].root, members.iter().map(node_of));
            let bodies = range_of(&self.bodies, island);
            let substeps =
                nodes.clone().fold(1, |most, it| it.substeps.max(most)).min(inputs.substeps);
            // A body must meet the cloth's true inertia.
            let limit = if bodies.is_empty() { f32::MAX } else { 1.0 };
            let most_slowing =
                nodes.clone().fold(limit, |least, it| it.step.most_slowing.min(least));
            let mut tile_count = 0;
            for node in nodes {
                let CpuCloth { params, state, tiles, .. } = &mut cloths[node.cloth];
                let ClothStep { space_acceleration, space_velocity, pin_stride, .. } = node.step;
                params.chosen = ChosenStep {
                    substeps,
                    island,
                    most_slowing,
                    slowing: 1.0,
                    pin_stride,
                    space_acceleration,
                    space_velocity,
                    padding: 0,
                };
                params.chosen.slowing = state.pace.slowing_in(params) / params.time_scale;
                tile_count += tiles.len();
            }
            self.list.push(Island {
                substeps,
                tile_count,
                cloths: range_of(&self.cloths, island),
                bodies,
                attachments: range_of(&self.attachments, island),
            });
        }
        self.list.sort_unstable_by_key(|it| std::cmp::Reverse(it.cost()));
    }

    /// The cloths of all islands.
    pub fn all_cloths(&self) -> impl Iterator<Item = usize> {
        self.nodes.iter().map(|it| it.cloth)
    }

    pub fn cloths_of(&self, island: &Island) -> &[Member] {
        &self.cloths[island.cloths.clone()]
    }

    pub fn bodies_of(&self, island: &Island) -> &[Member] {
        &self.bodies[island.bodies.clone()]
    }

    pub fn attachments_of(&self, island: &Island) -> &[Member] {
        &self.attachments[island.attachments.clone()]
    }

    /// The bodies that no cloth is near, and their step.
    pub fn lone_bodies(&self, inputs: &StepInputs) -> (impl Iterator<Item = usize>, StepInputs) {
        let lone = self.bodies.iter().filter(|it| range_of(&self.cloths, it.root).is_empty());
        let substeps = LONE_BODY_SUBSTEPS.min(inputs.substeps);
        (lone.map(|it| it.index as usize), StepInputs { substeps, ..*inputs })
    }
}

impl Island {
    pub fn cost(&self) -> usize {
        self.tile_count * self.substeps as usize
    }
}
