//! Shows on small crates that the analysis finds each kind of fault, and no other.

use crate::{
    cycles::{files, find_cycles, folders, siblings},
    source::Source,
};

/// Each line of `tree` is a file's name, a colon and its text.
fn parse(tree: &str) -> Source {
    let read = |file: &str| {
        let prefix = format!("{}:", file.strip_prefix("src/")?);
        tree.lines().find_map(|line| line.trim().strip_prefix(&prefix).map(String::from))
    };
    Source::parse("src", &read)
}

/// The cycles between files, folders and siblings.
fn count_cycles(tree: &str) -> [usize; 3] {
    let imports = parse(tree).imports();
    [files, folders, siblings].map(|view| find_cycles(&imports, view).len())
}

/// A crate in which `b.rs` imports `a.rs`, whose text ends with `code`.
fn two_files(code: &str) -> String {
    format!(
        "lib.rs: mod a; mod b; pub use b::{{B, B as Other, b}}; pub mod prelude {{ pub use crate::b::*; }}
         a.rs: pub struct A; {code}
         b.rs: use crate::a::A; pub struct B(A); pub fn b() {{}}"
    )
}

#[test]
fn every_way_to_name_an_item_imports_its_file() {
    for code in [
        "use crate::b::B;",
        "use crate::{Other as _};",
        "use crate::b::{self}; fn f(_: b::B) {}",
        "use crate::prelude::*; fn f(_: Vec<B>) {}",
        "use super::*; fn f() { run(b) }",
        "pub use crate::B; impl B {}",
        "fn f() { super::b() }",
        "fn f() { vec![(1, crate::b::B::new()); 2]; }",
        "#[require(crate::B)] struct C;",
    ] {
        assert_eq!(count_cycles(&two_files(code)), [1, 0, 1], "{code}");
    }
}

#[test]
fn exports_tests_and_namesakes_import_nothing() {
    for code in [
        "pub use crate::B;",
        "use crate::prelude::*;",
        "use crate::prelude::*; struct B; fn f(b: B) { drop(b) }",
        "use crate::prelude::*; fn f() { println!(\"B {}\", A.b); }",
        "use other::B;",
        "#[cfg(test)] mod tests { use crate::B; }",
    ] {
        assert_eq!(count_cycles(&two_files(code)), [0; 3], "{code}");
    }
}

#[test]
fn a_cycle_is_named_with_its_imports() {
    let tree = "lib.rs: mod a; mod b; mod c; mod d;
        a.rs: pub struct A(crate::b::B, crate::d::D);
        b.rs: pub struct B(crate::c::C);
        c.rs: pub struct C(crate::a::A);
        d.rs: pub struct D;";
    let expected = "src/a.rs, src/b.rs, src/c.rs
    src/a.rs -> src/b.rs (1): B in src/a.rs
    src/b.rs -> src/c.rs (1): C in src/b.rs
    src/c.rs -> src/a.rs (1): A in src/c.rs";
    assert_eq!(find_cycles(&parse(tree).imports(), files), [expected]);
}

#[test]
fn a_folder_and_its_subfolder_can_form_a_cycle() {
    let tree = "lib.rs: mod a;
        a/mod.rs: mod inner; mod shared; struct Top(inner::Inner);
        a/shared.rs: pub struct Shared;
        a/inner/mod.rs: pub struct Inner(super::shared::Shared);";
    assert_eq!(count_cycles(tree), [0, 1, 0]);
}

#[test]
fn siblings_can_form_a_cycle_through_their_subfolders() {
    let tree = "lib.rs: mod a; mod b;
        a/mod.rs: pub mod low; struct High(crate::b::B);
        a/low/mod.rs: pub struct Low;
        b/mod.rs: pub struct B(crate::a::low::Low);";
    assert_eq!(count_cycles(tree), [0, 0, 1]);
}

#[test]
fn tuples_are_found_in_parameters_alone() {
    let found = |code: &str| parse(&format!("lib.rs: {code}")).tuple_parameters.len();
    assert_eq!(found("fn f((a, b): Pair) {} impl A { fn g(&self, pair: &(u8, u8)) {} }"), 2);
    assert_eq!(found("fn f(_: Query<(A, B)>, [a, b]: [u8; 2]) -> (u8, u8) { g(|(a, b)| a) }"), 0);
}
