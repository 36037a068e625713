//! A shader that is not embedded would show only at run time, as a kernel that never compiles.

use std::{collections::BTreeSet, fs, path::PathBuf};

use crate::files::{files_of, source_folder};

/// The WGSL files that the crate's Rust passes to the macro `name`.
fn named_in(name: &str) -> BTreeSet<PathBuf> {
    let mut named = BTreeSet::new();
    for path in files_of(&source_folder(), "rs") {
        for call in fs::read_to_string(&path).unwrap().split(&format!("{name}!(")).skip(1) {
            let pieces = call.split(';').next().unwrap().split('"');
            named.extend(
                pieces.filter(|it| it.ends_with(".wgsl")).map(|it| path.with_file_name(it)),
            );
        }
    }
    named
}

#[test]
fn every_shader_is_embedded_and_only_those_are_loaded() {
    let (embedded, loaded) = (named_in("embed_shaders"), named_in("load_embedded_asset"));
    let on_disk = BTreeSet::from_iter(files_of(&source_folder(), "wgsl"));
    let unmatched: Vec<_> = on_disk.symmetric_difference(&embedded).collect();
    assert!(unmatched.is_empty(), "`embed_shaders!` and the files differ in {unmatched:#?}");
    let has_kernel = |path: &PathBuf| fs::read_to_string(path).unwrap().contains("@compute");
    let with_kernels: BTreeSet<_> = on_disk.into_iter().filter(has_kernel).collect();
    let unmatched: Vec<_> = with_kernels.symmetric_difference(&loaded).collect();
    assert!(
        unmatched.is_empty(),
        "`load_embedded_asset!` and the kernels' files differ in {unmatched:#?}"
    );
}
