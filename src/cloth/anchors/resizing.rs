//! Has a worn cloth grow, shrink and turn into its mirror image with its wearer.
//!
//! The rest data is scaled and packed anew, and a teleport does the same to the particles. Every anchor's map from the
//! rest shape thus stays a rigid motion, which is all that the solvers know.

use bevy::{
    math::{DAffine3, DVec3},
    prelude::*,
};
use drape_core::bake::Wearer;

use super::anchor::Anchors;
use crate::cloth::{
    components::{ClothProblem, PinRegion},
    rest::RestData,
    runtime::{BuildState, FrameEntry, precise},
    topology::{Editable, EditableItem, TopologyEditor},
};

/// The share by which a cloth may be too small or too large while its wearer's scale changes, and once that is steady.
const CHANGING_TOLERANCE: f64 = 0.02;
const STEADY_TOLERANCE: f64 = 2e-4;
/// A scale is steady after so many frames. It may change only in the ticks, which some frames lack.
const STEADY_FRAMES: u32 = 8;
/// Cloth that has shrunk to this share of its first size, and to under this many metres, is carried and not simulated.
const LEAST_GROWTH: f64 = 0.25;
const LEAST_SIZE: f64 = 0.08;
/// So is cloth on a wearer that is squashed to this share on one axis.
const FLATTEST: f64 = 0.05;

#[derive(Component, Default)]
pub(super) struct Scaling {
    /// The wearer's scale in the last frame, and for how many frames that has held.
    last: f64,
    steady_frames: u32,
    has_been_steady: bool,
}

pub(super) fn restart_outgrown(
    mut cloths: Query<(&mut BuildState, &RestData, &Anchors, &mut Scaling)>,
) {
    for (mut state, rest, anchors, mut scaling) in &mut cloths {
        let has_grown_in = scaling.steady_frames >= STEADY_FRAMES
            && f64::from(rest.baked.area).sqrt() > LEAST_SIZE
            && !std::mem::replace(&mut scaling.has_been_steady, true)
            && (rest.growth() - 1.0).abs() > 0.1;
        // Those metres were measured on a wearer that was still growing to its size.
        let has_top = || state.pins.all_regions().any(|it| matches!(it.1, PinRegion::Top(_)));
        if anchors.wants_restart || (has_grown_in && has_top()) {
            state.must_restart = true;
        }
    }
}

pub(super) fn resize_cloths(
    mut cloths: Query<(Editable, &mut Anchors, &mut Scaling)>,
    transforms: TransformHelper,
    mut editor: TopologyEditor,
) {
    for (mut target, mut anchors, mut scaling) in &mut cloths {
        anchors.shrunk = None;
        let Some(wearer) = target.rest.sole_wearer() else { continue };
        let anchor = &anchors.list[wearer.anchor];
        let pose = anchor.entity.and_then(|it| transforms.compute_global_transform(it).ok());
        let pose = pose.as_ref().map(precise).filter(DAffine3::is_finite);
        let (Some(pose), Some(from_rest)) = (pose, anchor.anchor_from_rest) else { continue };
        let mut factors =
            [0, 1, 2].map(|it| pose.matrix3.col(it).length() * from_rest.matrix3.row(it).length());
        factors.sort_by(f64::total_cmp);
        // The middle factor leaves alone a curtain that is drawn by scaling its rail.
        let (factor, now) = (factors[1], pose * from_rest);
        let growth = factor * f64::from(target.rest.growth());
        let is_steady =
            (growth - std::mem::replace(&mut scaling.last, growth)).abs() <= 1e-5 * growth;
        scaling.steady_frames = if is_steady { scaling.steady_frames.saturating_add(1) } else { 0 };

        let at_rest = target.cloth.packed.at_rest;
        let size = factor * f64::from(at_rest.low.distance(at_rest.high));
        if (growth < LEAST_GROWTH && size < LEAST_SIZE) || factors[0] <= FLATTEST * factor {
            anchors.shrunk = Some(now * anchor.world_from_rest.inverse());
            target.progress.awaits_partner = true;
            continue;
        }
        let tolerance = if scaling.steady_frames >= STEADY_FRAMES {
            STEADY_TOLERANCE
        } else {
            CHANGING_TOLERANCE
        };
        let handedness = now.matrix3.determinant().signum();
        if handedness < 0.0 || (factor - 1.0).abs() > tolerance {
            let factors = factor * DVec3::new(handedness, 1.0, 1.0);
            let resized = resize(&mut target, &mut anchors, wearer, factors.as_vec3(), &mut editor);
            resized.unwrap_or_else(|problem| target.warnings.add(problem));
        }
    }
}

/// Resizes the cloth about its pins, or changes nothing.
fn resize(
    target: &mut EditableItem,
    anchors: &mut Anchors,
    wearer: Wearer,
    factors: Vec3,
    editor: &mut TopologyEditor,
) -> Result<(), ClothProblem> {
    let mut rest = target.rest.clone();
    if !rest.baked.tears.slits.is_empty() {
        rest.baked.tear_to(&[]);
    }
    let map = rest.resize(wearer.center, factors);
    editor.replace_rest_data(target, rest)?;
    target.tearing.relax_from(editor.clock.steps());

    let worn_at = anchors.list[wearer.anchor].world_from_rest;
    let (motion, back) = (worn_at * map * worn_at.inverse(), map.inverse());
    anchors.resized = Some(motion * anchors.resized.unwrap_or_default());
    for anchor in &mut anchors.list {
        anchor.anchor_from_rest = anchor.anchor_from_rest.map(|it| it * back);
        [anchor.before, anchor.world_from_rest] =
            [anchor.before, anchor.world_from_rest].map(|it| motion * it * back);
    }
    Ok(())
}

/// Fabric shrinks with its wearer. A cloth that was modelled thick keeps its middle that far from what it touches.
pub(super) fn set_thicknesses(mut cloths: Query<(&RestData, &mut FrameEntry)>) {
    for (rest, mut entry) in &mut cloths {
        let own = entry.params.thickness * rest.growth().min(1.0);
        entry.params.thickness = own.max(0.5 * rest.reduction.thickness);
    }
}
