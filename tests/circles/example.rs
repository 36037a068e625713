//! The `voronoi_circles` example, run as users run it.

use std::process::Output;

use drape_support::circles::Layout;

use crate::common::{example, pixels_of};

const CLEAN: &str = "0 0 1\n1.5 0 1\n10 -2.5 0.25\n0.1 0.2 0.05\n";
const PAIRS: &str = "0 1\n0 3\n";

fn contacts_of(file: impl AsRef<[u8]>) -> (bool, String, String) {
    let path = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&path, file).unwrap();
    let mut command = example("voronoi_circles");
    outcome(command.arg("--contacts").arg("--from").arg(path.path()).output().unwrap())
}

fn outcome(output: Output) -> (bool, String, String) {
    let [out, errors] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
    assert!(!errors.contains("panicked"), "{errors}");
    (output.status.success(), out, errors)
}

fn is_circle([red, _, blue]: [u8; 3]) -> bool {
    blue > 150 && red < blue / 2
}

fn is_lit([red, _, blue]: [u8; 3]) -> bool {
    red > 200 && blue < 100
}

fn is_grey([red, _, blue]: [u8; 3]) -> bool {
    red > 50 && (red..red.saturating_add(25)).contains(&blue)
}

#[test]
fn contacts_lists_each_overlapping_pair_of_the_starting_layout_once() {
    for (arguments, count) in [(&[][..], 250), (&["--count", "1000"], 1000), (&["--count", "0"], 0)]
    {
        let (discs, mut expected) = (Layout::gas(count, 1.0).discs(), String::new());
        for (i, a) in discs.iter().enumerate() {
            for (j, b) in discs.iter().enumerate().skip(i + 1) {
                if a.center.distance(b.center) < a.radius + b.radius {
                    expected += &format!("{i} {j}\n");
                }
            }
        }
        assert_eq!(expected.is_empty(), count == 0);
        let output = example("voronoi_circles").arg("--contacts").args(arguments).output().unwrap();
        assert_eq!(outcome(output), (true, expected, String::new()));
    }
}

#[test]
fn a_layout_file_keeps_the_precision_that_it_was_written_with() {
    let file = "1000000 0 0.5\n1000000.9999 0 0.5\n1000002 0 0.5\n0 0 1\n";
    assert_eq!(contacts_of(file).1, "0 1\n");
}

#[test]
fn layout_files_as_people_save_them_give_the_clean_files_pairs() {
    let texts = [
        CLEAN.to_string(),
        CLEAN.replace(' ', ","),
        CLEAN.replace(' ', " ,\t"),
        CLEAN.replace(' ', "\t").replace('\n', "\t\r\n\r\n"),
        CLEAN.replace(' ', ";").replace('.', ",").replace('\n', "\r"),
        format!("\u{feff}x,y,radius\r\n,,\r\n{}", CLEAN.replace(' ', ",")),
        format!("\u{feff}{}", CLEAN.trim_end()),
        format!("\n# by hand\n  left   up   size\n{}", CLEAN.replace('\n', " # one more\n")),
        format!("center x  center y  radius\n{CLEAN}"),
        format!("# each line is x y radius\n{CLEAN}"),
        "# radius,posX,posY\n1,0,0\n1,1.5,0\n0.25,10,-2.5\n0.05,0.1,0.2\n".into(),
        format!(
            "#,v_x,r,cx,cy,radius\n{}",
            CLEAN.lines().map(|it| format!("7,8,9,{}\n", it.replace(' ', ","))).collect::<String>()
        ),
        format!(
            "\tx\ty\tr\n{}",
            CLEAN.lines().map(|it| format!("7\t{}\n", it.replace(' ', "\t"))).collect::<String>()
        ),
        format!("Run 7\nx (m) y (m) r (m)\n{CLEAN}"),
        "name,\"Radius (m)\",X,Y\na,1,0,0\nb c,\"1\",1.5,0\n,.25,1e1,−2.5\n4,0.05,+0.1,0.2\n"
            .into(),
    ];
    let utf16 = format!("\u{feff}{CLEAN}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for file in texts.map(String::into_bytes).into_iter().chain([utf16]) {
        assert_eq!(
            contacts_of(&file),
            (true, PAIRS.into(), String::new()),
            "{}",
            String::from_utf8_lossy(&file)
        );
    }
    assert!(matches!(contacts_of("x y radius\n"), (true, _, said) if said.contains("no circle")));
}

#[test]
fn too_many_contacts_are_refused() {
    let (succeeded, pairs, errors) = contacts_of("0 0 1\n".repeat(5000));
    assert!(!succeeded && pairs.is_empty() && errors.contains("more than 10000000"), "{errors}");
}

#[test]
fn a_line_that_cannot_be_read_is_named() {
    for line in ["1 2", "1 2 3 4", "1,,2,3", "1 two 3", "O.5 1 1", "x", "#N/A,1,1", "1,5\t2,5\t1,0"]
    {
        let (succeeded, pairs, errors) =
            contacts_of(format!("x y radius\n0 0 1\n\n{line}\n{CLEAN}"));
        assert!(!succeeded && pairs.is_empty() && errors.contains("line 4:"), "{line}: {errors}");
    }
    for line in
        ["1 2 r", "0m 0m 1m", "0|0|1", "x,y,diameter", "id x y", "[{\"x\": 0}]", "\u{89}PNG"]
    {
        let (succeeded, _, errors) = contacts_of(format!("{line}\n{CLEAN}"));
        assert!(!succeeded && errors.contains("line 1:"), "{line}: {errors}");
    }
    assert!(contacts_of("x\ty\tradius\tmass\n10\t\t1\t50\n").2.contains("line 2:"));
    let output = example("voronoi_circles").args(["--from", "missing.txt"]).output().unwrap();
    assert!(matches!(outcome(output), (false, _, errors) if errors.contains("missing.txt")));
}

#[test]
fn a_circle_that_cannot_exist_is_named_and_the_others_keep_their_numbers() {
    for line in ["0 0 0", "0 0 -1", "0 0 NaN", "inf 0 1"] {
        let (succeeded, pairs, errors) = contacts_of(format!("{line}\n{CLEAN}"));
        assert!(succeeded && pairs == "1 2\n1 4\n", "{line}: {pairs}");
        assert!(errors.lines().count() == 1 && errors.contains("line 1: circle 0"), "{errors}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn without_a_display_it_writes_a_picture_of_circles_cells_and_lit_edges() {
    let folder = tempfile::tempdir().unwrap();
    let output =
        example("voronoi_circles").current_dir(&folder).env_remove("DISPLAY").output().unwrap();
    let (succeeded, said, errors) = outcome(output);
    assert!(succeeded && said.contains("no display"), "{errors}");
    let pixels = pixels_of(&folder.path().join("voronoi_circles.png"));
    let count =
        |is_counted: fn([u8; 3]) -> bool| pixels.iter().filter(|it| is_counted(**it)).count();
    // The walls are 960 × 768 pixels, of which 250 circles cover 30%.
    assert!((205_000..225_000).contains(&count(is_circle)), "{}", count(is_circle));
    assert!(
        count(is_lit) > 1000 && count(is_grey) > 12_000,
        "{} {}",
        count(is_lit),
        count(is_grey)
    );
}

#[test]
#[cfg(target_os = "linux")]
fn the_mouse_drags_a_circle_and_the_panel_sets_the_count() {
    use crate::common::desktop::{Desktop, xdotool};

    /// The mean place of the circles' pixels on the screen, and how many there are.
    fn circles(pixels: &[[u8; 3]]) -> (usize, usize, usize) {
        let places = || (0..pixels.len()).filter(|&it| is_circle(pixels[it]));
        let count = places().count();
        let mean = |of: fn(usize) -> usize| places().map(of).sum::<usize>() / count.max(1);
        (400 + mean(|it| it % 880), mean(|it| it / 880), count)
    }

    let mut command = example("voronoi_circles");
    command.args(["--scene", "pile", "--count", "1"]);
    let mut desktop = Desktop::run(command);
    let (display, mut last) = (desktop.display.clone(), (0, 0, 0));
    desktop.wait_for("a circle at rest", |pixels| {
        std::mem::replace(&mut last, circles(&pixels)) == last && last.2 > 10_000 && last.1 > 500
    });
    let (x, y, _) = last;
    xdotool(&display, &format!("mousemove {x} {y} sleep 2 mousedown 1 sleep 3 mousemove {x} 250"));
    desktop.wait_for("the circle held up", |pixels| circles(&pixels).1.abs_diff(250) < 20);
    xdotool(&display, "mouseup 1");
    desktop.wait_for("the circle let go", |pixels| circles(&pixels).1.abs_diff(y) < 5);

    xdotool(&display, "mousemove 72 87 sleep 2 mousedown 1 sleep 2 mouseup 1");
    desktop
        .wait_for("a pile", |pixels| pixels.into_iter().filter(|it| is_lit(*it)).count() > 10_000);
}

#[test]
fn the_level_sorts_its_green_balls_into_the_bin_where_they_sleep() {
    let picture = tempfile::Builder::new().suffix(".png").tempfile().unwrap();
    let mut command = example("voronoi_circles");
    let output = command.args(["--scene", "level", "--seconds", "20", "--png"]).arg(picture.path());
    let (succeeded, _, errors) = outcome(output.output().unwrap());
    assert!(succeeded, "{errors}");
    let pixels = pixels_of(picture.path());
    let is_asleep_and_green =
        |[red, green, blue]: [u8; 3]| (100..115).contains(&green) && red < 50 && blue < 70;
    let green: Vec<_> = (0..pixels.len()).filter(|&it| is_asleep_and_green(pixels[it])).collect();
    // Lit edges cover half of each of the 66, and the bin is in the lowest quarter.
    assert!(
        green.len() > 5000 && green.iter().all(|&it| it > pixels.len() * 3 / 4),
        "{}",
        green.len()
    );
}
