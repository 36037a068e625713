//! Writes a picture of the scene, or the frames of a film.

use std::path::{Path, PathBuf};

use bevy::prelude::*;
use drape_support::{
    headless::{Headless, PICTURE_SIZE},
    output::{check_writable, write_whole},
};

const STEPS_PER_SECOND: f32 = 60.0;

#[derive(clap::Args)]
pub struct Shot {
    /// The moment of that picture, or of the last
    #[arg(long, value_name = "S", default_value_t = 3.0)]
    seconds: f32,
    /// The moment of the first picture, if there are several
    #[arg(long, value_name = "S", default_value_t = 0.0)]
    from: f32,
    /// The steps from one picture to the next, of 60 a second
    #[arg(long, value_name = "N", default_value_t = 2, value_parser = clap::value_parser!(u16).range(1..))]
    every: u16,
    /// The pictures' size in pixels
    #[arg(long, num_args = 2, value_names = ["WIDTH", "HEIGHT"], value_parser = clap::value_parser!(u32).range(16..=4096))]
    size: Option<Vec<u32>>,
}

fn numbered(path: &Path, number: u32) -> PathBuf {
    path.to_str().map_or(path.into(), |it| it.replace("%d", &number.to_string()).into())
}

impl Shot {
    /// Fails before any work is done if the pictures could not be written.
    pub fn check(path: &Path) -> Result<(), String> {
        check_writable(&numbered(path, 1))
    }

    pub fn write(&self, app: &mut Headless, camera: Entity, path: &Path) -> Result<(), String> {
        let [first, last] = [self.from, self.seconds].map(|it| (it * STEPS_PER_SECOND) as u32);
        let first = if numbered(path, 1) == path { last } else { first.min(last) };
        let size = self.size.as_deref().map_or(PICTURE_SIZE, UVec2::from_slice);
        // Animation moves once a frame.
        let step = app.timestep();
        let advance =
            |app: &mut Headless, steps: usize| (0..steps).try_for_each(|_| app.frame(step));
        advance(app, first as usize)?;
        let photographer = app.photographer(camera, size)?;
        for (number, moment) in (1..).zip((first..=last).step_by(self.every.into())) {
            advance(app, if moment == first { 0 } else { self.every.into() })?;
            write_whole(&numbered(path, number), &photographer.png(app)?)?;
        }
        Ok(())
    }
}
