//! Rolling resistance: a torque against two bodies' turning on each other, of up to the resistance times the load
//! times the smaller radius. Few contacts ask for it, so it is solved a contact at a time.

use super::{batch::Batch, coloring::Entry};
use crate::{
    simd::lanes::LANES,
    voronoi::{
        physics::{
            contacts::Contact,
            state::{Circles, Shape},
        },
        primitives::rows::Row,
    },
};

pub(super) struct RollingContact {
    entry: Entry,
    /// The contact's lane, counted over all batches.
    lane: usize,
    /// The smaller radius over each body's, which turns rim speeds into one measure of spin. The first is negated.
    ratios: [f32; 2],
    resistance: f32,
    impulse: f32,
}

impl RollingContact {
    /// `None` for a contact without resistance. Applies the warm start, for substeps of `seconds`.
    pub fn start(
        entry: Entry,
        lane: usize,
        contact: &Contact,
        circles: &Circles,
        motions: &mut [Row],
        seconds: f32,
    ) -> Option<Self> {
        let [first, second] = contact.bodies.map(|it| &circles.bodies[it as usize]);
        let (resistance, ratios) = if first.shape == Shape::Circle {
            let [a, b] = contact.bodies.map(|it| circles.discs[it as usize].radius);
            let mean = first.rolling_resistance.midpoint(second.rolling_resistance);
            (mean, [-(a.min(b) / a) as f32, (a.min(b) / b) as f32])
        } else {
            (second.rolling_resistance, [0.0, 1.0])
        };
        (resistance > 0.0).then(|| {
            let mut rolling = Self { entry, lane, ratios, resistance, impulse: 0.0 };
            rolling.set_impulse(contact.rolling_load * seconds, motions);
            rolling
        })
    }

    #[inline]
    pub fn solve(&mut self, batches: &[Batch], motions: &mut [Row]) {
        let [a, b] = self.entry.places.map(|it| motions[it as usize]);
        let spin = a[2] * self.ratios[0] + b[2] * self.ratios[1];
        let response = 2.0 * (a[3] * self.ratios[0].powi(2) + b[3] * self.ratios[1].powi(2));
        let most = self.resistance * batches[self.lane / LANES].push(self.lane % LANES);
        let wanted = self.impulse - spin / response.max(f32::MIN_POSITIVE);
        self.set_impulse(wanted.max(-most).min(most), motions);
    }

    #[inline]
    fn set_impulse(&mut self, impulse: f32, motions: &mut [Row]) {
        let change = impulse - std::mem::replace(&mut self.impulse, impulse);
        for (place, ratio) in self.entry.places.into_iter().zip(self.ratios) {
            let motion = &mut motions[place as usize];
            motion[2] += 2.0 * motion[3] * ratio * change;
        }
    }

    pub fn finish(&self, contacts: &mut [Contact], seconds: f32) {
        contacts[self.entry.contact as usize].rolling_load = self.impulse / seconds;
    }
}
