//! The contacts of sensors, which report and do nothing else.

use crate::voronoi::physics::contacts::Contact;

#[derive(Default)]
pub struct Sensors {
    /// In order of bodies.
    pub current: Vec<Contact>,
    /// The bodies of the last step's contacts that this one lacks.
    pub ended: Vec<[u32; 2]>,
    /// What this step has sensed so far, the earliest first.
    pub found: Vec<Contact>,
}

impl Sensors {
    pub fn forget_changes(&mut self) {
        self.ended.clear();
        self.current.iter_mut().for_each(|it| it.was_touching = true);
    }

    /// Makes what was found the step's contacts.
    pub fn renew(&mut self) {
        self.found.sort_by_key(Contact::key);
        self.found.dedup_by_key(|it| it.key());
        self.found.iter_mut().for_each(|it| it.is_sensed = true);
        for last in self.current.drain(..) {
            match self.found.binary_search_by_key(&last.key(), Contact::key) {
                Ok(index) => self.found[index].was_touching = true,
                Err(_) => self.ended.push(last.bodies),
            }
        }
        std::mem::swap(&mut self.current, &mut self.found);
    }
}
