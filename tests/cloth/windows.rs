//! The examples that open a window, with a display and without.

use std::path::Path;

use bevy::{
    asset::RenderAssetUsages,
    image::{CompressedImageFormats, ImageSampler, ImageType},
    prelude::*,
};

use crate::rig::*;

fn red_share(pixels: impl ExactSizeIterator<Item = [u8; 3]>) -> f32 {
    let count = pixels.len() as f32;
    pixels.filter(|&[red, green, blue]| red > 70 && red / 2 > green.max(blue)).count() as f32
        / count
}

/// How much of a picture is in the first cloth's dye.
pub fn share_of_red(png: &Path) -> f32 {
    let (bytes, kind) = (std::fs::read(png).unwrap(), ImageType::Extension("png"));
    let image = Image::from_buffer(
        &bytes,
        kind,
        CompressedImageFormats::NONE,
        true,
        ImageSampler::Default,
        RenderAssetUsages::all(),
    );
    red_share(image.unwrap().data.unwrap().chunks(4).map(|it| [it[0], it[1], it[2]]))
}

#[test]
#[cfg(target_os = "linux")]
fn without_a_display_the_gallery_says_so_and_writes_a_picture() {
    let folder = tempfile::tempdir().unwrap();
    let output = example("gallery")
        .current_dir(&folder)
        .env_remove("DISPLAY")
        .args(["--seconds", "0.3"])
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    assert!(String::from_utf8_lossy(&output.stdout).contains("no display"));
    assert!(share_of_red(&folder.path().join("gallery.png")) > 0.05);
}

#[test]
#[cfg(target_os = "linux")]
fn without_an_adapter_the_gallery_runs_on_the_cpu_and_writes_a_picture() {
    let folder = tempfile::tempdir().unwrap();
    let output = example("gallery").current_dir(&folder).envs(NO_DRIVERS).output().unwrap();
    let log = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success() && log.matches("Cloth runs on the CPU").count() == 1, "{log}");
    assert!((0.1..0.2).contains(&share_of_red(&folder.path().join("gallery.png"))));
}

#[cfg(target_os = "linux")]
mod under_xvfb {
    use std::{
        io::{BufRead, BufReader},
        process::{Child, Command, Stdio},
        time::{Duration, Instant},
    };

    use x11rb::{connection::Connection, protocol::xproto};

    use super::*;

    struct Killed(Child);

    impl Drop for Killed {
        fn drop(&mut self) {
            self.0.kill().ok();
            self.0.wait().ok();
        }
    }

    /// An example on a virtual display of its own.
    struct Desktop {
        program: Killed,
        _server: Killed,
        display: String,
    }

    impl Desktop {
        fn run(mut program: Command) -> Self {
            let options =
                ["-displayfd", "1", "-screen", "0", "1280x800x24", "-nolisten", "tcp", "-noreset"];
            let mut server = Killed(
                Command::new("Xvfb")
                    .args(options)
                    .stdout(Stdio::piped())
                    .spawn()
                    .expect("Xvfb is missing; run scripts/test"),
            );
            let number =
                BufReader::new(server.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
            let display = format!(":{number}");
            let program =
                Killed(program.env("DISPLAY", &display).env("RUST_LOG", "error").spawn().unwrap());
            Self { program, _server: server, display }
        }

        /// The screen to the right of the gallery's panel.
        fn pixels(&self) -> Vec<[u8; 3]> {
            let (connection, screen) = x11rb::connect(Some(&self.display)).unwrap();
            let root = connection.setup().roots[screen].root;
            let image = xproto::get_image(
                &connection,
                xproto::ImageFormat::Z_PIXMAP,
                root,
                400,
                0,
                880,
                720,
                !0,
            );
            image.unwrap().reply().unwrap().data.chunks(4).map(|it| [it[2], it[1], it[0]]).collect()
        }

        fn wait_for(&mut self, what: &str, mut is_shown: impl FnMut(Vec<[u8; 3]>) -> bool) {
            let start = Instant::now();
            while !is_shown(self.pixels()) {
                assert!(
                    self.program.0.try_wait().unwrap().is_none(),
                    "it quit before showing {what}"
                );
                assert!(start.elapsed() < Duration::from_secs(240), "it never showed {what}");
                std::thread::sleep(Duration::from_millis(500));
            }
        }
    }

    fn click(display: &str, x: u32, y: u32) {
        let script = format!("mousemove {x} {y} sleep 0.5 click 1");
        let status =
            Command::new("xdotool").args(script.split(' ')).env("DISPLAY", display).status();
        assert!(status.unwrap().success());
    }

    #[test]
    fn the_flag_flies() {
        let mut desktop = Desktop::run(example("flag"));
        let mut first = None;
        desktop.wait_for("a moving flag", |pixels| {
            let share = red_share(pixels.into_iter());
            share > 0.05 && (share - *first.get_or_insert(share)).abs() > 0.003
        });
    }

    #[test]
    fn the_gallerys_panel_picks_a_scene() {
        let mut gallery = example("gallery");
        gallery.args(["--scene", "curtain", "--backend", "cpu"]);
        let mut desktop = Desktop::run(gallery);
        // The curtain is red; the scene file's further cloths are yellow and teal.
        let other_dyes = |pixels: &[[u8; 3]]| {
            pixels
                .iter()
                .filter(|&&[red, green, blue]| green > 100 && green / 3 * 2 > red.min(blue))
                .count()
        };
        desktop.wait_for("the curtain", |pixels| {
            red_share(pixels.iter().copied()) > 0.05 && other_dyes(&pixels) < 1000
        });
        let (display, mut clicked) = (desktop.display.clone(), None);
        desktop.wait_for("the scene file", |pixels| {
            // A click is lost if the panel is not up yet, so it is repeated while the panel lags.
            if clicked.is_none_or(|at: Instant| at.elapsed() > Duration::from_secs(60)) {
                click(&display, 70, 146);
                clicked = Some(Instant::now());
            }
            other_dyes(&pixels) > 10_000
        });
    }
}
