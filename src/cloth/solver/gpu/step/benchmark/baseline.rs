//! What the benchmark compares patches with: the same constraints in one dispatch for each colour.

use bevy::{
    asset::load_embedded_asset,
    prelude::*,
    render::{
        render_resource::PipelineCache,
        renderer::{RenderDevice, RenderQueue},
    },
};
use drape_core::{
    abi::{BLOCK, ColoredElement, NO_WING, NONE, Round},
    frame::FrameCloth,
};

use super::super::buffers::{
    Storage,
    bindings::{CLOTHS, CURRENT_PHASE, CURRENT_ROUND, INPUTS, PARTICLES},
};
use crate::gpu_util::{
    Access::Read,
    Binding, BoundKernel, CountedPass, Kernel, embed_shaders, max_storage_bytes,
    pool::{Pool, uniform_record},
};

const COLORED: Binding = Binding(33, Read);

/// Insert this before the app starts to have the GPU solve stretch and bending the usual way, with a
/// dispatch for each colour. It is for benchmarks alone.
#[derive(Resource, Debug, Clone, Copy, Default)]
#[doc(hidden)]
pub struct ClothBaseline;

pub(crate) struct Baseline {
    pub kernel: Kernel,
    /// The bound kernel, with the generation of the storage that it refers to.
    bound: Option<(u64, BoundKernel)>,
    /// The revisions of the cloths whose elements are coloured.
    listed: Vec<u64>,
    /// The number of elements in each colour.
    colors: Vec<u32>,
    colored: Pool,
    rounds: Pool,
}

impl Baseline {
    pub fn embed_shader(app: &mut App) {
        embed_shaders!(app, "baseline.wgsl");
    }

    /// `None` unless the app has a [`ClothBaseline`].
    pub fn new(world: &World) -> Option<Self> {
        world.get_resource::<ClothBaseline>()?;
        let shader = load_embedded_asset!(world.resource::<AssetServer>(), "baseline.wgsl");
        let bindings = [INPUTS, CURRENT_ROUND, CURRENT_PHASE, CLOTHS, PARTICLES, COLORED];
        Some(Self {
            kernel: Kernel::new(&shader, "solve_color", &bindings),
            bound: None,
            listed: Vec::new(),
            colors: Vec::new(),
            colored: Pool::of::<ColoredElement>(world.resource(), "cloth baseline elements"),
            rounds: Pool::of_uniforms(world.resource(), "cloth baseline colours"),
        })
    }

    pub fn upload(&mut self, device: &RenderDevice, queue: &RenderQueue, cloths: &[FrameCloth]) {
        let revisions = cloths.iter().map(|it| it.packed.revision);
        if revisions.clone().eq(self.listed.iter().copied()) {
            return;
        }
        (self.listed, self.bound) = (revisions.collect(), None);
        let mut colors = Vec::new();
        cloths.iter().for_each(|cloth| color_greedily(cloth, &mut colors));
        let all = colors.concat();
        if size_of_val(&all[..]) as u64 > max_storage_bytes(&device.limits()) {
            error!("The baseline's elements do not fit this device, so it uses patches");
            return self.colors.clear();
        }
        self.colors = colors.iter().map(|it| it.len() as u32).collect();
        let rounds = self.colors.iter().scan(0, |end, &count| {
            *end += count;
            Some(uniform_record(&Round { index: 0, first_patch: *end - count, patch_count: count }))
        });
        self.rounds.refill(device, queue, &rounds.collect::<Vec<_>>());
        self.colored.refill(device, queue, &all);
    }

    pub fn bind(&mut self, device: &RenderDevice, cache: &PipelineCache, storage: &Storage) {
        if self.bound.as_ref().is_none_or(|it| it.0 != storage.generation) {
            let shared = storage.bindings().map(|it| {
                if it.0 == CURRENT_PHASE { (CURRENT_PHASE, &self.rounds.buffer) } else { it }
            });
            let buffers = [&shared[..], &[(COLORED, &self.colored.buffer)]].concat();
            self.bound =
                self.kernel.bind(device, cache, &buffers).map(|it| (storage.generation, it));
        }
    }

    /// Records one substep, and says whether it could.
    pub fn encode(&self, pass: &mut CountedPass) -> bool {
        let Some((_, kernel)) = &self.bound else { return false };
        for (color, count) in (0..).zip(&self.colors) {
            pass.records[2] = color;
            pass.dispatch(kernel, count.div_ceil(BLOCK));
        }
        !self.colors.is_empty()
    }

    pub fn pools(&self) -> [&Pool; 2] {
        [&self.colored, &self.rounds]
    }
}

/// Each element takes the first colour that none of its particles is in.
fn color_greedily(
    FrameCloth { packed, placement, .. }: &FrameCloth,
    colors: &mut Vec<Vec<ColoredElement>>,
) {
    let records = &packed.records;
    let mut taken: Vec<Vec<usize>> = vec![Vec::new(); records.rests.len()];
    for patch in records.phases.iter().flatten() {
        let (members, starts) =
            records.words[patch.first_member as usize..].split_at(patch.member_count as usize);
        let elements = starts[0] as usize..starts[patch.color_count as usize] as usize;
        for element in &records.elements[elements] {
            let places = element.members().map(|it| (it != NO_WING).then(|| members[it as usize]));
            let used = || places.iter().flatten().map(|&it| it as usize);
            let is_free = |color: &usize| used().all(|it| !taken[it].contains(color));
            let color = (0..colors.len()).find(is_free).unwrap_or(colors.len());
            used().for_each(|it| taken[it].push(color));

            let [corners, wings] = bytemuck::cast(
                places.map(|it| it.map_or(NONE, |it| placement.particles.start + it)),
            );
            colors.resize_with(colors.len().max(color + 1), Vec::new);
            colors[color].push(ColoredElement {
                element: element.into(),
                corners,
                cloth: placement.slot,
                wings,
                padding: 0,
            });
        }
    }
}
