//! Compiles kernels when they are first asked for, and catches a device's refusal.
//!
//! The renderer's own `PipelineCache` cannot serve. What a driver rejects there becomes an uncaptured
//! error, which quits the app, and wgpu's error scopes hold only on the thread that opened them. So
//! each job has a cache of its own, which compiles on the job's thread, inside scopes.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{Arc, Mutex},
};

use bevy::{
    prelude::*,
    render::{
        RenderApp, RenderPlugin, RenderStartup,
        render_resource::{
            CachedPipelineState, ComputePipeline, ComputePipelineDescriptor, PipelineCache,
        },
        renderer::{RenderAdapter, RenderDevice},
    },
    shader::ShaderDefVal,
    tasks::{AsyncComputeTaskPool, block_on},
};
use drape_core::sync::lock;
use wgpu::{Backend, ErrorFilter, Features};

use super::{
    kernel::{Compilation, Kernel},
    sources::{ShaderSources, Shaders, copy_sources, embed_shaders},
};

const IN_A_BROWSER: bool = cfg!(target_arch = "wasm32");

/// A resource of the render world, made anew for each device.
#[derive(Resource, Clone)]
pub(crate) struct Compiler {
    device: RenderDevice,
    adapter: RenderAdapter,
    sources: Arc<Mutex<Option<Shaders>>>,
    is_in_frame: bool,
}

/// In `RenderStartup`: inserts the [`Compiler`].
#[derive(SystemSet, Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct CompilerStartup;

/// Whether a kernel is compiled within the frame that asks for it. That is where Bevy compiles its own
/// pipelines so, except in a browser, whose verdict always comes later.
pub(crate) fn compiles_in_frame(app: &App) -> bool {
    let is_asked_to = app
        .get_added_plugins::<RenderPlugin>()
        .iter()
        .any(|it| it.synchronous_pipeline_compilation);
    let must = cfg!(target_os = "macos") || !bevy::tasks::cfg::multi_threaded!();
    !IN_A_BROWSER && (is_asked_to || must)
}

pub(crate) fn add_compiler(app: &mut App) {
    embed_shaders!(app, "abi.wgsl", "portable.wgsl");
    app.add_systems(Last, copy_sources);
    let sources = app.world().resource::<ShaderSources>().loaded.clone();
    let is_in_frame = compiles_in_frame(app);
    let insert =
        move |mut commands: Commands, device: Res<RenderDevice>, adapter: Res<RenderAdapter>| {
            let (device, adapter, sources) = (device.clone(), adapter.clone(), sources.clone());
            commands.insert_resource(Compiler { device, adapter, sources, is_in_frame });
        };
    app.sub_app_mut(RenderApp).add_systems(RenderStartup, insert.in_set(CompilerStartup));
}

impl Compiler {
    /// Whether the WGSL has loaded. Until then nothing compiles.
    pub fn has_sources(&self) -> bool {
        lock(&self.sources).is_some()
    }

    /// Starts to compile those of `kernels` that are new. It says whether all have pipelines, or gives
    /// the first refusal.
    // Not generic: under a bound, proving the job `Send` through wgpu's types takes the compiler seconds.
    pub fn compile(&self, kernels: &[&Kernel]) -> Result<bool, String> {
        let Some(shaders) = lock(&self.sources).clone() else { return Ok(false) };
        let take_on = |kernel: &Kernel| {
            let mut new = None;
            kernel.compilation.get_or_init(|| new.insert(Arc::<Compilation>::default()).clone());
            let descriptor = || ComputePipelineDescriptor {
                shader_defs: self.shader_defs(),
                ..kernel.descriptor.clone()
            };
            new.map(|it| (descriptor(), it))
        };
        let new: Vec<_> = kernels.iter().copied().filter_map(take_on).collect();
        if !new.is_empty() {
            let job = self.clone().run_job(shaders, new);
            match self.is_in_frame {
                true => block_on(job),
                false => AsyncComputeTaskPool::get().spawn(job).detach(),
            }
        }
        kernels.iter().map(|it| it.outcome()).try_fold(true, |has_all, outcome| match outcome {
            Some(Err(refusal)) => Err(refusal.clone()),
            _ => Ok(has_all && outcome.is_some()),
        })
    }

    /// What the device has beyond WebGPU's defaults. `tests/shaders` checks the kernels with all of these and with none.
    fn shader_defs(&self) -> Vec<ShaderDefVal> {
        let limits = self.device.limits();
        let threads =
            limits.max_compute_invocations_per_workgroup.min(limits.max_compute_workgroup_size_x);
        // Metal lowers that limit for a kernel with many registers, and wgpu does not tell.
        let is_metal = self.adapter.get_info().backend == Backend::Metal;
        let defs = [
            ("SUBGROUPS", self.device.features().contains(Features::SUBGROUP)),
            ("LARGE_WORKGROUPS", threads >= 512 && !is_metal),
        ];
        defs.into_iter().filter(|it| it.1).map(|it| it.0.into()).collect()
    }

    async fn run_job(
        self,
        shaders: Shaders,
        kernels: Vec<(ComputePipelineDescriptor, Arc<Compilation>)>,
    ) {
        let mut cache = PipelineCache::new(self.device.clone(), self.adapter.clone(), true);
        shaders.iter().for_each(|(id, shader)| cache.set_shader(*id, shader.clone()));
        // A browser takes frames over each verdict, so all are asked for before any is awaited.
        let mut attempts = Vec::new();
        for (descriptor, compilation) in kernels {
            let name = descriptor.label.clone().unwrap_or_default();
            let (pipeline, verdict) = self.create_pipeline(&mut cache, descriptor);
            let has_failed = pipeline.is_err();
            attempts.push((name, compilation, pipeline, verdict));
            // The kernels of a job are of no use apart, and a panic leaves the cache unusable.
            if has_failed {
                break;
            }
        }
        for (name, compilation, pipeline, verdict) in attempts {
            let outcome = verdict.await.map_or(pipeline, |error| Err(error.to_string()));
            compilation.get_or_init(|| outcome.map_err(|it| format!("`{name}`: {}", it.trim())));
        }
    }

    /// The pipeline may be used only if the device's verdict has no error.
    fn create_pipeline(
        &self,
        cache: &mut PipelineCache,
        descriptor: ComputePipelineDescriptor,
    ) -> (Result<ComputePipeline, String>, impl Future<Output = Option<wgpu::Error>> + use<>) {
        let [invalid, out_of_memory, internal] =
            [ErrorFilter::Validation, ErrorFilter::OutOfMemory, ErrorFilter::Internal]
                .map(|it| self.device.wgpu_device().push_error_scope(it));
        let id = cache.queue_compute_pipeline(descriptor);
        let has_panicked = catch_unwind(AssertUnwindSafe(|| cache.process_queue())).is_err();
        let pipeline = match cache.get_compute_pipeline_state(id) {
            _ if has_panicked => Err("the shader translator panicked".into()),
            CachedPipelineState::Err(cause) => Err(cause.to_string()),
            _ => cache.get_compute_pipeline(id).cloned().ok_or("it has no pipeline".into()),
        };
        // wgpu 29 panics on reading a browser's internal error. Any use of a failed pipeline is a
        // validation error, which is read in its place.
        pipeline.iter().filter(|_| IN_A_BROWSER).for_each(|it| _ = it.get_bind_group_layout(0));
        let [internal, out_of_memory, invalid] =
            [internal, out_of_memory, invalid].map(|it| it.pop());
        let verdict = async {
            let internal = if IN_A_BROWSER { None } else { internal.await };
            internal.or(out_of_memory.await).or(invalid.await)
        };
        (pipeline, verdict)
    }
}
