//! Has Avian's colliders act on cloth, and cloth push Avian's bodies.

mod bodies;
mod colliders;
mod coming;
mod owners;
mod precision;
mod rest_shapes;
mod shapes;
mod stacks;
mod supports;
mod waiting;

use avian3d::prelude::*;
use bevy::prelude::*;

use crate::{ClothClock, ClothSystems};

pub(crate) use colliders::AvianStandIn;

pub(crate) fn add_systems(app: &mut App) {
    let has_avian = || resource_exists::<Time<Physics>>;
    let mirror = (
        colliders::copy_cloth_layers,
        colliders::mark_figures,
        rest_shapes::disable_rest_shapes,
        colliders::mirror_colliders,
        colliders::measure_ground,
        bodies::enrol_bodies,
        coming::note_running_cloths,
    );
    let push = (bodies::accelerate_bodies, bodies::shift_bodies);
    // The ticks that follow a single step must not describe its bodies as held, since the frame takes it after them.
    let describe = (stacks::find_stacks, bodies::describe_bodies)
        .chain()
        .run_if(|clock: Res<ClothClock>| clock.is_ticking());
    app.register_type::<AvianStandIn>()
        .add_systems(
            PostUpdate,
            (mirror.chain().run_if(has_avian()))
                .after(TransformSystems::Propagate)
                .before(ClothSystems::Build),
        )
        .add_systems(
            FixedFirst,
            (waiting::hold_bodies, describe).chain().run_if(has_avian()).before(ClothSystems::Push),
        )
        .add_systems(
            PhysicsSchedule,
            (
                push.chain().before(PhysicsStepSystems::First),
                waiting::carry_held_bodies.after(PhysicsStepSystems::Last),
            )
                .ambiguous_with_all(),
        );
}
