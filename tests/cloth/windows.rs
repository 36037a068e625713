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
        .args(["--seconds", "0.1", "--size", "200", "320"])
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    assert!(String::from_utf8_lossy(&output.stdout).contains("no display"));
    assert!(!String::from_utf8_lossy(&output.stderr).to_lowercase().contains("error"));
    assert!(share_of_red(&folder.path().join("gallery.png")) > 0.05);
}

#[test]
#[cfg(target_os = "linux")]
fn without_an_adapter_the_gallery_runs_on_the_cpu_and_writes_a_picture() {
    let folder = tempfile::tempdir().unwrap();
    let output = example("gallery")
        .current_dir(&folder)
        .envs(NO_DRIVERS)
        .args(["--scene", "sphere"])
        .output()
        .unwrap();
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
    use std::{ops::Range, time::Instant};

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

    /// Those in a part of the screen. The pixels are 880 to a row, from 400 on.
    fn part(pixels: &[[u8; 3]], columns: Range<usize>, rows: Range<usize>) -> Vec<[u8; 3]> {
        let rows = rows.map(|row| &pixels[880 * row..][columns.start - 400..columns.end - 400]);
        rows.flatten().copied().collect()
    }

    /// A gesture is lost if the window lags behind it, so it is repeated every so many `seconds` until it shows.
    fn act(
        desktop: &mut Desktop,
        what: &str,
        (script, seconds): (&str, u64),
        is_shown: impl Fn(&[[u8; 3]]) -> bool,
    ) {
        let (display, mut last) = (desktop.display.clone(), None);
        desktop.wait_for(what, |pixels| {
            let is_done = is_shown(&pixels);
            if !is_done && last.is_none_or(|it: Instant| it.elapsed().as_secs() >= seconds) {
                xdotool(&display, script);
                last = Some(Instant::now());
            }
            is_done
        });
    }

    #[test]
    fn gameplay_in_the_gallery_picks_slices_drags_paints_saves_and_reloads() {
        let folder = tempfile::tempdir().unwrap();
        let mut gallery = example("gallery");
        gallery.args(["--scene", "curtain", "--backend", "cpu", "--assets"]).arg(folder.path());
        let desktop = &mut Desktop::run(gallery);
        let red_in =
            |pixels: &[[u8; 3]], columns, rows| red_share(part(pixels, columns, rows).into_iter());
        let is_dark = |pixels: &[[u8; 3]], rows| {
            let part = part(pixels, 1200..1250, rows);
            2 * part.iter().filter(|it| it.iter().all(|&it| it < 70)).count() > part.len()
        };
        let pins_in = |pixels: &[[u8; 3]], rows| {
            let is_aqua = |&[red, green, blue]: &[u8; 3]| green.min(blue).saturating_sub(red) > 50;
            part(pixels, 650..900, rows).into_iter().filter(is_aqua).count()
        };
        let has_lower_half = |pixels: &[[u8; 3]]| red_in(pixels, 700..900, 470..500) > 0.5;
        let click = |x: u32, y: u32| format!("mousemove {x} {y} sleep 1 click 1");

        desktop.wait_for("the curtain", |it| {
            is_dark(&it, 90..105) && red_in(&it, 400..1280, 0..720) > 0.05
        });
        act(desktop, "the menu", (&click(1100, 58), 40), |it| is_dark(it, 390..405));
        act(desktop, "the banner", (&click(1050, 398), 40), |it| {
            !is_dark(it, 390..405) && red_in(it, 650..950, 180..500) > 0.95
        });

        let slice =
            "mousemove 450 430 sleep 2 mousedown 3 sleep 3 mousemove 1200 430 sleep 3 mouseup 3";
        act(desktop, "the cut", (slice, 15), |it| red_in(it, 700..900, 470..500) < 0.05);
        let drag = "mouseup 1 mousemove 930 330 sleep 2 mousedown 1 sleep 3 mousemove 1220 300";
        act(desktop, "the dragged banner", (drag, 25), |it| {
            red_in(it, 1130..1280, 200..450) > 0.02
        });
        xdotool(&desktop.display, "mouseup 1");

        act(desktop, "the pins", (&click(67, 127), 20), |it| pins_in(it, 110..135) > 20);
        let paint = "mousemove 760 200 sleep 4 mousedown 1 sleep 2 mouseup 1";
        act(desktop, "the painted pins", (paint, 20), |it| pins_in(it, 150..300) > 20);
        let file = folder.path().join("saved/banner.scn.ron");
        act(desktop, "the saved file", (&click(32, 241), 20), |_| file.exists());
        assert!(std::fs::read_to_string(&file).unwrap().contains("Vertices("));
        act(
            desktop,
            "the banner whole again, with its painted pins",
            (&click(1080, 79), 30),
            |it| has_lower_half(it) && pins_in(it, 150..300) > 20,
        );
    }
}
