//! Draws bodies between their last two steps. Only `GlobalTransform`s change, so the game's logic still finds each
//! `Transform` where the simulation has it.

use bevy::{math::Affine3A, prelude::*};

use super::{placements::Placements, world::CircleWorld};

/// A body is as the last step left it within this share of that step's move. A child's place is rounded.
const UNMOVED: f32 = 0.01;

/// The bodies whose `GlobalTransform`s differ from their `Transform`s.
#[derive(Resource, Default)]
pub struct Smoothed(Vec<Entity>);

/// Has Bevy's propagation restore the smoothed bodies and their descendants.
pub fn undo_smoothing(mut smoothed: ResMut<Smoothed>, mut transforms: Query<&mut Transform>) {
    let mut transforms = transforms.iter_many_mut(smoothed.0.drain(..));
    while let Some(mut transform) = transforms.fetch_next() {
        transform.set_changed();
    }
}

pub fn smooth(
    world: Res<CircleWorld>,
    placements: Res<Placements>,
    time: Res<Time<Fixed>>,
    mut smoothed: ResMut<Smoothed>,
    mut globals: Query<(&mut GlobalTransform, Option<&Children>)>,
    mut descendants: Local<Vec<Entity>>,
) {
    // A game may pause the steps with a run condition, while the ticks go on.
    if !world.settings.interpolates || placements.stepped_at != time.elapsed() {
        return;
    }
    let (state, lag) = (&world.physics.circles, (1.0 - time.overstep_fraction()).max(0.0));
    for (slot, travel) in
        state.travels.iter().enumerate().filter(|it| it.1.shift != Vec2::ZERO || it.1.turn != 0.0)
    {
        let body = world.slots.entity(slot as u32);
        let Ok((mut global, children)) = globals.get_mut(body) else { continue };
        // A body that the game has put elsewhere since the step is drawn there.
        let (position, rounding) = (global.translation().truncate(), 8.0 * f32::EPSILON);
        let tolerance = UNMOVED * travel.shift.length() + rounding * position.length();
        let is_turned = || {
            let turned = placements.facings[slot].angle_to(global.affine().x_axis.truncate());
            // A negative scale reverses the axis.
            turned.sin().abs() > UNMOVED * travel.turn.abs() + rounding
        };
        if position.distance(placements.shown(slot)) > tolerance
            || (!state.bodies[slot].is_free() && is_turned())
        {
            continue;
        }
        let turn = Affine3A::from_rotation_z(-lag * travel.turn);
        let drawn = (position - lag * travel.shift).extend(0.0);
        let back = Affine3A {
            translation: (drawn - turn.transform_vector3(position.extend(0.0))).into(),
            ..turn
        };
        let translation = drawn.with_z(global.translation().z).into();
        *global = Affine3A { translation, matrix3: turn.matrix3 * global.affine().matrix3 }.into();
        smoothed.0.push(body);
        descendants.extend(children.into_iter().flatten());
        while let Some(entity) = descendants.pop() {
            // A body among them has its own travel.
            if let (None, Ok((mut global, children))) =
                (world.slots.slot(entity), globals.get_mut(entity))
            {
                *global = (back * global.affine()).into();
                descendants.extend(children.into_iter().flatten());
            }
        }
    }
}
