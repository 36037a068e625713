//! Cuts each triangle into four.

use bevy_platform::collections::HashMap;

/// One level of midpoint subdivision, as topology alone.
pub struct Subdivision {
    /// For each new vertex, the two that it lies between. New vertices follow the old ones.
    pub parents: Vec<[u32; 2]>,
    /// Three vertices for each new triangle.
    pub indices: Vec<u32>,
}

impl Subdivision {
    pub fn new(faces: &[[u32; 3]], vertex_count: usize) -> Self {
        let (mut parents, mut indices) = (Vec::new(), Vec::new());
        let mut middles: HashMap<[u32; 2], u32> = HashMap::default();
        for &[a, b, c] in faces {
            let [ab, bc, ca] = [[a, b], [b, c], [c, a]].map(|[start, end]| {
                *middles.entry([start.min(end), start.max(end)]).or_insert_with(|| {
                    parents.push([start, end]);
                    (vertex_count + parents.len() - 1) as u32
                })
            });
            indices.extend([a, ab, ca, ab, b, bc, ca, bc, c, ab, bc, ca]);
        }
        Self { parents, indices }
    }
}

/// Gives each new vertex a value, unless the old ones have none.
pub fn extend_between<T: Copy>(values: &mut Vec<T>, parents: &[[u32; 2]], mix: impl Fn(T, T) -> T) {
    if !values.is_empty() {
        for &[start, end] in parents {
            values.push(mix(values[start as usize], values[end as usize]));
        }
    }
}
