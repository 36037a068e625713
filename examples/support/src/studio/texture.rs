//! Textures from texels, and the noise that goes into them.

use bevy::{
    asset::RenderAssetUsages,
    image::{ImageAddressMode, ImageSampler, ImageSamplerDescriptor},
    prelude::*,
    render::render_resource::{Extent3d, TextureDimension, TextureFormat},
};

/// A square texture that tiles, with all its mip levels: without them a weave would shimmer.
pub fn mipmapped(mut texels: Vec<[u8; 4]>, format: TextureFormat) -> Image {
    let side = texels.len().isqrt();
    let (mut level, mut width) = (0, side);
    while width > 1 {
        for corner in (0..width / 2).flat_map(|y| (0..width / 2).map(move |x| 2 * (y * width + x)))
        {
            let at = level + corner;
            let mut sum = UVec4::splat(2);
            for [r, g, b, a] in
                [texels[at], texels[at + 1], texels[at + width], texels[at + width + 1]]
            {
                sum += UVec4::new(r.into(), g.into(), b.into(), a.into());
            }
            texels.push((sum / 4).as_u8vec4().to_array());
        }
        (level, width) = (level + width * width, width / 2);
    }
    let size = Extent3d { width: side as u32, height: side as u32, ..default() };
    // The main world keeps it, for the inspector to save.
    let mut image =
        Image::new_uninit(size, TextureDimension::D2, format, RenderAssetUsages::default());
    image.texture_descriptor.mip_level_count = side.ilog2() + 1;
    image.data = Some(texels.into_flattened());
    let mut sampler = ImageSamplerDescriptor::linear();
    sampler.set_address_mode(ImageAddressMode::Repeat);
    image.sampler = ImageSampler::Descriptor(sampler);
    image
}

/// A texel of a normal map, for a surface that rises by `slope` along U and V.
pub fn normal_texel(slope: Vec2) -> [u8; 4] {
    (127.5 * Vec3::new(-slope.x, slope.y, 1.0).normalize() + 128.0)
        .as_u8vec3()
        .extend(255)
        .to_array()
}

/// Plane waves at random, which tile the unit square.
pub struct Ripples(Vec<(Vec2, f32)>);

impl Ripples {
    /// They have up to `most` crests along each side.
    pub fn new(most: IVec2, seed: u64) -> Self {
        let mut rng = fastrand::Rng::with_seed(seed);
        let wave = |_| {
            let crests = IVec2::new(rng.i32(1..=most.x), rng.i32(-most.y..=most.y));
            (crests.as_vec2(), rng.f32())
        };
        Self((0..16).map(wave).collect())
    }

    /// It is about 1 at its steepest.
    pub fn slope(&self, uv: Vec2) -> Vec2 {
        let mut sum = Vec2::ZERO;
        for &(crests, phase) in &self.0 {
            sum += crests.normalize() * (std::f32::consts::TAU * (crests.dot(uv) + phase)).sin();
        }
        sum / 6.0
    }
}
