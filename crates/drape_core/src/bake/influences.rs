//! Which anchors move a point, and by how much.

/// Skinning weights over anchors. The heaviest come first, and they add up to one.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Influences {
    pub anchors: [u16; 4],
    pub weights: [f32; 4],
}

impl Influences {
    pub fn only(anchor: u16) -> Self {
        Self { anchors: [anchor; 4], weights: [1.0, 0.0, 0.0, 0.0] }
    }

    /// The four heaviest of `parts`, in which an anchor may repeat. With none, anchor 0 has all the weight.
    pub fn blend(parts: impl IntoIterator<Item = (u16, f32)>) -> Self {
        let mut sums: Vec<(u16, f32)> = Vec::new();
        for (anchor, weight) in parts.into_iter().filter(|it| it.1 > 0.0 && it.1.is_finite()) {
            match sums.iter_mut().find(|it| it.0 == anchor) {
                Some(sum) => sum.1 += weight,
                None => sums.push((anchor, weight)),
            }
        }
        sums.sort_by(|a, b| b.1.total_cmp(&a.1));
        sums.truncate(4);
        let total: f32 = sums.iter().map(|it| it.1).sum();
        let mut blended = Self::only(sums.first().map_or(0, |it| it.0));
        for (k, (anchor, weight)) in sums.into_iter().enumerate() {
            (blended.anchors[k], blended.weights[k]) = (anchor, weight / total);
        }
        blended
    }

    /// Each anchor that has weight, with that weight.
    #[inline]
    pub fn parts(self) -> impl Iterator<Item = (u16, f32)> {
        self.anchors.into_iter().zip(self.weights).take_while(|it| it.1 > 0.0)
    }
}
