//! A GPU array that follows the length asked of it and keeps its contents.

use std::{
    ops::Range,
    sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed},
};

use bevy::render::{
    render_resource::{Buffer, BufferUsages, CommandEncoder},
    renderer::{RenderDevice, RenderQueue},
};
use bytemuck::Pod;

use super::{
    buffers::zeroed_buffer,
    limits::{RECORD_BYTES, max_storage_bytes},
};

/// Changes this many bytes apart or less go up together, since each upload has a cost of its own.
const BRIDGED_BYTES: usize = 1024;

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

/// A buffer of records of one size.
pub(crate) struct Pool {
    label: &'static str,
    usage: BufferUsages,
    record_bytes: u64,
    capacity: u32,
    pub buffer: Buffer,
    /// What [`refresh`](Self::refresh) has put in the buffer. The rest is zero.
    mirror: Vec<u8>,
    uploaded: AtomicU64,
    /// The uploads, copies and clears since [`take_copies`](Self::take_copies).
    copies: AtomicU32,
}

impl Pool {
    pub fn of<T>(device: &RenderDevice, label: &'static str) -> Self {
        Self::new(device, label, size_of::<T>() as u64, BufferUsages::STORAGE)
    }

    /// A pool for an `Access::Record` binding.
    pub fn of_uniforms(device: &RenderDevice, label: &'static str) -> Self {
        Self::new(device, label, RECORD_BYTES.into(), BufferUsages::UNIFORM)
    }

    /// A pool for an `Access::Record` binding and an `Access::WrittenRecord` one.
    pub fn of_written_uniforms(device: &RenderDevice, label: &'static str) -> Self {
        Self::new(device, label, RECORD_BYTES.into(), BufferUsages::UNIFORM | BufferUsages::STORAGE)
    }

    fn new(
        device: &RenderDevice,
        label: &'static str,
        record_bytes: u64,
        usage: BufferUsages,
    ) -> Self {
        let buffer = zeroed_buffer(device, label, 0, usage);
        Self {
            label,
            usage,
            record_bytes,
            capacity: 0,
            buffer,
            mirror: Vec::new(),
            uploaded: 0.into(),
            copies: 0.into(),
        }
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
        self.mirror.clear();
        true
    }

    /// Replaces the contents, and says whether that replaced the buffer. The pool only grows: the steps
    /// in a frame come and go.
    pub fn refill<T: Pod>(
        &mut self,
        device: &RenderDevice,
        queue: &RenderQueue,
        records: &[T],
    ) -> bool {
        let is_replaced = self.grow(device, size_of_val(records));
        self.write(queue, 0, records);
        is_replaced
    }

    /// Like [`refill`](Self::refill), but uploads only the records that have changed. Nothing else
    /// may write the buffer.
    pub fn refresh<T: Pod>(
        &mut self,
        device: &RenderDevice,
        queue: &RenderQueue,
        records: &[T],
    ) -> bool {
        let (bytes, size): (&[u8], _) = (bytemuck::cast_slice(records), self.record_bytes as usize);
        let is_replaced = self.grow(device, bytes.len());
        self.mirror.resize(self.mirror.len().max(bytes.len()), 0);
        let mut changed = (0..bytes.len())
            .step_by(size)
            .filter(|&at| bytes[at..][..size] != self.mirror[at..][..size])
            .peekable();
        while let Some(start) = changed.next() {
            let mut end = start + size;
            while let Some(next) = changed.next_if(|&at| at <= end + BRIDGED_BYTES) {
                end = next + size;
            }
            self.write(queue, (start / size) as u32, &bytes[start..end]);
        }
        self.mirror[..bytes.len()].copy_from_slice(bytes);
        is_replaced
    }

    fn grow(&mut self, device: &RenderDevice, bytes: usize) -> bool {
        let count = (bytes as u64 / self.record_bytes) as u32;
        count > self.capacity && self.fit(device, None, count)
    }

    pub fn write<T: Pod>(&self, queue: &RenderQueue, first: u32, records: &[T]) {
        if !records.is_empty() {
            queue.write_buffer(&self.buffer, self.bytes(first), bytemuck::cast_slice(records));
            self.uploaded.fetch_add(size_of_val(records) as u64, Relaxed);
            self.copies.fetch_add(1, Relaxed);
        }
    }

    pub fn clear(&self, encoder: &mut CommandEncoder, records: Range<u32>) {
        self.clear_bytes(encoder, self.bytes(records.start)..self.bytes(records.end));
    }

    pub fn clear_bytes(&self, encoder: &mut CommandEncoder, bytes: Range<u64>) {
        encoder.clear_buffer(&self.buffer, bytes.start, Some(bytes.end - bytes.start));
        self.copies.fetch_add(1, Relaxed);
    }

    /// Records a copy of `records` to `offset` in `target`, and gives the offset after it.
    pub fn copy_out(
        &self,
        encoder: &mut CommandEncoder,
        records: Range<u32>,
        target: &Buffer,
        offset: u64,
    ) -> u64 {
        let bytes = self.bytes(records.start)..self.bytes(records.end);
        self.copy_bytes_out(encoder, bytes, target, offset)
    }

    /// The same for a range of bytes.
    pub fn copy_bytes_out(
        &self,
        encoder: &mut CommandEncoder,
        bytes: Range<u64>,
        target: &Buffer,
        offset: u64,
    ) -> u64 {
        let length = bytes.end - bytes.start;
        encoder.copy_buffer_to_buffer(&self.buffer, bytes.start, target, offset, length);
        self.copies.fetch_add(1, Relaxed);
        offset + length
    }

    /// The uploads, copies and clears since the last call.
    pub fn take_copies(&self) -> u32 {
        self.copies.swap(0, Relaxed)
    }

    /// The bytes that have ever been written to the pool.
    pub fn uploaded(&self) -> u64 {
        self.uploaded.load(Relaxed)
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
