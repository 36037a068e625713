//! Cuts a frame's work down to an allowance, the least visible first.
//!
//! Each way to save shows more than the one before, and is used only once that has not been enough.

use bevy::platform::collections::HashMap;

use super::{islands::IslandBuilder, overload::Allowance};
use crate::cloth::components::ClothActivity;

/// A cloth that takes steps, or all those of one island.
#[derive(Clone, Copy)]
pub(super) struct Burden {
    /// The index of one of its nodes that are awake.
    pub node: usize,
    /// The work of one step.
    pub work: f32,
    pub can_be_halved: bool,
    pub needs_every_step: bool,
    pub can_pause: bool,
    /// A collider moves near it, and would pass through it while it paused.
    pub is_swept: bool,
    /// That collider may be all that holds it up.
    pub is_carried: bool,
    /// It is in view, or the game reads it.
    pub is_noticed: bool,
    pub prominence: f32,
    pub paused_frames: u32,
}

impl Burden {
    /// Cloths that can touch take the same substeps, so one that cannot be halved keeps all from it.
    fn with(self, other: Self) -> Self {
        Self {
            node: self.node,
            work: self.work + other.work,
            can_be_halved: self.can_be_halved && other.can_be_halved,
            needs_every_step: self.needs_every_step || other.needs_every_step,
            can_pause: self.can_pause && other.can_pause,
            is_swept: self.is_swept || other.is_swept,
            is_carried: self.is_carried || other.is_carried,
            is_noticed: self.is_noticed || other.is_noticed,
            prominence: self.prominence.max(other.prominence),
            paused_frames: self.paused_frames.max(other.paused_frames),
        }
    }
}

/// What an island is left with.
struct Ration {
    burden: Burden,
    is_halved: bool,
    steps: usize,
}

impl Ration {
    fn work(&self) -> f32 {
        self.burden.work * self.steps as f32 * if self.is_halved { 0.5 } else { 1.0 }
    }
}

/// Has one island after another `save`, until the `work` that is left is within `most`.
fn cut(rations: &mut [Ration], work: &mut f32, most: f32, save: impl Fn(&mut Ration)) {
    for ration in rations {
        if *work > most {
            *work -= ration.work();
            save(ration);
            *work += ration.work();
        }
    }
}

/// Lowers the activities of the nodes in a frame of so many `ticks`, and says whether any had to be.
pub(super) fn shed(
    burdens: Vec<Burden>,
    islands: &mut IslandBuilder,
    ticks: usize,
    allowance: Allowance,
) -> bool {
    let mut work: f32 = burdens.iter().map(|it| it.work * ticks as f32).sum();
    let mut by_root: HashMap<usize, Burden> = HashMap::default();
    for burden in burdens {
        let node = islands.root_of(burden.node);
        by_root
            .entry(node)
            .and_modify(|it| *it = it.with(burden))
            .or_insert(Burden { node, ..burden });
    }
    let sheddable = by_root.into_values().filter(|it| !it.needs_every_step);
    let mut rations: Vec<Ration> =
        sheddable.map(|burden| Ration { burden, is_halved: false, steps: ticks }).collect();
    let sort = |rations: &mut [Ration], rank: fn(&Burden) -> f32| {
        rations.sort_unstable_by(|a, b| {
            rank(&a.burden).total_cmp(&rank(&b.burden)).then(a.burden.node.cmp(&b.burden.node))
        });
    };
    let pause_if = |may: fn(&Burden) -> bool| {
        move |it: &mut Ration| it.steps *= usize::from(!(it.burden.can_pause && may(&it.burden)))
    };

    sort(&mut rations, |it| it.prominence);
    cut(&mut rations, &mut work, allowance.work, pause_if(|it| !it.is_noticed && !it.is_carried));
    cut(&mut rations, &mut work, allowance.work, |it| it.is_halved = it.burden.can_be_halved);
    cut(&mut rations, &mut work, allowance.work, |it| it.steps = it.steps.min(1));
    // Islands take turns to pause, the faint ones more often. The one that is most due never does.
    sort(&mut rations, |it| it.prominence * (1.0 + it.paused_frames as f32).powi(2));
    let others = rations.iter().rposition(|it| it.steps > 0).unwrap_or(0);
    cut(&mut rations[..others], &mut work, allowance.before_pausing, pause_if(|it| !it.is_swept));
    cut(&mut rations[..others], &mut work, allowance.at_any_cost, pause_if(|_| true));

    rations.retain(|it| it.is_halved || it.steps < ticks);
    rations.sort_unstable_by_key(|it| it.burden.node);
    for id in 0..islands.nodes.len() {
        if let Ok(index) = rations.binary_search_by_key(&islands.root_of(id), |it| it.burden.node) {
            let (node, ration) = (&mut islands.nodes[id], &rations[index]);
            node.is_halved |= ration.is_halved;
            node.activity = match ration.steps {
                0 => ClothActivity::Paused,
                steps if steps < ticks => ClothActivity::Lagging,
                _ => ClothActivity::Distant,
            };
        }
    }
    !rations.is_empty()
}
