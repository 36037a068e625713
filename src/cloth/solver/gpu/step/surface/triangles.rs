//! Lists the triangles of the cloths that have a surface, for the shaders.

use std::{collections::BTreeMap, ops::Range};

use bevy::{
    platform::collections::HashSet,
    prelude::*,
    render::renderer::{RenderDevice, RenderQueue},
};
use bytemuck::Zeroable;
use drape_core::{
    abi::{BLOCK, SurfaceTriangle},
    frame::{FrameCloth, Records},
};
use range_alloc::RangeAllocator;

use crate::gpu_util::{MAX_WORKGROUPS, max_storage_bytes, pool::Pool};

/// The triangles of all surfaces. Each cloth's stay where they are while other cloths come and go.
pub(super) struct Triangles {
    pub pool: Pool,
    free: RangeAllocator<u32>,
    /// Where each cloth's triangles lie, by its revision.
    places: BTreeMap<u64, Range<u32>>,
}

impl Triangles {
    pub fn new(device: &RenderDevice) -> Self {
        let blocks = max_storage_bytes(&device.limits())
            / (size_of::<SurfaceTriangle>() as u64 * u64::from(BLOCK));
        Self {
            pool: Pool::of::<SurfaceTriangle>(device, "cloth triangles"),
            free: RangeAllocator::new(0..blocks.min(MAX_WORKGROUPS.into()) as u32 * BLOCK),
            places: default(),
        }
    }

    /// Lists just these cloths. It gives `None` if they are listed already, and otherwise whether that replaced
    /// the buffer.
    pub fn follow<'a>(
        &mut self,
        device: &RenderDevice,
        queue: &RenderQueue,
        cloths: impl Iterator<Item = &'a FrameCloth> + Clone,
    ) -> Option<bool> {
        let revisions = cloths.clone().map(|it| it.packed.revision);
        if revisions.clone().count() == self.places.len()
            && revisions.clone().all(|it| self.places.contains_key(&it))
        {
            return None;
        }
        let (staying, mut encoder) =
            (revisions.collect::<HashSet<u64>>(), device.create_command_encoder(&default()));
        for (_, place) in self.places.extract_if(.., |it, _| !staying.contains(it)) {
            if !place.is_empty() {
                self.pool.clear(&mut encoder, place.clone());
                self.free.free_range(place);
            }
        }
        let mut arrivals = self.admit(cloths.clone());
        if arrivals.iter().any(|it| it.0.is_empty()) {
            // The gaps are too small, so all move together.
            self.pool.clear(&mut encoder, 0..self.pool.capacity());
            self.free.reset();
            self.places.clear();
            arrivals = self.admit(cloths);
        }

        let end = self.places.values().map(|it| it.end).max().unwrap_or(0);
        let is_replaced = self.pool.resize(device, Some(&mut encoder), end.next_multiple_of(BLOCK));
        queue.submit([encoder.finish()]);
        for (place, triangles) in arrivals.iter().filter(|it| !it.0.is_empty()) {
            self.pool.write(queue, place.start, triangles);
        }
        Some(is_replaced)
    }

    /// Finds a place for each cloth that has none. The place is empty if there is no room.
    fn admit<'a>(
        &mut self,
        cloths: impl Iterator<Item = &'a FrameCloth>,
    ) -> Vec<(Range<u32>, Vec<SurfaceTriangle>)> {
        let mut arrivals = Vec::new();
        for cloth in cloths {
            self.places.entry(cloth.packed.revision).or_insert_with(|| {
                let triangles: Vec<SurfaceTriangle> = triangles_of(cloth).collect();
                let place = self.free.allocate_range(triangles.len().max(1) as u32).unwrap_or(0..0);
                arrivals.push((place.clone(), triangles));
                place
            });
        }
        arrivals
    }
}

/// The triangles around a particle, each from its lowest corner.
fn fan_of(records: &Records, particle: u32) -> impl Iterator<Item = [u32; 3]> {
    let fan = &records.words[records.rests[particle as usize].fan as usize..];
    let others = fan[1..][..2 * fan[0] as usize].as_chunks().0.iter().filter(|[a, b]| a != b);
    others.map(move |&[a, b]| {
        let mut corners = [particle, a, b];
        corners.sort_unstable();
        corners
    })
}

/// A vertex or an edge belongs to the first triangle that has it, in the fan of its lower end.
fn triangles_of(cloth: &FrameCloth) -> impl Iterator<Item = SurfaceTriangle> {
    let records = &cloth.packed.records;
    let owns = move |corners: [u32; 3], [a, b]: [u32; 2]| {
        u32::from(fan_of(records, a.min(b)).find(|it| it.contains(&a.max(b))) == Some(corners))
    };
    (0..records.rests.len() as u32)
        .flat_map(move |particle| fan_of(records, particle).filter(move |it| it[0] == particle))
        .map(move |corners| SurfaceTriangle {
            corners: UVec3::from(corners) + cloth.placement.particles.start,
            cloth_tag: cloth.placement.slot + 1,
            owned: (0..3)
                .map(|k| {
                    let [vertex, next] = [corners[k], corners[(k + 1) % 3]];
                    (owns(corners, [vertex; 2]) | owns(corners, [vertex, next]) << 3) << k
                })
                .sum(),
            ..Zeroable::zeroed()
        })
}
