//! Hands the solver's figures to Bevy's diagnostics.

use bevy::{
    diagnostic::{Diagnostic, DiagnosticPath, Diagnostics, RegisterDiagnostic},
    prelude::*,
};
use drape_core::frame::ClothStage;

use super::components::{ClothProfile, ClothStats};

/// Records [`ClothStats`] and the time of each stage as diagnostics under `cloth/`, for
/// `LogDiagnosticsPlugin` or any overlay. It inserts a [`ClothProfile`].
#[derive(Default)]
#[non_exhaustive]
pub struct ClothDiagnosticsPlugin;

impl ClothDiagnosticsPlugin {
    /// [`ClothStats::cloths`].
    pub const CLOTHS: DiagnosticPath = DiagnosticPath::const_new("cloth/cloths");
    /// [`ClothStats::particles`].
    pub const PARTICLES: DiagnosticPath = DiagnosticPath::const_new("cloth/particles");
    /// [`ClothStats::awake_particles`].
    pub const AWAKE_PARTICLES: DiagnosticPath = DiagnosticPath::const_new("cloth/awake_particles");
    /// [`ClothStats::contacts`].
    pub const CONTACTS: DiagnosticPath = DiagnosticPath::const_new("cloth/contacts");
    /// [`ClothStats::dispatches_per_step`].
    pub const DISPATCHES: DiagnosticPath = DiagnosticPath::const_new("cloth/dispatches");
    /// [`ClothStats::gpu_bytes`], in MiB.
    pub const GPU_MEMORY: DiagnosticPath = DiagnosticPath::const_new("cloth/gpu_memory");
    /// [`ClothStats::cpu_bytes`] and [`ClothStats::pattern_bytes`] together, in MiB.
    pub const CPU_MEMORY: DiagnosticPath = DiagnosticPath::const_new("cloth/cpu_memory");

    /// The time of a stage in one step, in ms. It stays zero on a GPU without timestamps.
    pub fn stage_time(stage: ClothStage) -> DiagnosticPath {
        DiagnosticPath::new(format!("cloth/time/{stage:?}").to_lowercase())
    }
}

/// Each figure with its path and its unit.
fn figures(stats: &ClothStats) -> [(DiagnosticPath, &'static str, f64); 7] {
    let mebibytes = |bytes: u64| bytes as f64 / f64::from(1 << 20);
    [
        (ClothDiagnosticsPlugin::CLOTHS, "", stats.cloths.into()),
        (ClothDiagnosticsPlugin::PARTICLES, "", stats.particles.into()),
        (ClothDiagnosticsPlugin::AWAKE_PARTICLES, "", stats.awake_particles.into()),
        (ClothDiagnosticsPlugin::CONTACTS, "", stats.contacts.into()),
        (ClothDiagnosticsPlugin::DISPATCHES, "", stats.dispatches_per_step.into()),
        (ClothDiagnosticsPlugin::GPU_MEMORY, "MiB", mebibytes(stats.gpu_bytes)),
        (
            ClothDiagnosticsPlugin::CPU_MEMORY,
            "MiB",
            mebibytes(stats.cpu_bytes + stats.pattern_bytes),
        ),
    ]
}

impl Plugin for ClothDiagnosticsPlugin {
    fn build(&self, app: &mut App) {
        for (path, unit, _) in figures(&default()) {
            app.register_diagnostic(Diagnostic::new(path).with_suffix(unit));
        }
        let paths: Vec<DiagnosticPath> =
            ClothStage::ALL.iter().copied().map(Self::stage_time).collect();
        for path in &paths {
            app.register_diagnostic(Diagnostic::new(path.clone()).with_suffix("ms"));
        }
        let record = move |mut diagnostics: Diagnostics,
                           stats: Option<Res<ClothStats>>,
                           profile: Option<Res<ClothProfile>>| {
            for (path, _, value) in stats.iter().flat_map(|it| figures(it)) {
                diagnostics.add_measurement(&path, || value);
            }
            let Some(profile) = profile else { return };
            for (path, &stage) in paths.iter().zip(ClothStage::ALL) {
                diagnostics.add_measurement(path, || 1e3 * profile.time(stage).as_secs_f64());
            }
        };
        app.init_resource::<ClothProfile>().add_systems(Last, record);
    }
}
