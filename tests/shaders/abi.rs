//! Holds the shaders' records and constants to those of `drape_core::abi`.

use std::fs;

use drape_core::abi::{
    shared_items,
    wgsl::{ItemKind, Scalar},
};
use naga::{ArraySize, Expression, Literal, Module, TypeInner};

use crate::files::{files_of, source_folder};

const GENERATED: &str = "gpu_util/abi.wgsl";
const REWRITE: &str = "DRAPE_WRITE_ABI=1 cargo test --test shaders abi";

fn declarations() -> String {
    shared_items().iter().map(|item| format!("\n{item}")).collect()
}

fn parsed() -> Module {
    let text = declarations();
    naga::front::wgsl::parse_str(&text).unwrap_or_else(|it| panic!("{}", it.emit_to_string(&text)))
}

#[test]
fn the_generated_file_is_current() {
    let expected = format!(
        "// The records and constants that Rust and WGSL share. Generated from `drape_core::abi`: edit that, then run\n\
         // `{REWRITE}`.\n\
         #define_import_path bevy_drape::abi\n{}",
        declarations()
    );
    let path = source_folder().join(GENERATED);
    if std::env::var_os("DRAPE_WRITE_ABI").is_some() {
        fs::write(&path, &expected).unwrap();
    }
    let is_current = fs::read_to_string(path).unwrap().lines().eq(expected.lines());
    assert!(
        is_current,
        "src/{GENERATED} differs from `drape_core::abi`; rewrite it with `{REWRITE}`"
    );
}

#[test]
fn every_record_has_rusts_size_and_offsets() {
    let module = parsed();
    for item in shared_items() {
        let ItemKind::Record { size, fields } = item.kind else { continue };
        let found = module.types.iter().find(|it| it.1.name.as_deref() == Some(item.name));
        let Some(TypeInner::Struct { members, span }) = found.map(|it| &it.1.inner) else {
            panic!("WGSL has no struct {}", item.name)
        };
        assert_eq!(members.len(), fields.len(), "the fields of {}", item.name);
        for (member, field) in members.iter().zip(fields) {
            assert_eq!(
                member.offset as usize, field.offset,
                "the offset of {}::{}",
                item.name, field.name
            );
        }
        // naga counts one element of an array that runs to the buffer's end, and Rust none.
        let last = members.last().unwrap();
        let wgsl_size = match module.types[last.ty].inner {
            TypeInner::Array { size: ArraySize::Dynamic, .. } => last.offset,
            _ => *span,
        };
        assert_eq!(wgsl_size as usize, size, "the size of {}", item.name);
    }
}

#[test]
fn every_constant_has_rusts_value() {
    let module = parsed();
    for item in shared_items() {
        let ItemKind::Constant(value) = item.kind else { continue };
        let found = module.constants.iter().find(|it| it.1.name.as_deref() == Some(item.name));
        let wgsl_value = match found.map(|it| &module.global_expressions[it.1.init]) {
            Some(&Expression::Literal(Literal::U32(it))) => Scalar::U32(it),
            Some(&Expression::Literal(Literal::I32(it))) => Scalar::I32(it),
            Some(&Expression::Literal(Literal::F32(it))) => Scalar::F32(it),
            other => panic!("{} is {other:?}", item.name),
        };
        assert_eq!(wgsl_value, value, "{}", item.name);
    }
}

#[test]
fn no_other_file_declares_a_shared_name() {
    let items = shared_items();
    for (file, line) in hand_written_lines() {
        let mut words = line.split([' ', ':', '{', '=']);
        if let (Some("const" | "struct" | "alias" | "let" | "var"), Some(name)) =
            (words.next(), words.next())
        {
            let is_shared = items.iter().any(|it| it.name == name);
            assert!(!is_shared, "{file} must import {name} from `bevy_drape::abi`");
        }
    }
}

/// The shaders' own lines, without comments, each with its file's name.
fn hand_written_lines() -> Vec<(String, String)> {
    let mut lines = Vec::new();
    for path in files_of(&source_folder(), "wgsl").iter().filter(|it| !it.ends_with(GENERATED)) {
        let text = fs::read_to_string(path).unwrap();
        let code = text.lines().filter_map(|it| it.split("//").next());
        lines.extend(code.map(|it| (path.display().to_string(), it.trim().to_string())));
    }
    lines
}

#[test]
fn no_constant_is_declared_in_both_languages() {
    let core = source_folder().join("../crates/drape_core/src");
    let folders = [source_folder().join("cloth"), core.join("cpu"), core.join("vertices")];
    let files = folders.iter().flat_map(|it| files_of(it, "rs"));
    let rust: String = files.map(|it| fs::read_to_string(it).unwrap()).collect();
    for (file, line) in hand_written_lines().iter().filter(|it| it.1.starts_with("const ")) {
        let declaration = line.split_inclusive(':').next().unwrap();
        assert!(!rust.contains(declaration), "move `{line}` from {file} to `drape_core::abi`");
    }
}

/// A bare one is how a value comes to be written twice.
#[test]
fn every_tolerance_has_a_name() {
    for (file, line) in hand_written_lines().iter().filter(|it| !it.1.starts_with("const ")) {
        let is_exponent = |it: &[u8]| it[0].is_ascii_digit() && it[1..] == *b"e-";
        assert!(!line.as_bytes().windows(3).any(is_exponent), "{file}: {line}");
    }
}
