//! Lists of lists in two flat arrays: compressed sparse rows (CSR).

/// One row of values for each dense key, in the order given.
#[derive(Debug, Clone, Default)]
pub struct Csr<T> {
    /// Where each row starts in `values`, and then where the last one ends.
    starts: Vec<u32>,
    values: Vec<T>,
}

impl<T: Copy + Default> Csr<T> {
    pub fn new(key_count: usize, pairs: impl Iterator<Item = (u32, T)> + Clone) -> Self {
        let mut starts = vec![0; key_count + 1];
        for (key, _) in pairs.clone() {
            starts[key as usize + 1] += 1;
        }
        for key in 0..key_count {
            starts[key + 1] += starts[key];
        }
        let mut values = vec![T::default(); starts[key_count] as usize];
        let mut next = starts.clone();
        for (key, value) in pairs {
            values[next[key as usize] as usize] = value;
            next[key as usize] += 1;
        }
        Self { starts, values }
    }

    /// The size of both arrays.
    pub fn bytes(&self) -> usize {
        size_of_val(&self.starts[..]) + size_of_val(&self.values[..])
    }

    /// The row of `key`.
    pub fn of(&self, key: u32) -> &[T] {
        &self.values[self.starts[key as usize] as usize..self.starts[key as usize + 1] as usize]
    }
}

impl Csr<[u32; 2]> {
    /// For each point, the next two corners of every triangle around it.
    pub fn fans(point_count: usize, triangles: &[[u32; 3]]) -> Self {
        let corners =
            triangles.iter().flat_map(|&[a, b, c]| [(a, [b, c]), (b, [c, a]), (c, [a, b])]);
        Self::new(point_count, corners)
    }
}

impl Csr<u32> {
    /// For each point, the other end of every link.
    pub fn linked(point_count: usize, links: impl Iterator<Item = [u32; 2]> + Clone) -> Self {
        Self::new(point_count, links.flat_map(|[a, b]| [(a, b), (b, a)]))
    }
}
