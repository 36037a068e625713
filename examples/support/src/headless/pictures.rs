//! Pictures of what a [`Headless`] app's camera sees.

use std::{sync::mpsc::Receiver, time::Duration};

use bevy::{
    asset::RenderAssetUsages,
    camera::RenderTarget,
    prelude::*,
    render::{
        render_resource::{Extent3d, TextureDimension, TextureFormat, TextureUsages},
        view::screenshot::{Screenshot, ScreenshotCaptured},
    },
};

use super::{Headless, sketch::sketch};

/// In pixels, where none is asked for.
pub const PICTURE_SIZE: UVec2 = UVec2::new(1280, 800);

impl Headless {
    /// Makes `camera` draw into a new image, in every frame from now on.
    pub fn film(&mut self, camera: Entity, size: UVec2) -> Handle<Image> {
        let size = Extent3d { width: size.x, height: size.y, ..default() };
        let format = TextureFormat::Rgba8UnormSrgb;
        let mut image = Image::new_fill(
            size,
            TextureDimension::D2,
            &[0; 4],
            format,
            RenderAssetUsages::default(),
        );
        image.texture_descriptor.usage |= TextureUsages::RENDER_ATTACHMENT;
        let image = self.world_mut().resource_mut::<Assets<Image>>().add(image);
        self.world_mut().entity_mut(camera).insert(RenderTarget::Image(image.clone().into()));
        image
    }

    /// Runs a frame that lasts `delta`, and gives what that very frame drew into `film`.
    pub fn capture(&mut self, film: &Handle<Image>, delta: Duration) -> Result<Image, String> {
        let shot = self.expose(film, delta)?;
        self.develop(&shot)
    }

    fn expose(&mut self, film: &Handle<Image>, delta: Duration) -> Result<Receiver<Image>, String> {
        let (sender, receiver) = std::sync::mpsc::channel();
        self.world_mut().spawn(Screenshot::image(film.clone())).observe(
            move |shot: On<ScreenshotCaptured>| {
                sender.send(shot.image.clone()).ok();
            },
        );
        self.frame(delta).map(|()| receiver)
    }

    fn develop(&mut self, shot: &Receiver<Image>) -> Result<Image, String> {
        let mut image = None;
        self.wait_until("a screenshot", |_| {
            image = shot.try_recv().ok();
            image.is_some()
        })?;
        image.ok_or_else(|| "the screenshot was lost".into())
    }

    /// What `camera` sees, as the bytes of a PNG file. Without a renderer it is a plainer sketch.
    pub fn png(&mut self, camera: Entity) -> Result<Vec<u8>, String> {
        self.photographer(camera, PICTURE_SIZE)?.png(self)
    }

    /// Readies `camera` for pictures of `size` pixels.
    pub fn photographer(&mut self, camera: Entity, size: UVec2) -> Result<Photographer, String> {
        let film = self.adapter().map(|_| self.film(camera, size));
        // A new view's pipelines and shadow maps take a few frames to arrive.
        for _ in 0..3 {
            self.frame(Duration::ZERO)?;
        }
        Ok(Photographer { camera, film, size })
    }
}

/// Takes pictures with one camera, which draws nothing between them.
pub struct Photographer {
    camera: Entity,
    film: Option<Handle<Image>>,
    size: UVec2,
}

impl Photographer {
    /// What the camera sees now, as [`Headless::png`] gives it.
    pub fn png(&self, app: &mut Headless) -> Result<Vec<u8>, String> {
        let switch = |app: &mut Headless, is_on: bool| {
            app.world_mut().get_mut::<Camera>(self.camera).map(|mut it| it.is_active = is_on)
        };
        switch(app, true);
        let shot = self.film.as_ref().map(|it| app.expose(it, Duration::ZERO)).transpose()?;
        switch(app, false);
        let image = match shot {
            Some(shot) => app.develop(&shot)?,
            None => sketch(app.world_mut(), self.camera, self.size).ok_or("the camera is gone")?,
        };
        let image = image.try_into_dynamic().map_err(|it| it.to_string())?;
        let mut bytes = std::io::Cursor::new(Vec::new());
        let format = ImageFormat::Png.as_image_crate_format().ok_or("PNG is not enabled")?;
        image.to_rgb8().write_to(&mut bytes, format).map_err(|it| it.to_string())?;
        Ok(bytes.into_inner())
    }
}
