//! What a step's cloths meet and are tied to, where the cloths can move it.

use super::{
    attachments::AttachmentSolver,
    bodies::{Reaction, move_body},
    obstacles::{ColliderBoxes, Scenery},
};
use crate::{
    abi::{ProxyOffset, StepInputs, SweptCollider},
    frame::SolverFrame,
};

#[derive(Default)]
pub(super) struct Props {
    colliders: Vec<SweptCollider>,
    boxes: ColliderBoxes,
    /// These two go by the slots of bodies.
    pub proxy_offsets: Vec<ProxyOffset>,
    reactions: Vec<Reaction>,
}

impl Props {
    pub fn begin_step(&mut self, frame: &SolverFrame, inputs: &StepInputs) {
        self.colliders.clear();
        self.colliders.extend_from_slice(
            &frame.colliders[inputs.first_collider as usize..][..inputs.collider_count as usize],
        );
        self.boxes.fill(&self.colliders);
        let slots = self.proxy_offsets.len().max(frame.body_slots() as usize);
        self.proxy_offsets.resize(slots, ProxyOffset::default());
        self.reactions.resize_with(slots, Reaction::default);
    }

    pub fn scenery<'a>(&'a self, frame: &'a SolverFrame) -> Scenery<'a> {
        let Self { colliders, boxes, reactions, .. } = self;
        Scenery { colliders, boxes, trees: &frame.trees, reactions }
    }

    /// Solves a substep's attachments, and then moves its bodies.
    pub fn advance(&mut self, frame: &SolverFrame, solver: &AttachmentSolver) {
        let inputs = solver.inputs;
        let bodies = &frame.bodies[inputs.first_body as usize..][..inputs.body_count as usize];
        for attachment in &frame.attachments[inputs.first_attachment as usize..]
            [..inputs.attachment_count as usize]
        {
            let body = bodies.get(attachment.body as usize);
            let body = body.map(|it| (it, &mut self.proxy_offsets[it.slot as usize]));
            solver.solve(attachment, attachment.terms(&frame.terms), body);
        }
        for body in bodies {
            let slot = body.slot as usize;
            let state = (&mut self.proxy_offsets[slot], &self.reactions[slot]);
            move_body((body, &frame.parts), state, &mut self.colliders, (inputs, solver.substep));
        }
        if !bodies.is_empty() {
            self.boxes.fill(&self.colliders);
        }
    }
}
