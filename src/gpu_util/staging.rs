//! Brings bytes back from the GPU without stalling a frame, through buffers that are used again.

use std::sync::{Arc, Mutex};

use bevy::render::{
    render_resource::{Buffer, BufferDescriptor, BufferUsages, CommandEncoder, MapMode},
    renderer::RenderDevice,
};
use drape_core::sync::lock;

/// Copies under way at once. With all of them busy a frame asks for none, rather than wait.
const MOST_IN_FLIGHT: usize = 4;

#[derive(Default)]
pub(crate) struct Staging {
    buffers: Arc<Mutex<Buffers>>,
    /// While set, a copy is made however many are under way.
    pub is_urgent: bool,
}

#[derive(Default)]
struct Buffers {
    idle: Vec<Buffer>,
    in_flight: usize,
}

impl Staging {
    /// Has `fill` copy `bytes` into a buffer, and calls `deliver` with them once the GPU has. It says
    /// whether there was a buffer to be had.
    pub fn read(
        &self,
        device: &RenderDevice,
        encoder: &mut CommandEncoder,
        bytes: u64,
        fill: impl FnOnce(&mut CommandEncoder, &Buffer),
        deliver: impl FnOnce(&[u8]) + Send + 'static,
    ) -> bool {
        let Some(buffer) = self.take(device, bytes) else { return false };
        fill(encoder, &buffer);
        let shared = self.buffers.clone();
        encoder.map_buffer_on_submit(&buffer.clone(), MapMode::Read, ..bytes, move |mapped| {
            // Mapping fails when the device is lost, and the buffer is then of no further use.
            if mapped.is_ok() {
                deliver(&buffer.get_mapped_range(..bytes));
                buffer.unmap();
                lock(&shared).idle.push(buffer);
            }
            lock(&shared).in_flight -= 1;
        });
        true
    }

    fn take(&self, device: &RenderDevice, bytes: u64) -> Option<Buffer> {
        let reused = {
            let mut buffers = lock(&self.buffers);
            if buffers.in_flight >= MOST_IN_FLIGHT && !self.is_urgent {
                return None;
            }
            buffers.in_flight += 1;
            buffers.idle.pop()
        };
        // Sizes change as cloths fall asleep and wake, so only a far too large buffer is given up.
        let sizes = bytes..=(4 * bytes).max(1 << 22);
        Some(reused.filter(|it| sizes.contains(&it.size())).unwrap_or_else(|| {
            device.create_buffer(&BufferDescriptor {
                label: Some("cloth readback"),
                size: bytes.next_power_of_two().min(device.limits().max_buffer_size).max(bytes),
                usage: BufferUsages::MAP_READ | BufferUsages::COPY_DST,
                mapped_at_creation: false,
            })
        }))
    }
}
