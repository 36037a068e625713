//! A grid that is filled only in the steps in which a search along a path needs it.

use std::sync::{Mutex, OnceLock};

use super::grid::Grid;
use crate::sync::lock;

#[derive(Default)]
pub(super) struct LazyGrid {
    filled: OnceLock<Grid>,
    /// The memory of the last grid that was filled.
    spare: Mutex<Grid>,
}

impl LazyGrid {
    pub fn clear(&mut self) {
        if let Some(grid) = self.filled.take() {
            *lock(&self.spare) = grid;
        }
    }

    /// The first thread to ask fills the grid, and the others wait for it.
    pub fn get_or_fill(&self, fill: impl FnOnce(&mut Grid)) -> &Grid {
        self.filled.get_or_init(|| {
            let mut grid = std::mem::take(&mut *lock(&self.spare));
            grid.forget_sizes();
            fill(&mut grid);
            grid
        })
    }
}
