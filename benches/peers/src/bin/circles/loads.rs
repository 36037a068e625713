//! Times whole steps on one thread in the scenes that are easiest and hardest for a game.

use std::time::Instant;

use bevy::math::{Rect, Vec2};
use bevy_drape::prelude::*;
use drape_support::{
    circles::{CircleApp, Layout, RADIUS},
    timing::milliseconds,
};

pub struct Load {
    pub title: &'static str,
    layout: fn(usize) -> Layout,
    /// Steps before the timing starts, and steps timed.
    steps: [u32; 2],
}

pub const COUNTS: [usize; 2] = [10_000, 100_000];
pub const LOADS: [Load; 7] = [
    Load { title: "Pile, asleep", layout: Layout::pile, steps: [400, 100] },
    Load {
        title: "The same, under one circle in flight",
        layout: pile_and_ball,
        steps: [400, 100],
    },
    Load { title: "Pile, while it lands", layout: Layout::pile, steps: [0, 60] },
    Load { title: "Burst from one point", layout: Layout::burst, steps: [0, 20] },
    Load { title: "Row, half a radius apart", layout: row, steps: [0, 60] },
    Load { title: "Gas at 0.5 radius a step", layout: |it| hot_gas(it, 2.0), steps: [20, 20] },
    Load { title: "Gas at 2.5 radii a step", layout: |it| hot_gas(it, 10.0), steps: [5, 10] },
];

fn pile_and_ball(count: usize) -> Layout {
    let mut layout = Layout::pile(count);
    layout.settings.walls =
        layout.settings.walls.map(|it| Rect { max: it.max.with_y(f32::INFINITY), ..it });
    // It is still rising when the timing ends.
    layout.circles.push((Vec2::Y * 20.0, CircleBody::new(RADIUS), CircleVelocity::new(0.0, 100.0)));
    layout
}

fn row(count: usize) -> Layout {
    let circle = |index: usize| {
        (Vec2::X * 0.5 * RADIUS * index as f32, CircleBody::new(RADIUS), CircleVelocity::default())
    };
    let settings = CircleSettings::default().with_gravity(Vec2::ZERO);
    Layout { circles: (0..count).map(circle).collect(), settings }
}

fn hot_gas(count: usize, factor: f32) -> Layout {
    let mut layout = Layout::gas(count, 1.0);
    layout.circles.iter_mut().for_each(|it| it.2.linear *= factor);
    layout
}

impl Load {
    /// The median step and the longest, in ms.
    pub fn measure(&self, count: usize) -> [f64; 2] {
        let mut app = CircleApp::with(&(self.layout)(count));
        app.insert_resource(CircleThreads(Some(1)));
        app.run(self.steps[0]);
        let time = |_| {
            let start = Instant::now();
            app.run(1);
            milliseconds(start.elapsed())
        };
        let mut times: Vec<f64> = (0..self.steps[1]).map(time).collect();
        times.sort_by(f64::total_cmp);
        [times[times.len() / 2], times[times.len() - 1]]
    }
}
