//! Fills closed cloths with the gas of their `Pressure`.

use bevy::{ecs::entity_disabling::Disabled, prelude::*};

use crate::cloth::{
    components::{ClothProblem, Pressure},
    rest::RestData,
    runtime::{
        AddToStage, BuildState, BuildSystems, FrameEntry, FrameSystems, Reporter, SolverCloth,
    },
    solver::{Backend, KernelGroup},
};

pub(super) fn plugin(app: &mut App) {
    app.add_to_stage(BuildSystems::RequestRestarts, close_flattened_cloths)
        .add_to_stage(BuildSystems::Prepare, await_gas_kernels)
        .add_to_stage(FrameSystems::Parameters, inflate_cloths);
}

/// Gas needs both sides of a mesh that was taken for one thick sheet.
fn close_flattened_cloths(mut cloths: Query<(&mut BuildState, &RestData), With<Pressure>>) {
    for (mut state, rest) in &mut cloths {
        state.must_restart |= rest.is_modelled_closed();
    }
}

fn await_gas_kernels(mut cloths: Query<&mut BuildState, With<Pressure>>, backend: Res<Backend>) {
    cloths.iter_mut().for_each(|mut state| state.await_kernels(KernelGroup::Gas, &backend));
}

fn inflate_cloths(
    mut cloths: Query<
        (Entity, &Pressure, &SolverCloth, &RestData, &mut FrameEntry),
        Allow<Disabled>,
    >,
    backend: Res<Backend>,
    mut reporter: Reporter,
) {
    for (entity, pressure, cloth, rest, mut entry) in &mut cloths {
        let check = |it: &Pressure| {
            it.check().and(cloth.packed.volume.map(|_| ()).ok_or(ClothProblem::NotClosed))
        };
        // A tear lets the gas out.
        let pressure = reporter.checked(entity, (!rest.is_torn()).then_some(pressure), check);
        let Some(Pressure { gauge, ambient }) =
            pressure.filter(|_| backend.request_kernels(KernelGroup::Gas))
        else {
            continue;
        };
        let is_filled = gauge + ambient > 0.0;
        if is_filled {
            let density = cloth.packed.own_density.unwrap_or(entry.fabric.density);
            entry.add_demand(rest.resolution.demand(0.0, Some(gauge / density)));
        }
        if is_filled && entry.needs_params() {
            let params = &mut entry.params;
            (params.gas_pressure, params.ambient_pressure) = (gauge + ambient, ambient);
            // The gas holds the cloth's shape, and tethers would only keep it from swelling.
            params.tether_stiffness = 0.0;
        }
    }
}
