//! Turns a material's textures into their stored form, and back.

use bevy::{
    asset::{AssetPath, RenderAssetUsages},
    image::{ImageFilterMode, ImageLoaderSettings, ImageSampler},
    prelude::*,
    render::{
        render_resource::{Extent3d, TextureDimension, TextureFormat, TextureSampleType},
        renderer::RenderDevice,
    },
};
use serde::{
    Deserialize,
    de::value::{Error, StrDeserializer},
};

use super::{
    materials::{EmbeddedImage, SavedTexture},
    packing,
};

/// The bytes of a texel, or of a compressed block of them.
fn stride_of(format: TextureFormat) -> usize {
    format.block_copy_size(None).unwrap_or(1) as usize
}

impl SavedTexture {
    /// The error says why the texture cannot be saved.
    #[cfg(feature = "inspector")]
    pub fn new(handle: &Handle<Image>, images: Option<&Assets<Image>>) -> Result<Self, String> {
        let image = images.and_then(|it| it.get(handle));
        let image = image.ok_or("has not loaded; save again once it has")?;
        let sampler = Some(&image.sampler).filter(|it| **it != ImageSampler::Default);
        let sampler = sampler.map(ron::to_string).transpose().map_err(|it| it.to_string())?;
        let format = image.texture_descriptor.format;
        Ok(match handle.path() {
            Some(path) => Self {
                sampler,
                path: Some(path.to_string()),
                is_linear: format.add_srgb_suffix() != format,
                image: None,
            },
            None => Self { sampler, image: Some(EmbeddedImage::new(image)?), ..default() },
        })
    }

    /// Checks all that the `device` would, since its refusal quits the app.
    pub fn load(
        &self,
        server: &AssetServer,
        images: &mut Assets<Image>,
        device: Option<&RenderDevice>,
    ) -> Result<Handle<Image>, String> {
        let sampler = self.sampler.as_deref().map_or(Ok(default()), read_sampler)?;
        match (&self.path, &self.image) {
            (None, Some(image)) => Ok(images.add(Image { sampler, ..image.unpack(device)? })),
            (Some(path), None) => {
                let path =
                    AssetPath::try_parse(path).map_err(|it| format!("has a bad path: {it}"))?;
                let is_srgb = !self.is_linear;
                // The loader of a labelled texture, such as a glTF file's, chooses its settings.
                if path.label().is_some() || (is_srgb && self.sampler.is_none()) {
                    return Ok(server.load(path));
                }
                let loader =
                    server.load_builder().with_settings(move |it: &mut ImageLoaderSettings| {
                        (it.is_srgb, it.sampler) = (is_srgb, sampler.clone());
                    });
                Ok(loader.load(path))
            }
            _ => Err("must have either a `path` or an `image`".into()),
        }
    }
}

fn read_sampler(text: &str) -> Result<ImageSampler, String> {
    let sampler = ron::from_str(text).map_err(|it| format!("has a damaged sampler: {it}"))?;
    if let ImageSampler::Descriptor(it) = &sampler {
        let is_linear =
            [it.mag_filter, it.min_filter, it.mipmap_filter] == [ImageFilterMode::Linear; 3];
        let has_valid_anisotropy =
            it.anisotropy_clamp == 1 || (it.anisotropy_clamp > 1 && is_linear);
        let has_valid_levels = (0.0..=it.lod_max_clamp).contains(&it.lod_min_clamp);
        if !has_valid_anisotropy || !has_valid_levels || it.compare.is_some() {
            return Err("has a sampler that no material can use".into());
        }
    }
    Ok(sampler)
}

impl EmbeddedImage {
    #[cfg(feature = "inspector")]
    fn new(image: &Image) -> Result<Self, String> {
        let descriptor = &image.texture_descriptor;
        let texels = image.data.as_ref().ok_or(
            "is on the GPU alone; make it with `RenderAssetUsages::MAIN_WORLD` too, or load it from a file",
        )?;
        if descriptor.size.depth_or_array_layers != 1 || image.texture_view_descriptor.is_some() {
            return Err("has layers or a view of its own; make it a plain 2D image".into());
        }
        let format = ron::to_string(&descriptor.format).map_err(|it| it.to_string())?;
        Ok(Self {
            size: image.size().into(),
            mip_levels: descriptor.mip_level_count,
            format: format.trim_matches('"').into(),
            texels: packing::pack(texels, stride_of(descriptor.format)),
        })
    }

    fn unpack(&self, device: Option<&RenderDevice>) -> Result<Image, String> {
        let features = device.map(RenderDevice::features);
        let is_usable = |it: &TextureFormat| {
            matches!(it.sample_type(None, features), Some(TextureSampleType::Float { filterable }) if filterable || features.is_none())
                && features.is_none_or(|all| all.contains(it.required_features()))
        };
        let format = TextureFormat::deserialize(StrDeserializer::<Error>::new(&self.format));
        let format = format.ok().filter(is_usable).ok_or_else(|| {
            format!("has the format \"{}\", which no material can use on this device", self.format)
        })?;

        let ([width, height], levels) = (self.size, self.mip_levels);
        let size = Extent3d { width, height, depth_or_array_layers: 1 };
        let longest = device.map_or(u16::MAX.into(), |it| it.limits().max_texture_dimension_2d);
        if !self.size.iter().all(|it| (1..=longest).contains(it))
            || size.physical_size(format) != size
            || !(1..=size.max_mips(TextureDimension::D2)).contains(&levels)
        {
            return Err(format!(
                "has {width}×{height} texels in {levels} mip levels, which this device cannot hold"
            ));
        }
        let sizes = (0..levels).map(|it| size.mip_level_size(it, TextureDimension::D2));
        let length: u64 = sizes.map(|it| format.theoretical_memory_footprint(it)).sum();
        let texels = (length.try_into().ok())
            .and_then(|length| packing::unpack(&self.texels, stride_of(format), length));

        let mut image =
            Image::new_uninit(size, TextureDimension::D2, format, RenderAssetUsages::default());
        image.data = Some(texels.ok_or("has damaged texels")?);
        image.texture_descriptor.mip_level_count = levels;
        Ok(image)
    }
}
