//! Holds the shape of the code: imports run one way, and no tuple hides parameters.
//!
//! It reads the sources as text and links neither Bevy nor the plugin.

mod cycles;
mod self_tests;
mod source;

use std::{collections::BTreeSet, fs::read_to_string, sync::LazyLock};

use cycles::{View, find_cycles};
use source::{Import, Source};

static CRATES: LazyLock<[Source; 2]> = LazyLock::new(|| {
    ["src", "crates/drape_core/src"].map(|root| Source::parse(root, &|it| read_to_string(it).ok()))
});
static IMPORTS: LazyLock<BTreeSet<Import>> =
    LazyLock::new(|| CRATES.iter().flat_map(Source::imports).collect());

#[track_caller]
fn assert_none(fault: &str, cases: impl IntoIterator<Item = String>) {
    let cases: Vec<String> = cases.into_iter().map(|it| format!("\n{fault}: {it}")).collect();
    assert!(cases.is_empty(), "{}", cases.concat());
}

fn describe(import: &Import) -> String {
    format!("{} uses {} of {}", import.from, import.name, import.to)
}

#[test]
fn imports_form_no_cycle() {
    let views: [(&str, View); 3] =
        [("files", cycles::files), ("folders", cycles::folders), ("siblings", cycles::siblings)];
    let cycles = views.into_iter().flat_map(|(name, view)| {
        find_cycles(&IMPORTS, view).into_iter().map(move |it| format!("{name} {it}"))
    });
    assert_none("a cycle", cycles);
}

#[test]
fn no_parameter_is_a_tuple() {
    assert_none("a tuple parameter", CRATES.iter().flat_map(|it| it.tuple_parameters.clone()));
}

/// The folder of `src/cloth/` that holds `file`.
fn cloth_folder(file: &str) -> Option<&str> {
    Some(file.strip_prefix("src/cloth/")?.split_once('/')?.0)
}

#[test]
fn the_runtime_and_what_is_under_it_know_no_subject() {
    let foundation = ["components", "rest", "solver", "runtime"];
    for folder in foundation {
        assert!(IMPORTS.iter().any(|it| cloth_folder(&it.to) == Some(folder)), "no {folder}/");
    }
    let is_foundation = |file: &str| cloth_folder(file).map(|it| foundation.contains(&it));
    let upwards = (IMPORTS.iter())
        .filter(|it| is_foundation(&it.from) == Some(true) && is_foundation(&it.to) == Some(false));
    assert_none("an import of a subject", upwards.map(describe));
}

#[test]
fn only_its_registration_imports_the_wind() {
    let is_wind = |file: &str| cloth_folder(file) == Some("wind");
    let (registration, others): (Vec<_>, Vec<_>) = (IMPORTS.iter())
        .filter(|it| is_wind(&it.to) && !is_wind(&it.from))
        .partition(|it| it.from == "src/cloth/mod.rs");
    assert_none("an import of the wind", others.into_iter().map(describe));
    assert!(!registration.is_empty());
}

/// Cargo brings the lock file up to date with the manifests before it runs a test.
#[test]
fn the_core_depends_on_neither_the_ecs_nor_the_renderer() {
    let lock = read_to_string("Cargo.lock").unwrap();
    let path_between = |from: &str, to: &str| {
        let (mut reached, mut pending) = (BTreeSet::new(), vec![vec![from]]);
        while let Some(path) = pending.pop() {
            let last = path[path.len() - 1];
            if last == to {
                return Some(path.join(" -> "));
            }
            let header = format!("name = \"{last}\"");
            let packages =
                lock.split("[[package]]").filter(|it| it.trim_start().starts_with(&header));
            let dependencies = (packages.flat_map(str::lines))
                .filter_map(|line| line.strip_prefix(" \"")?.split([' ', '"']).next());
            pending.extend(
                dependencies.filter(|&it| reached.insert(it)).map(|it| [&path[..], &[it]].concat()),
            );
        }
        None
    };
    for heavy in ["bevy_ecs", "bevy_render"] {
        assert!(path_between("bevy_drape", heavy).is_some());
        assert_none("a dependency", path_between("drape_core", heavy));
    }
    assert!(path_between("drape_core", "glam").is_some());
}
