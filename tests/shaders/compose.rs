//! Finds the kernels, and joins each with its imports through Bevy's own shader cache.

use std::{fs, path::PathBuf};

use bevy::{
    asset::{AssetId, uuid::Uuid},
    shader::{Shader, ShaderCache, ShaderCacheSource},
};
use naga::{
    Module, ShaderStage,
    back::pipeline_constants::process_overrides,
    valid::{Capabilities, ModuleInfo, ValidationFlags, Validator},
};

use crate::files::{files_of, source_folder};

/// One entry point, with only what it uses: the form in which wgpu hands it to a translator.
pub struct Kernel {
    pub name: String,
    /// Whether this is the variant for a device with more than WebGPU's defaults.
    pub is_extended: bool,
    pub module: Module,
    pub info: ModuleInfo,
}

impl Kernel {
    pub fn new(module: &Module, name: &str) -> Self {
        let info = Validator::new(ValidationFlags::all(), Capabilities::SUBGROUP).validate(module);
        let info = info.unwrap_or_else(|error| panic!("{name}: {error:?}"));
        let entry_point = Some((ShaderStage::Compute, name));
        let (module, info) =
            process_overrides(module, &info, entry_point, &Default::default()).unwrap();
        Self {
            name: name.into(),
            is_extended: false,
            module: module.into_owned(),
            info: info.into_owned(),
        }
    }
}

/// The shader defs that the plugin sets on a device which has what they name.
const EXTENSIONS: [&str; 2] = ["SUBGROUPS", "LARGE_WORKGROUPS"];

/// The kernels of every feature, the benchmark's baseline too. Those that an extension changes come twice.
pub fn kernels() -> Vec<Kernel> {
    let [mut plain, extended] = [&[][..], &EXTENSIONS].map(kernels_with);
    let changed: Vec<Kernel> = (extended.into_iter().zip(&plain))
        .filter(|(extended, plain)| extended.spirv() != plain.spirv())
        .map(|(extended, _)| Kernel { is_extended: true, ..extended })
        .collect();
    plain.extend(changed);
    plain
}

fn kernels_with(extensions: &[&str]) -> Vec<Kernel> {
    let folder = std::env::var_os("DRAPE_WGSL").map_or_else(source_folder, PathBuf::from);
    let features =
        if extensions.is_empty() { wgpu::Features::empty() } else { wgpu::Features::SUBGROUP };
    let downlevel = wgpu::DownlevelFlags::compliant();
    let defs: Vec<_> = extensions.iter().map(|&it| it.into()).collect();
    let mut cache = ShaderCache::new((), features, downlevel, |(), source, _| match source {
        ShaderCacheSource::Naga(module) => Ok(module),
        _ => panic!("the plugin's shaders are composed into naga's modules"),
    });
    let mut with_kernels = Vec::new();
    for (index, path) in (1..).zip(files_of(&folder, "wgsl")) {
        let (text, id) =
            (fs::read_to_string(&path).unwrap(), AssetId::from(Uuid::from_u128(index)));
        let known = EXTENSIONS
            .iter()
            .fold(text.clone(), |left, it| left.replace(&format!("#ifdef {it}"), ""));
        let has_variants = ["#if", "#{", "\noverride "].iter().any(|it| known.contains(it));
        assert!(!has_variants, "compose each variant of {}", path.display());
        with_kernels.extend(text.contains("@compute").then_some(id));
        cache.set_shader(id, Shader::from_wgsl(text, path.display().to_string()));
    }
    let mut kernels = Vec::new();
    for id in with_kernels {
        let module = cache.get(0, id, &defs).unwrap_or_else(|error| panic!("{error:?}"));
        kernels.extend(module.entry_points.iter().map(|it| Kernel::new(&module, &it.name)));
    }
    kernels.sort_by(|a, b| a.name.cmp(&b.name));
    assert!(kernels.is_sorted_by(|a, b| a.name < b.name), "two kernels share a name");
    kernels
}
