//! Union-find over the numbers from zero.

/// Each set goes by its least member, its *root*.
#[derive(Default)]
pub struct DisjointSets {
    /// For each member, a lesser one in its set, or itself.
    parents: Vec<u32>,
}

impl DisjointSets {
    /// Starts again with `count` sets of one member each.
    pub fn reset(&mut self, count: usize) {
        self.parents.clear();
        self.parents.extend(0..count as u32);
    }

    pub fn root_of(&mut self, mut member: usize) -> usize {
        while self.parents[member] as usize != member {
            self.parents[member] = self.parents[self.parents[member] as usize];
            member = self.parents[member] as usize;
        }
        member
    }

    pub fn join(&mut self, members: [usize; 2]) {
        let [a, b] = members.map(|it| self.root_of(it));
        self.parents[a.max(b)] = a.min(b) as u32;
    }
}
