//! The command-line options that choose where cloth runs.

use std::num::NonZero;

use bevy_drape::prelude::*;
use clap::{Args, ValueEnum};

/// `--backend` and `--threads`.
#[derive(Args)]
#[command(about = None, long_about = None)]
pub struct Hardware {
    /// Where to simulate; `gpu` fails rather than fall back
    #[arg(long, default_value = "auto")]
    backend: Backend,
    /// The most threads for the CPU backend [default: all that Bevy's pool has]
    #[arg(long, value_name = "N")]
    threads: Option<NonZero<usize>>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Backend {
    Auto,
    Gpu,
    Cpu,
}

impl Hardware {
    /// The setting for `--backend`.
    pub fn backend(&self) -> ClothBackend {
        match self.backend {
            Backend::Auto => ClothBackend::Auto,
            Backend::Gpu => ClothBackend::Gpu,
            Backend::Cpu => ClothBackend::Cpu,
        }
    }

    /// The setting for `--threads`.
    pub fn threads(&self) -> ClothThreads {
        ClothThreads(self.threads.map(NonZero::get))
    }
}
