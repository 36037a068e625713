//! Runs the benchmark at its smallest.

use std::process::Command;

fn bench() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_drape_gpu_bench"));
    // Under WebGPU's limits there are no timestamps.
    command.env_remove("WGPU_SETTINGS_PRIO").current_dir(std::env::temp_dir());
    command
}

#[test]
fn it_prints_the_adapter_and_every_figure_of_the_solver_and_the_baseline() {
    let output = bench()
        .args("--most-particles 1000 --steps 1 --modes particles".split(' '))
        .output()
        .unwrap();
    let text = String::from_utf8(output.stdout).unwrap();
    assert!(output.status.success() && text.starts_with("Adapter: "), "{text}");
    let table: Vec<Vec<&str>> =
        text.lines().skip(2).map(|it| it.split('|').map(str::trim).collect()).collect();
    let figure = |row: &[&str], name: &str| -> f64 {
        row[table[0].iter().position(|it| it.starts_with(name)).unwrap()].parse().unwrap()
    };
    assert_eq!(table.len(), 2 + 2 * 2, "{text}");
    for [ours, baseline] in table[2..].as_chunks().0 {
        assert_eq!((ours[4], baseline[4]), ("patches", "baseline"));
        assert!(figure(baseline, "Dispatches") > 2.0 * figure(ours, "Dispatches"), "{text}");
        assert!(figure(baseline, "Bytes moved") > figure(ours, "Bytes moved"), "{text}");
        assert!(figure(ours, "Barriers") > figure(ours, "Dispatches a frame"), "{text}");
        assert!(figure(ours, "Copies") >= 1.0 && figure(ours, "Searches") == 0.0, "{text}");
        assert!(figure(ours, "Step") > 0.0 && figure(ours, "Patches") > 0.0, "{text}");
    }
}

#[test]
fn without_an_adapter_it_says_so() {
    let hidden = [
        ("WGPU_BACKEND", "vulkan"),
        ("VK_ICD_FILENAMES", "none.json"),
        ("VK_DRIVER_FILES", "none.json"),
    ];
    let output = bench().envs(hidden).output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stderr).contains("found no graphics adapter"));
}
