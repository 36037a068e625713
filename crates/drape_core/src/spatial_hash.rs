//! The CPU's spatial hash: a counting sort of points by the slots of their cells.

use bevy_math::{I64Vec3, IVec3, Vec3};

/// Why a spatial hash could not be made.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum SpatialHashError {
    /// The cell size is zero, negative or not finite.
    #[error("the spacing is {0}; give a finite cell size above zero, about the query radius")]
    InvalidSpacing(f32),
    /// The table has no slot.
    #[error("the table has no slots; give it about twice as many as there are points")]
    EmptyTable,
    /// A buffer or dispatch would pass the device's limits.
    #[error("the hash is larger than this device holds; ask for fewer points, slots or pairs")]
    TooLarge,
    /// The buffer of points is shorter than its stated count.
    #[error("the buffer is too short for the number of points; enlarge it or ask for fewer")]
    ShortBuffer,
    /// The pipelines have not compiled yet.
    #[error("the hash's shaders are still compiling; try again in a later frame")]
    NotReady,
    /// The device would not compile a kernel. The text has its name and the compiler's message.
    #[error(
        "the GPU rejected a shader; use `SpatialHash`, or update the driver. The kernel was {0}"
    )]
    Rejected(String),
}

/// A spatial hash on the CPU.
///
/// Results are exact: every point within the radius (inclusive), each once. Points that are not
/// finite are never found. Rebuilding reuses the memory.
///
/// ```
/// # use bevy_math::Vec3;
/// # use drape_core::spatial_hash::SpatialHash;
/// let mut hash = SpatialHash::new(0.5)?;
/// hash.create(&[Vec3::ZERO, Vec3::X * 0.4, Vec3::X * 3.0]);
/// assert_eq!(hash.query(Vec3::X * 2.8, 0.5).collect::<Vec<_>>(), [2]);
///
/// hash.query_all(0.5);
/// assert_eq!(hash.adjacent(0), [1]);
/// assert_eq!(hash.adjacent(1), [0]);
/// # Ok::<(), drape_core::spatial_hash::SpatialHashError>(())
/// ```
#[derive(Debug, Clone)]
pub struct SpatialHash {
    spacing: f32,
    fixed_table_size: Option<u32>,
    /// `slot_starts[s]..slot_starts[s + 1]` indexes `sorted_ids`.
    slot_starts: Vec<u32>,
    sorted_ids: Vec<u32>,
    points: Vec<Vec3>,
    /// Where each point's neighbours start in `adjacent_ids`.
    first_adjacent: Vec<u32>,
    adjacent_ids: Vec<u32>,
}

impl SpatialHash {
    /// An empty hash with cells `spacing` wide. Queries are fastest at about that radius.
    pub fn new(spacing: f32) -> Result<Self, SpatialHashError> {
        if !(spacing.is_finite() && spacing > 0.0) {
            return Err(SpatialHashError::InvalidSpacing(spacing));
        }
        Ok(Self {
            spacing,
            fixed_table_size: None,
            slot_starts: vec![0; 2],
            sorted_ids: Vec::new(),
            points: Vec::new(),
            first_adjacent: Vec::new(),
            adjacent_ids: Vec::new(),
        })
    }

    /// Like [`new`](Self::new), with a fixed number of slots in place of two for each point.
    pub fn with_table_size(spacing: f32, slots: u32) -> Result<Self, SpatialHashError> {
        if slots == 0 {
            return Err(SpatialHashError::EmptyTable);
        }
        Ok(Self { fixed_table_size: Some(slots), ..Self::new(spacing)? })
    }

    /// Replaces the contents with `points`, whose indices become their ids, and empties the
    /// adjacency lists.
    pub fn create(&mut self, points: &[Vec3]) {
        let slots = self.fixed_table_size.map_or(2 * points.len() + 1, |slots| slots as usize);
        points.clone_into(&mut self.points);
        self.first_adjacent.clear();
        self.adjacent_ids.clear();
        self.slot_starts.clear();
        self.slot_starts.resize(slots + 1, 0);
        self.sorted_ids.resize(points.len(), 0);

        for &point in points {
            let slot = self.slot(self.cell(point));
            self.slot_starts[slot] += 1;
        }
        let mut end = 0;
        for count in &mut self.slot_starts {
            end += *count;
            *count = end;
        }
        // Filling each slot backwards turns its end into its start.
        for (id, &point) in points.iter().enumerate().rev() {
            let slot = self.slot(self.cell(point));
            self.slot_starts[slot] -= 1;
            self.sorted_ids[self.slot_starts[slot] as usize] = id as u32;
        }
    }

    /// The ids of the points at most `radius` from `center`.
    pub fn query(&self, center: Vec3, radius: f32) -> impl Iterator<Item = u32> + '_ {
        let is_near = move |id: u32| {
            let point = self.points[id as usize];
            radius >= 0.0 && point.is_finite() && point.distance_squared(center) <= radius * radius
        };
        // The distance test rounds, and so accepts points a hair outside the exact box.
        let reach = radius * (1.0 + 4.0 * f32::EPSILON);
        let low = self.cell(center - reach).as_i64vec3();
        let span = (self.cell(center + reach).as_i64vec3() - low + 1).max(I64Vec3::ZERO);
        let cell_count = span.x.saturating_mul(span.y).saturating_mul(span.z);
        // A radius that covers more cells than there are points is cheaper by brute force.
        let (cells, scanned) = if cell_count > self.points.len().max(64) as i64 {
            (0, self.points.len() as u32)
        } else {
            (cell_count, 0)
        };

        (0..cells)
            .flat_map(move |n| {
                let offset = I64Vec3::new(n % span.x, n / span.x % span.y, n / (span.x * span.y));
                let cell = (low + offset).as_ivec3();
                let slot = self.slot(cell);
                self.sorted_ids
                    [self.slot_starts[slot] as usize..self.slot_starts[slot + 1] as usize]
                    .iter()
                    .copied()
                    // Two cells can share a slot: a point counts only when its own cell is visited.
                    .filter(move |&id| is_near(id) && self.cell(self.points[id as usize]) == cell)
            })
            .chain((0..scanned).filter(move |&id| is_near(id)))
    }

    /// Lists, for every point, the other points at most `radius` from it. Read the result with
    /// [`adjacent`](Self::adjacent).
    pub fn query_all(&mut self, radius: f32) {
        let mut adjacent_ids = std::mem::take(&mut self.adjacent_ids);
        adjacent_ids.clear();
        self.first_adjacent.clear();
        self.first_adjacent.push(0);
        for (id, &point) in self.points.iter().enumerate() {
            adjacent_ids.extend(self.query(point, radius).filter(|&other| other != id as u32));
            self.first_adjacent.push(adjacent_ids.len() as u32);
        }
        self.adjacent_ids = adjacent_ids;
    }

    /// The neighbours that the last [`query_all`](Self::query_all) found for `id`. Each pair is in
    /// both its points' lists. Empty for an unknown id.
    pub fn adjacent(&self, id: u32) -> &[u32] {
        match self.first_adjacent.get(id as usize..) {
            Some(&[start, end, ..]) => &self.adjacent_ids[start as usize..end as usize],
            _ => &[],
        }
    }

    fn cell(&self, point: Vec3) -> IVec3 {
        (point / self.spacing).floor().as_ivec3()
    }

    fn slot(&self, cell: IVec3) -> usize {
        let hash = cell.x.wrapping_mul(92_837_111)
            ^ cell.y.wrapping_mul(689_287_499)
            ^ cell.z.wrapping_mul(283_923_481);
        hash.unsigned_abs() as usize % (self.slot_starts.len() - 1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn queries_find_what_brute_force_does_however_many_cells_share_a_slot() {
        let mut rng = fastrand::Rng::with_seed(1);
        let points: Vec<Vec3> =
            (0..200).map(|_| Vec3::new(rng.f32(), rng.f32(), rng.f32()) - 0.5).collect();
        for slots in [1, 7, 400] {
            let mut hash = SpatialHash::with_table_size(0.2, slots).unwrap();
            hash.create(&points);
            for (&center, radius) in points.iter().zip([0.0, 0.1, 0.25, 2.0].repeat(5)) {
                let mut found: Vec<u32> = hash.query(center, radius).collect();
                found.sort_unstable();
                let is_near = |it: &u32| points[*it as usize].distance(center) <= radius;
                assert_eq!(found, Vec::from_iter((0..200).filter(is_near)));
            }
        }
    }
}
