//! Hands a body's proxy offset over to its physics engine. That is how far the solver's copy of the body is ahead
//! of the engine's.
//!
//! The proxy offset is known only as of some steps ago. It is carried forward with the cloth's recent force and the
//! pushes since, and each tick's push is that force plus a share of what is then left. So a body at rest is
//! pushed by just its weight, and no impulse is lost or counted twice.

use std::collections::VecDeque;

use bevy::prelude::*;
use drape_core::abi::ProxyOffset;

use crate::cloth::components::ClothPush;

/// With this many pushes unanswered, the solver has stopped.
const LONGEST_SILENCE: usize = 4096;

/// One body's link between the solver and its engine.
pub(super) struct Coupling {
    pub entity: Entity,
    pub id: u32,
    pub is_hindered: bool,
    /// The linear channel, and then the angular one.
    channels: [Channel; 2],
    /// The pushes since the proxy offset was measured.
    pushes: VecDeque<PastPush>,
}

/// The proxy offset's linear or angular part, as last measured.
#[derive(Clone, Copy, Default)]
struct Channel {
    offset: Vec3,
    velocity: Vec3,
    /// What the cloth does to the body, smoothed.
    acceleration: Vec3,
}

/// One tick's push, by channel.
struct PastPush {
    /// The number of steps before this push's own.
    step: u64,
    seconds: f32,
    accelerations: [Vec3; 2],
    shifts: [Vec3; 2],
}

/// The shares that a step takes on: of the proxy offset's velocity, of its offset, and of a change of force.
struct Gains {
    velocity: f32,
    offset: f32,
    force: f32,
}

impl Coupling {
    pub fn new(entity: Entity, id: u32) -> Self {
        Self { entity, id, is_hindered: false, channels: default(), pushes: default() }
    }

    /// `queued_steps` is the number that the solver has been given. It cannot have answered for any later one.
    pub fn is_stale(&self, queued_steps: u64) -> bool {
        self.pushes.partition_point(|it| it.step < queued_steps) >= LONGEST_SILENCE
    }

    /// A hindered body is heavier than the solver's copy, which closes a loop through the delay. The low
    /// gains keep that stable where it is up to about five times as heavy.
    fn gains(&self) -> Gains {
        let delay = self.pushes.len().max(1) as f32;
        match self.is_hindered {
            true => Gains { velocity: delay.recip().min(0.7), offset: 0.02, force: 0.02 },
            false => {
                let share = (1.5 / delay).min(0.7);
                Gains { velocity: share, offset: share, force: 0.5 * share }
            }
        }
    }

    /// Takes in the proxy offset as it was after `steps` steps.
    pub fn measure(&mut self, steps: u64, proxy_offset: &ProxyOffset) {
        let count = self.pushes.partition_point(|it| it.step < steps);
        if count == 0
            || proxy_offset.id != self.id
            || !(proxy_offset.shift + proxy_offset.turn + proxy_offset.velocity + proxy_offset.spin)
                .is_finite()
        {
            return;
        }
        let share = 1.0 - (1.0 - self.gains().force).powi(count as i32);
        let answered = self.pushes.range(..count);
        let seconds: f32 = answered.clone().map(|it| it.seconds).sum();
        for (k, (offset, velocity)) in
            [(proxy_offset.shift, proxy_offset.velocity), (proxy_offset.turn, proxy_offset.spin)]
                .into_iter()
                .enumerate()
        {
            let (before, given): (_, Vec3) = (
                self.channels[k],
                answered.clone().map(|it| it.accelerations[k] * it.seconds).sum(),
            );
            let mean = (velocity - before.velocity + given) / seconds;
            self.channels[k] =
                Channel { offset, velocity, acceleration: before.acceleration.lerp(mean, share) };
        }
        self.pushes.drain(..count);
    }

    /// The push of the step that follows `step` others.
    pub fn plan(&mut self, step: u64, seconds: f32) -> ClothPush {
        self.pushes.retain(|it| it.step < step);
        self.pushes.push_back(PastPush {
            step,
            seconds,
            accelerations: default(),
            shifts: default(),
        });
        let (gains, last) = (self.gains(), self.pushes.len() - 1);
        for (k, Channel { mut offset, mut velocity, acceleration }) in
            self.channels.into_iter().enumerate()
        {
            for given in self.pushes.range(..last) {
                let gained = (acceleration - given.accelerations[k]) * given.seconds;
                offset += (velocity + 0.5 * gained) * given.seconds - given.shifts[k];
                velocity += gained;
            }
            let (handed, own) = (gains.velocity * velocity, &mut self.pushes[last]);
            own.accelerations[k] = acceleration + handed / seconds;
            own.shifts[k] = gains.offset * (offset + (velocity - 0.5 * handed) * seconds);
        }
        self.push_of(step)
    }

    pub fn push_of(&self, step: u64) -> ClothPush {
        self.pushes.iter().rfind(|it| it.step == step).map_or_else(default, |it| {
            let ([acceleration, angular_acceleration], [shift, turn]) =
                (it.accelerations, it.shifts);
            ClothPush { acceleration, angular_acceleration, shift, turn }
        })
    }
}
