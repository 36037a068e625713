//! How far the building of a cloth has got.

use bevy::{math::DAffine3, prelude::*, tasks::Task};

use super::bake_job::BakeOutput;
use crate::cloth::{
    components::{ClothProblem, ClothStatus, Pins},
    solver::{Backend, KernelGroup},
};

/// Every `Cloth` has one. A subject gives each cloth a component that outlives restarts by making this require it.
#[derive(Component, Default)]
pub(crate) struct BuildState {
    pub stage: BuildStage,
    /// The cloth is to be built again in this frame.
    pub must_restart: bool,
    /// The pins that the cloth was last given.
    pub pins: Pins,
    /// The pins that the cloth was built with, which decided what is simulated.
    pub first_pins: Pins,
    pub conditions: StartConditions,
    /// `BakeInput::keeps_all`. It lasts until the `Cloth` changes.
    pub keeps_all: bool,
    /// What ended the last attempt. It lasts through the next, so that it is not logged anew.
    pub last_problem: Option<ClothProblem>,
    /// `Backend::epoch` and the optional components, as the last attempt found them.
    pub(super) epoch: u32,
    pub(super) extras: Extras,
    /// `Arenas::room` after the last attempt.
    pub(super) room: u64,
    pub(super) speck: Option<Speck>,
}

/// A worn cloth that is scaled to nearly nothing, and may be about to grow.
#[derive(Clone, Copy)]
pub(super) struct Speck {
    /// The determinant of its pose, and for how many frames that has held.
    pub volume: f64,
    pub frames: u32,
    /// In m.
    pub size: f32,
}

#[derive(Default)]
pub(crate) enum BuildStage {
    #[default]
    Loading,
    Baking(Task<Result<BakeOutput, ClothProblem>>),
    Built,
    Failed(ClothProblem),
}

/// What subjects have to say, in `BuildSystems::Prepare`, about a cloth that [is pending](BuildState::is_pending).
#[derive(Default)]
pub(crate) struct StartConditions {
    /// The pose to start in. `None` if the entity has no usable one.
    pub world_from_local: Option<DAffine3>,
    /// The joints of the cloth's skin that have a bind pose.
    pub joint_count: usize,
    /// The world's up in the mesh's space, as the gradient of height.
    pub up: Vec3,
    /// The cloth has automatic pins, and hangs on a character's bone.
    pub is_on_bone: bool,
    /// An ancestor is scaled to zero, so the cloth waits for a pose.
    pub is_shrunk: bool,
    /// Something that the cloth needs from its first step has yet to load or to compile.
    pub must_wait: bool,
}

/// Which of the components a cloth has whose coming or going restarts it.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Extras {
    pub has_mask: bool,
    pub has_paint: bool,
    pub has_parts: bool,
    pub has_detail: bool,
    pub has_skin: bool,
    pub has_guide: bool,
}

impl BuildState {
    /// Whether the cloth may start in this frame.
    pub fn is_pending(&self) -> bool {
        self.must_restart || matches!(self.stage, BuildStage::Baking(_))
    }

    /// Whether a cloth of this `status` will run by itself. One that is scaled to nothing waits for the game.
    pub fn is_coming(&self, status: Option<&ClothStatus>) -> bool {
        let is_waiting =
            matches!(status, None | Some(ClothStatus::Loading | ClothStatus::Building));
        is_waiting && !self.conditions.is_shrunk && self.speck.is_none()
    }

    /// Whether the last attempt found the cloth too small to build, and so its poses too coarse to tie it by.
    pub fn was_speck(&self) -> bool {
        self.speck.is_some()
    }

    /// Has a cloth that is about to be baked wait, unless the kernels of `group` are there.
    pub fn await_kernels(&mut self, group: KernelGroup, backend: &Backend) {
        if self.must_restart {
            self.conditions.must_wait |= !backend.request_kernels(group);
        }
    }

    /// Pins that hold a NaN equal nothing, not even themselves, and must not restart every frame.
    #[expect(clippy::eq_op, reason = "the comparison finds NaN")]
    pub fn has_pins(&self, pins: &Pins) -> bool {
        self.pins == *pins || (self.pins != self.pins && pins != pins)
    }
}
