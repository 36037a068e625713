//! What a step's cloths meet and are tied to, where the cloths can move it.

use super::{
    bodies::{Reaction, move_body},
    obstacles::{ColliderBoxes, Scenery},
    stitches::Stitcher,
};
use crate::cloth::solver::{
    SolverFrame, bodies::Lead, colliders::SweptCollider, records::StepInputs,
};

#[derive(Default)]
pub(super) struct Props {
    colliders: Vec<SweptCollider>,
    boxes: ColliderBoxes,
    /// These two go by the slots of bodies.
    pub leads: Vec<Lead>,
    reactions: Vec<Reaction>,
}

impl Props {
    pub fn begin_step(&mut self, frame: &SolverFrame, inputs: &StepInputs) {
        self.colliders.clear();
        self.colliders.extend_from_slice(
            &frame.colliders[inputs.first_collider as usize..][..inputs.collider_count as usize],
        );
        self.boxes.fill(&self.colliders);
        let slots = self.leads.len().max(frame.body_slots() as usize);
        self.leads.resize(slots, Lead::default());
        self.reactions.resize_with(slots, Reaction::default);
    }

    pub fn scenery<'a>(&'a self, frame: &'a SolverFrame) -> Scenery<'a> {
        let Self { colliders, boxes, reactions, .. } = self;
        Scenery { colliders, boxes, trees: &frame.trees, reactions }
    }

    /// Solves a substep's stitches, and then moves its bodies.
    pub fn advance(&mut self, frame: &SolverFrame, stitcher: &Stitcher) {
        let inputs = stitcher.inputs;
        let bodies = &frame.bodies[inputs.first_body as usize..][..inputs.body_count as usize];
        for stitch in
            &frame.stitches[inputs.first_stitch as usize..][..inputs.stitch_count as usize]
        {
            let body = bodies.get(stitch.body as usize);
            let body = body.map(|it| (it, &mut self.leads[it.slot as usize]));
            stitcher.solve(stitch, stitch.terms(&frame.terms), body);
        }
        for body in bodies {
            let slot = body.slot as usize;
            let state = (&mut self.leads[slot], &self.reactions[slot]);
            move_body((body, &frame.parts), state, &mut self.colliders, (inputs, stitcher.substep));
        }
        if !bodies.is_empty() {
            self.boxes.fill(&self.colliders);
        }
    }
}
