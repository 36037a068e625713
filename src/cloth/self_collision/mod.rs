//! Has each cloth collide with cloth as its `SelfCollision` says.

use bevy::prelude::*;
use drape_core::{abi::ClothParams, bake::SubstepDemand};

use crate::cloth::{
    components::{ClothProblem, SelfCollision},
    rest::RestData,
    runtime::{AddToStage, BuildState, BuildSystems, FrameEntry, FrameSystems, Reporter},
    solver::{Backend, KernelGroup},
};

/// One dispatch of the GPU takes twice this many triangles, which leaves room for gaps.
const MOST_SURFACE_TRIANGLES: u32 = 2_000_000;

pub(super) fn plugin(app: &mut App) {
    app.add_to_stage(BuildSystems::Prepare, await_contact_kernels)
        .add_to_stage(FrameSystems::Parameters, set_collision_modes)
        .add_to_stage(FrameSystems::Trim, skip_needless_contacts);
}

fn await_contact_kernels(
    mut cloths: Query<(&mut BuildState, Option<&SelfCollision>)>,
    backend: Res<Backend>,
) {
    for (mut state, mode) in &mut cloths {
        match mode.copied().unwrap_or_default() {
            SelfCollision::Off => {}
            SelfCollision::Particles => state.await_kernels(KernelGroup::Contacts, &backend),
            SelfCollision::Surface => state.await_kernels(KernelGroup::Surface, &backend),
        }
    }
}

fn set_collision_modes(
    mut cloths: Query<(Entity, Option<&SelfCollision>, &RestData, &mut FrameEntry)>,
    backend: Res<Backend>,
    mut reporter: Reporter,
) {
    let mut surface_triangles = 0;
    for (entity, mode, rest, mut entry) in &mut cloths {
        let mode = mode.copied().unwrap_or_default();
        entry.params.self_collides = u32::from(mode != SelfCollision::Off && entry.needs_params());
        if mode != SelfCollision::Surface
            || !entry.is_running
            || !backend.request_kernels(KernelGroup::Surface)
        {
            continue;
        }
        if surface_triangles + rest.triangle_count() > MOST_SURFACE_TRIANGLES {
            let what = "triangles in `SelfCollision::Surface`";
            reporter.report(
                Some(entity),
                &ClothProblem::TooMany { what, limit: MOST_SURFACE_TRIANGLES },
            );
            continue;
        }
        surface_triangles += rest.triangle_count();
        let Some(cell) = rest.resolution.cell() else { continue };
        entry.add_demand(SubstepDemand::OF_SURFACE);
        if entry.needs_params() {
            entry.params.surface_thickness =
                least_surface_thickness(cell).max(entry.params.thickness);
        }
    }
}

/// In m: a surface's least thickness, for particles whose mean size is `cell`. As against colliders, thin fabric keeps
/// a fifth of that size, up to 2 mm. Coarse cloth keeps a tenth, without which its contacts are too shallow to hold a
/// heap.
fn least_surface_thickness(cell: f32) -> f32 {
    (0.2 * cell).min(0.002).max(0.1 * cell)
}

/// A surface's particles collide only with those of a cloth that has none.
fn skip_needless_contacts(mut entries: Query<&mut FrameEntry>, backend: Res<Backend>) {
    let has_particle_contacts =
        |it: &ClothParams| it.step_kind != 0 && it.self_collides != 0 && !it.has_surface();
    if !entries.iter().any(|it| has_particle_contacts(&it.params))
        || !backend.request_kernels(KernelGroup::Contacts)
    {
        entries.iter_mut().for_each(|mut it| it.params.self_collides = 0);
    }
}
