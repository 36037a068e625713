//! The examples that open a window, with a display and without.

use std::path::Path;

use crate::{common::pixels_of, rig::*};

fn red_share(pixels: impl ExactSizeIterator<Item = [u8; 3]>) -> f32 {
    let count = pixels.len() as f32;
    pixels.filter(|&[red, green, blue]| red > 70 && red / 2 > green.max(blue)).count() as f32
        / count
}

/// How much of a picture is in the first cloth's dye.
pub fn share_of_red(png: &Path) -> f32 {
    red_share(pixels_of(png).into_iter())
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

#[test]
fn the_headless_example_self_collides_on_the_gpu() {
    let output = example("headless").output().unwrap();
    let text = String::from_utf8_lossy(&output.stdout) + String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success() && text.contains("dispatches"), "{text}");
}

#[cfg(target_os = "linux")]
mod under_xvfb {
    use std::{
        ops::Range,
        time::{Duration, Instant},
    };

    use super::*;
    use crate::common::desktop::{Desktop, xdotool};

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
    fn gameplay_in_the_gallery_slices_and_drags_the_banner() {
        let mut gallery = example("gallery");
        gallery.args(["--scene", "banner", "--backend", "cpu"]);
        let mut desktop = Desktop::run(gallery);
        let display = desktop.display.clone();
        // The pixels are 880 to a row, from 400 on.
        let red_in = |pixels: &[[u8; 3]], columns: Range<usize>, rows: Range<usize>| {
            let part =
                rows.flat_map(|row| &pixels[880 * row..][columns.start - 400..columns.end - 400]);
            red_share(part.copied().collect::<Vec<_>>().into_iter())
        };
        desktop.wait_for("the banner", |pixels| red_in(&pixels, 700..900, 470..500) > 0.5);
        // A frame can take seconds, so each gesture is repeated until it shows.
        desktop.wait_for("the cut", |pixels| {
            let is_cut = red_in(&pixels, 700..900, 470..500) < 0.05;
            if !is_cut {
                xdotool(
                    &display,
                    "mousemove 450 430 mousedown 3 sleep 3 mousemove 1200 430 sleep 3 mouseup 3",
                );
            }
            is_cut
        });
        desktop.wait_for("the dragged banner", |pixels| {
            let is_dragged = red_in(&pixels, 1130..1280, 200..450) > 0.02;
            if !is_dragged {
                xdotool(&display, "mouseup 1 mousemove 930 330 sleep 2 mousedown 1 sleep 3 mousemove 1220 300 sleep 12");
            }
            is_dragged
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
                xdotool(&display, "mousemove 70 146 sleep 0.5 click 1");
                clicked = Some(Instant::now());
            }
            other_dyes(&pixels) > 10_000
        });
    }
}
