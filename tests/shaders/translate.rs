//! naga's translators, with the options that wgpu gives them for Bevy's shaders: no bounds checks, no
//! bounds on loops, and no zeroing of workgroup memory.

use naga::{
    ShaderStage,
    back::{hlsl, msl, spv, wgsl},
};

use crate::compose::Kernel;

impl Kernel {
    fn entry_point(&self) -> Option<(ShaderStage, String)> {
        Some((ShaderStage::Compute, self.name.clone()))
    }

    pub fn spirv(&self) -> Vec<u8> {
        let options = spv::Options {
            zero_initialize_workgroup_memory: spv::ZeroInitializeWorkgroupMemoryMode::None,
            force_loop_bounding: false,
            lang_version: if self.uses_subgroups() { (1, 3) } else { (1, 0) },
            ..Default::default()
        };
        let pipeline = spv::PipelineOptions {
            shader_stage: ShaderStage::Compute,
            entry_point: self.name.clone(),
        };
        let words = spv::write_vec(&self.module, &self.info, &options, Some(&pipeline)).unwrap();
        bytemuck::cast_slice(&words).to_vec()
    }

    pub fn msl(&self) -> String {
        let options = msl::Options {
            lang_version: (2, 4),
            zero_initialize_workgroup_memory: false,
            force_loop_bounding: false,
            ..Default::default()
        };
        let pipeline =
            msl::PipelineOptions { entry_point: self.entry_point(), ..Default::default() };
        let (text, made) =
            msl::write_string(&self.module, &self.info, &options, &pipeline).unwrap();
        assert!(made.entry_point_names.iter().all(Result::is_ok), "{}", self.name);
        text
    }

    pub fn hlsl(&self, shader_model: hlsl::ShaderModel) -> String {
        let options = hlsl::Options {
            shader_model,
            // Where wgpu puts the number of workgroups, in a space that no buffer has.
            special_constants_binding: Some(hlsl::BindTarget { space: 1, ..Default::default() }),
            zero_initialize_workgroup_memory: false,
            restrict_indexing: false,
            force_loop_bounding: false,
            ..Default::default()
        };
        let (pipeline, mut text) =
            (hlsl::PipelineOptions { entry_point: self.entry_point() }, String::new());
        let mut writer = hlsl::Writer::new(&mut text, &options, &pipeline);
        let names = writer.write(&self.module, &self.info, None).unwrap().entry_point_names;
        assert_eq!(names, [Ok(self.name.clone())]);
        text
    }

    pub fn uses_subgroups(&self) -> bool {
        self.msl().contains("simd_")
    }

    /// What a browser is given.
    pub fn wgsl(&self) -> String {
        wgsl::write_string(&self.module, &self.info, wgsl::WriterFlags::empty()).unwrap()
    }
}
