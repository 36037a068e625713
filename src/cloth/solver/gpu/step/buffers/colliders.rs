//! The collider buffer: the BVHs, and after them each step's colliders.

use std::sync::Arc;

use bevy::{
    prelude::*,
    render::renderer::{RenderDevice, RenderQueue},
};
use drape_core::{
    abi::{BvhEntry, COLLIDER_ROWS},
    frame::{BvhPart, Bvhs, SolverFrame},
};

use crate::gpu_util::pool::Pool;

pub(crate) struct ColliderBuffer {
    pub pool: Pool,
    /// The BVHs that `pool` has.
    bvhs: Bvhs,
}

impl ColliderBuffer {
    pub(super) fn new(device: &RenderDevice) -> Self {
        Self { pool: Pool::of::<BvhEntry>(device, "cloth colliders"), bvhs: default() }
    }

    /// Uploads the frame's colliders, and what is new of its BVHs. Says whether that replaced the buffer.
    pub(super) fn upload(
        &mut self,
        device: &RenderDevice,
        queue: &RenderQueue,
        frame: &SolverFrame,
    ) -> bool {
        let needed = frame.bvhs.end() + COLLIDER_ROWS * frame.colliders.len() as u32;
        let has_new_bvhs = !self.bvhs.is(&frame.bvhs);
        let mut is_replaced = false;
        if has_new_bvhs || needed > self.pool.capacity() {
            let mut encoder = device.create_command_encoder(&default());
            is_replaced = self.pool.fit(device, Some(&mut encoder), needed);
            queue.submit([encoder.finish()]);
        }
        for BvhPart { first_entry, entries, due_length } in
            frame.bvhs.parts().iter().filter(|_| has_new_bvhs)
        {
            let known =
                self.bvhs.part_at(*first_entry).filter(|it| Arc::ptr_eq(&it.entries, entries));
            let sent = known.map_or(0, |it| it.due_length);
            self.pool.write(queue, first_entry + sent as u32, &entries[sent..*due_length]);
        }
        self.bvhs = frame.bvhs.clone();
        if !frame.steps.is_empty() {
            self.pool.write(queue, frame.bvhs.end(), &frame.colliders);
        }
        is_replaced
    }
}
