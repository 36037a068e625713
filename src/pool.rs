//! A GPU array that follows the length asked of it and keeps its contents.

use bevy::render::{
    render_resource::{Buffer, BufferUsages, CommandEncoder},
    renderer::{RenderDevice, RenderQueue},
};
use bytemuck::Pod;

use crate::compute::{RECORD_BYTES, max_storage_bytes, zeroed_buffer};

/// The capacity to hold `needed` records in, out of at most `limit`. It grows by half and shrinks
/// at a quarter, so a steady game does not reallocate.
pub(crate) fn next_capacity(capacity: u32, needed: u32, limit: u32) -> u32 {
    if needed > capacity {
        needed.max((capacity + capacity / 2).min(limit))
    } else if needed < capacity / 4 {
        needed
    } else {
        capacity
    }
}

pub(crate) struct Pool {
    label: &'static str,
    usage: BufferUsages,
    record_bytes: u64,
    capacity: u32,
    pub buffer: Buffer,
}

impl Pool {
    pub fn of<T>(device: &RenderDevice, label: &'static str) -> Self {
        Self::of_bytes(device, label, size_of::<T>() as u64)
    }

    pub fn of_bytes(device: &RenderDevice, label: &'static str, record_bytes: u64) -> Self {
        Self::new(device, label, record_bytes, BufferUsages::STORAGE)
    }

    /// For an [`Access::Record`](crate::compute::Access::Record) binding.
    pub fn of_uniforms(device: &RenderDevice, label: &'static str) -> Self {
        Self::new(device, label, RECORD_BYTES.into(), BufferUsages::UNIFORM)
    }

    fn new(
        device: &RenderDevice,
        label: &'static str,
        record_bytes: u64,
        usage: BufferUsages,
    ) -> Self {
        let buffer = zeroed_buffer(device, label, 0, usage);
        Self { label, usage, record_bytes, capacity: 0, buffer }
    }

    pub fn capacity(&self) -> u32 {
        self.capacity
    }

    /// Makes room for `needed` records, and says whether that replaced the buffer. With an encoder
    /// the contents are kept; submit it before the next [`write`](Self::write), since writes land
    /// ahead of the commands submitted with them.
    pub fn fit(
        &mut self,
        device: &RenderDevice,
        keep: Option<&mut CommandEncoder>,
        needed: u32,
    ) -> bool {
        let limit = max_storage_bytes(&device.limits()) / self.record_bytes;
        let limit = limit.try_into().unwrap_or(u32::MAX);
        self.resize(device, keep, next_capacity(self.capacity, needed, limit))
    }

    /// Like [`fit`](Self::fit), to an exact capacity.
    pub fn resize(
        &mut self,
        device: &RenderDevice,
        keep: Option<&mut CommandEncoder>,
        capacity: u32,
    ) -> bool {
        if capacity == self.capacity {
            return false;
        }
        let buffer = zeroed_buffer(device, self.label, self.bytes(capacity), self.usage);
        if let Some(encoder) = keep {
            let kept = self.bytes(capacity.min(self.capacity));
            encoder.copy_buffer_to_buffer(&self.buffer, 0, &buffer, 0, kept);
        }
        (self.buffer, self.capacity) = (buffer, capacity);
        true
    }

    /// Replaces the contents, and says whether that replaced the buffer. It only grows: the steps
    /// in a frame come and go.
    pub fn refill<T: Pod>(
        &mut self,
        device: &RenderDevice,
        queue: &RenderQueue,
        records: &[T],
    ) -> bool {
        let count = (size_of_val(records) as u64 / self.record_bytes) as u32;
        let is_replaced = count > self.capacity && self.fit(device, None, count);
        self.write(queue, 0, records);
        is_replaced
    }

    pub fn write<T: Pod>(&self, queue: &RenderQueue, first: u32, records: &[T]) {
        if !records.is_empty() {
            queue.write_buffer(&self.buffer, self.bytes(first), bytemuck::cast_slice(records));
        }
    }

    /// The size of `count` records.
    pub fn bytes(&self, count: u32) -> u64 {
        self.record_bytes * u64::from(count)
    }
}

/// Pads `value` to one record of [`Pool::of_uniforms`].
pub(crate) fn uniform_record<T: Pod>(value: &T) -> [u8; RECORD_BYTES as usize] {
    let mut record = [0; RECORD_BYTES as usize];
    record[..size_of::<T>()].copy_from_slice(bytemuck::bytes_of(value));
    record
}
