//! Holds each `Binding` in Rust to its buffer in WGSL. The device would accept two like buffers that changed places.

use std::{collections::BTreeSet, fs};

use crate::files::{files_of, source_folder};

/// A buffer's name in capitals, its number, and its address space and access as WGSL spells them.
type Declaration = (String, u32, String);

fn declared_in(extension: &str, parse: fn(&str) -> Option<Declaration>) -> BTreeSet<Declaration> {
    let texts = files_of(&source_folder(), extension).into_iter().map(fs::read_to_string);
    texts.flat_map(|it| it.unwrap().lines().filter_map(parse).collect::<Vec<_>>()).collect()
}

/// Reads `const POINTS: Binding = Binding(1, Read);`.
fn from_rust(line: &str) -> Option<Declaration> {
    let (name, rest) = line.split_once("const ")?.1.split_once(": Binding = Binding(")?;
    let (number, access) = rest.strip_suffix(");")?.split_once(", ")?;
    let space = match access.trim_start_matches("Access::") {
        "Read" => "storage, read",
        "Write" | "WrittenRecord" => "storage, read_write",
        _ => "uniform",
    };
    Some((name.into(), number.parse().ok()?, space.into()))
}

/// Reads `@group(0) @binding(1) var<storage, read> points: array<HashPoint>;`.
fn from_wgsl(line: &str) -> Option<Declaration> {
    let (number, rest) = line.split_once("@binding(")?.1.split_once(") var<")?;
    let (space, rest) = rest.split_once("> ")?;
    Some((rest.split_once(':')?.0.to_uppercase(), number.parse().ok()?, space.into()))
}

#[test]
fn rust_and_wgsl_give_each_buffer_one_name_number_and_access() {
    let (rust, wgsl) = (declared_in("rs", from_rust), declared_in("wgsl", from_wgsl));
    let unmatched: Vec<_> = rust.symmetric_difference(&wgsl).collect();
    assert!(wgsl.len() > 50 && unmatched.is_empty(), "only one language has {unmatched:#?}");
}
