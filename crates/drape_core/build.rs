//! Tells the crate whether it is being optimised, which `cfg` alone cannot: see `cpu::IS_OPTIMIZED`.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(unoptimized, disable_dispatch_avx512)");
    if std::env::var("OPT_LEVEL").is_ok_and(|level| level == "0") {
        println!("cargo::rustc-cfg=unoptimized");
    }
}
