//! Composes every kernel as the plugin does, and translates it as each of wgpu's backends would.
//! `scripts/check-shaders` hands the results to the real compilers.
//!
//! `DRAPE_WGSL` names a folder to take the WGSL from, and `DRAPE_TRANSLATIONS` one to write into.
//! `DRAPE_WRITE_ABI` rewrites the WGSL that is generated from `drape_core::abi`.

mod abi;
mod bindings;
mod compose;
mod embedding;
mod files;
mod metal;
mod translate;

use std::{fs, path::Path};

use naga::back::hlsl::ShaderModel;

use compose::kernels;

#[test]
fn every_kernel_translates() {
    let (kernels, folder) = (kernels(), std::env::var_os("DRAPE_TRANSLATIONS"));
    assert!(kernels.len() > 30);
    for kernel in &kernels {
        let mut translations = vec![
            ("spv", kernel.spirv()),
            ("metal", kernel.msl().into()),
            ("dxc.hlsl", kernel.hlsl(ShaderModel::V6_0).into()),
        ];
        // wgpu has subgroups neither with FXC nor in a browser.
        if !kernel.uses_subgroups() {
            translations.push(("fxc.hlsl", kernel.hlsl(ShaderModel::V5_1).into()));
        }
        if !kernel.is_extended {
            translations.push(("wgsl", kernel.wgsl().into()));
        }
        let variant = if kernel.is_extended { ".extended" } else { "" };
        for (extension, bytes) in translations {
            let name = kernel.name.as_bytes();
            assert!(bytes.windows(name.len()).any(|it| it == name), "{}", kernel.name);
            if let Some(folder) = &folder {
                fs::write(
                    Path::new(folder).join(format!("{}{variant}.{extension}", kernel.name)),
                    bytes,
                )
                .unwrap();
            }
        }
    }
}

#[test]
fn metal_gets_no_cast_of_a_packed_vector() {
    let faults_of = |kernel: &compose::Kernel| -> Vec<String> {
        let casts = metal::casts_of_packed_vectors(&kernel.msl());
        casts.into_iter().map(|it| format!("{}: {it}", kernel.name)).collect()
    };
    let faults: Vec<String> = kernels().iter().flat_map(faults_of).collect();
    assert!(faults.is_empty(), "pass these to a function first: {faults:#?}");
}

#[test]
fn each_form_of_that_cast_is_found_and_no_lawful_one() {
    let casts_in = |expression: &str| {
        let source = format!(
            "struct Packed {{ whole: vec3i, a: u32, real: vec3f, b: u32 }}
            @group(0) @binding(0) var<storage, read_write> all: array<Packed>;
            fn unpacked(vector: vec3i) -> vec3i {{ return vector; }}
            @compute @workgroup_size(1) fn run() {{
                let one = all[0];
                all[1].whole = {expression};
            }}"
        );
        let kernel = compose::Kernel::new(&naga::front::wgsl::parse_str(&source).unwrap(), "run");
        metal::casts_of_packed_vectors(&kernel.msl()).len()
    };
    let ones = ["one.whole - vec3i(1)", "vec3i(2) * one.whole", "bitcast<vec3i>(one.real)"];
    for illegal in ones.into_iter().chain(["(one.whole & one.whole) + vec3i(1)"]) {
        assert_eq!(casts_in(illegal), 1, "{illegal}");
    }
    for lawful in ["unpacked(one.whole) - vec3i(1)", "all[2].whole + vec3i(one.whole.x + 1)"] {
        assert_eq!(casts_in(lawful), 0, "{lawful}");
    }
}
