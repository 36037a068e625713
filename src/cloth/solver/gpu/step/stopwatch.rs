//! Times the stages of a step with the GPU's timestamps.
//!
//! Bevy's own render diagnostics hold 256 of them a frame, and a step takes three for each substep.

use std::time::Duration;

use bevy::{
    prelude::*,
    render::{
        render_resource::{Buffer, BufferUsages, CommandEncoder, WgpuFeatures},
        renderer::{RenderDevice, RenderQueue},
    },
};
use drape_core::frame::{ClothStage, StageTimes};
use wgpu::{QUERY_SET_MAX_QUERIES, QuerySet, QuerySetDescriptor, QueryType};

use crate::gpu_util::{CountedPass, staging::Staging, zeroed_buffer};

const TIMESTAMP_BYTES: u64 = size_of::<u64>() as u64;

#[derive(Resource)]
pub(crate) struct Stopwatch {
    /// The timestamps, with the buffer that they are resolved into.
    queries: Option<(QuerySet, Buffer)>,
    staging: Staging,
    /// While the stopwatch runs, the stage that ended at each timestamp but the first.
    laps: Option<Vec<ClothStage>>,
}

impl FromWorld for Stopwatch {
    fn from_world(world: &mut World) -> Self {
        let device = world.resource::<RenderDevice>();
        let needed = WgpuFeatures::TIMESTAMP_QUERY | WgpuFeatures::TIMESTAMP_QUERY_INSIDE_PASSES;
        let queries = device.features().contains(needed).then(|| {
            let bytes = TIMESTAMP_BYTES * u64::from(QUERY_SET_MAX_QUERIES);
            let queries = device.wgpu_device().create_query_set(&QuerySetDescriptor {
                label: Some("cloth stages"),
                ty: QueryType::Timestamp,
                count: QUERY_SET_MAX_QUERIES,
            });
            (queries, zeroed_buffer(device, "cloth timestamps", bytes, BufferUsages::QUERY_RESOLVE))
        });
        Self { queries, staging: default(), laps: None }
    }
}

impl Stopwatch {
    pub(super) fn start(&mut self, pass: &mut CountedPass) {
        if let Some((queries, _)) = &self.queries {
            pass.write_timestamp(queries, 0);
            self.laps = Some(Vec::new());
        }
    }

    pub(super) fn lap(&mut self, pass: &mut CountedPass, stage: ClothStage) {
        // Only steps of over 800 substeps can run out, and lose their last laps.
        if let (Some((queries, _)), Some(laps)) = (&self.queries, &mut self.laps)
            && laps.len() + 1 < QUERY_SET_MAX_QUERIES as usize
        {
            laps.push(stage);
            pass.write_timestamp(queries, laps.len() as u32);
        }
    }

    /// Stops the stopwatch, if it runs, and calls `deliver` once the GPU has got this far.
    pub fn stop(
        &mut self,
        device: &RenderDevice,
        queue: &RenderQueue,
        encoder: &mut CommandEncoder,
        deliver: impl FnOnce(StageTimes) + Send + 'static,
    ) {
        let (Some((queries, resolved)), Some(laps)) = (&self.queries, self.laps.take()) else {
            return;
        };
        let count = laps.len() as u32 + 1;
        let size = TIMESTAMP_BYTES * u64::from(count);
        encoder.resolve_query_set(queries, 0..count, resolved, 0);

        let tick_nanos = f64::from(queue.get_timestamp_period());
        let fill = |encoder: &mut CommandEncoder, to: &Buffer| {
            encoder.copy_buffer_to_buffer(resolved, 0, to, 0, size)
        };
        self.staging.read(device, encoder, size, fill, move |bytes| {
            let mut profile = StageTimes::default();
            for (&stage, ends) in laps.iter().zip(bytes.as_chunks().0.windows(2)) {
                let ticks = u64::from_le_bytes(ends[1]).saturating_sub(u64::from_le_bytes(ends[0]));
                profile.add(stage, Duration::from_nanos((ticks as f64 * tick_nanos) as u64));
            }
            deliver(profile);
        });
    }
}
