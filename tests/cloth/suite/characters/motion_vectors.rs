//! What the renderer's prepass says of a cloth's motion.

use bevy::{
    core_pipeline::prepass::{MotionVectorPrepass, ViewPrepassTextures},
    prelude::*,
    render::{
        RenderApp,
        render_resource::PipelineCache,
        renderer::{RenderDevice, RenderQueue},
    },
};
use bevy_drape::prelude::*;
use drape_support::{headless::HeadlessOptions, props::flag};

use super::BACKEND;
use crate::{geometry::ray_hit, rig::*};

const SIDE: u32 = 256;
const COPY: &str = "
@group(0) @binding(0) var picture: texture_2d<f32>;
@group(0) @binding(1) var<storage, read_write> copy: array<vec2f>;
@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) pixel: vec3u) {
    copy[pixel.y * textureDimensions(picture).x + pixel.x] = textureLoad(picture, pixel.xy, 0).xy;
}";

/// The last frame's motion vectors, as shares of the picture. Only a shader may read their texture.
fn read_vectors(rig: &mut Rig) -> Vec<Vec2> {
    let renderer = rig.sub_app_mut(RenderApp).world_mut();
    let view = renderer
        .query::<&ViewPrepassTextures>()
        .single(renderer)
        .unwrap()
        .motion_vectors_view()
        .unwrap()
        .clone();
    let device = rig.world().resource::<RenderDevice>().wgpu_device();
    let module = device.create_shader_module(wgpu::ShaderModuleDescriptor {
        label: None,
        source: wgpu::ShaderSource::Wgsl(COPY.into()),
    });
    let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label: None,
        layout: None,
        module: &module,
        entry_point: None,
        compilation_options: default(),
        cache: None,
    });
    let usage = wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_SRC;
    let buffer = device.create_buffer(&wgpu::BufferDescriptor {
        label: None,
        size: u64::from(8 * SIDE * SIDE),
        usage,
        mapped_at_creation: false,
    });
    let entries = [
        wgpu::BindGroupEntry { binding: 0, resource: wgpu::BindingResource::TextureView(&view) },
        wgpu::BindGroupEntry { binding: 1, resource: buffer.as_entire_binding() },
    ];
    let group = device.create_bind_group(&wgpu::BindGroupDescriptor {
        label: None,
        layout: &pipeline.get_bind_group_layout(0),
        entries: &entries,
    });
    let mut encoder = device.create_command_encoder(&default());
    let mut pass = encoder.begin_compute_pass(&default());
    pass.set_pipeline(&pipeline);
    pass.set_bind_group(0, &group, &[]);
    pass.dispatch_workgroups(SIDE / 8, SIDE / 8, 1);
    drop(pass);
    rig.world().resource::<RenderQueue>().submit([encoder.finish()]);
    bytemuck::cast_slice(&rig.read_buffer(&buffer.into())).to_vec()
}

#[test]
fn they_match_a_flapping_flags_vertices_within_a_pixel() {
    let mut rig =
        Rig::with(HeadlessOptions { takes_pictures: true, ..options_for(BACKEND) }, |_| ());
    *rig.settings() = ClothSettings::default().with_wind(Vec3::X * 4.0).with_turbulence(0.3);
    let material = StandardMaterial { cull_mode: None, unlit: true, ..default() };
    let material = MeshMaterial3d::<StandardMaterial>(rig.world_mut().add_asset(material));
    let cloth = rig.cloth((flag(Vec2::new(0.6, 0.4), 0.05), material));
    rig.run(12);
    // The cloth is already running when the camera asks.
    let camera = rig.spawn((
        Camera3d::default(),
        MotionVectorPrepass,
        Msaa::Off,
        Transform::from_xyz(0.3, -0.1, 1.0),
    ));
    rig.film(camera, UVec2::splat(SIDE));
    // Shaders load in the background, and nothing is drawn without them.
    let is_drawn = |rig: &Rig| {
        let cache = rig.sub_app(RenderApp).world().resource::<PipelineCache>();
        cache.waiting_pipelines().next().is_none()
    };
    assert!((0..2000).any(|frame| {
        rig.frame_of(0);
        frame > 2 && is_drawn(&rig)
    }));
    let mut history = Vec::new();
    for _ in 0..2 {
        rig.run(1);
        history.push(rig.positions(cloth));
    }

    let (mut fastest, mut worst) = (0.0_f32, 0.0_f32);
    for step in 0..3 {
        // A frame draws the start of its step.
        rig.frame_of(1);
        let vectors = read_vectors(&mut rig);
        let (lens, eye) = (rig.get::<Camera>(camera), rig.get(camera));
        let triangles = &rig.get::<ClothConstraints>(cloth).triangles;
        let pixel_of = |at: Vec3| lens.world_to_viewport(eye, at).unwrap();
        for vertex in (1..8).flat_map(|row| (1..12).map(move |column| 13 * row + column)) {
            // A fold may hide the vertex, so this goes by what the middle of its pixel shows.
            let pixel = pixel_of(history[step + 1][vertex]).floor() + 0.5;
            let ray = lens.viewport_to_world(eye, pixel).unwrap();
            let hits = triangles.iter().filter_map(|corners| {
                let [before, now] =
                    [step, step + 1].map(|it| corners.map(|corner| history[it][corner as usize]));
                let distance = ray_hit(ray.origin, *ray.direction, now)?;
                let arms =
                    Mat3::from_cols(now[0] - ray.origin, now[1] - ray.origin, now[2] - ray.origin);
                let shares = arms.inverse() * (ray.direction * distance);
                Some((distance, Mat3::from_cols(before[0], before[1], before[2]) * shares))
            });
            let Some((_, before)) = hits.min_by(|a, b| a.0.total_cmp(&b.0)) else { continue };
            let moved = pixel - pixel_of(before);
            let found = vectors[pixel.y as usize * SIDE as usize + pixel.x as usize] * SIDE as f32;
            (fastest, worst) = (fastest.max(moved.length()), worst.max(found.distance(moved)));
        }
        rig.run(0);
        assert!(
            read_vectors(&mut rig).iter().all(|it| it.length() < 1e-4),
            "a frame with no motion"
        );
        history.push(rig.positions(cloth));
        // The next frame shows the other morph target than this one did.
        rig.frame_of(0);
    }
    println!("up to {fastest} pixels a frame, and {worst} out");
    assert!(fastest > 3.0 && worst < 1.0);
}
