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
    for path in files_of(&source_folder(), "wgsl").iter().filter(|it| !it.ends_with(GENERATED)) {
        for line in fs::read_to_string(path).unwrap().lines() {
            let mut words = line.trim().split([' ', ':', '{', '=']);
            if let (Some("const" | "struct" | "alias" | "let" | "var"), Some(name)) =
                (words.next(), words.next())
            {
                let is_shared = items.iter().any(|it| it.name == name);
                assert!(!is_shared, "{} must import {name} from `bevy_drape::abi`", path.display());
            }
        }
    }
}
