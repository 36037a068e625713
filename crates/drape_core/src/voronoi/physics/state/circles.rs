//! All bodies by slot, and the changes that the game makes to them.

use std::collections::{BTreeMap, BTreeSet};

use bevy_math::{DVec2, Vec2};

use super::{
    body::{Activity, Body, Layers, Shape, Travel},
    landing::Landings,
    segment::Segment,
    walls::WALLS,
};
use crate::voronoi::primitives::{Disc, rows::Row, site::MedianDisc};

/// The slots in one job of a pass over all bodies.
pub(crate) const SLOTS_PER_JOB: usize = 4096;

/// All circles and segments, by slot. The first [`WALLS`] bodies are the walls. Only circles have discs.
pub struct Circles {
    pub discs: Vec<Disc>,
    pub bodies: Vec<Body>,
    pub travels: Vec<Travel>,
    pub layers: Vec<Layers>,
    pub segments: BTreeMap<u32, Segment>,
    /// The circles that are sensors.
    pub(crate) sensors: BTreeSet<u32>,
    /// The bodies that the game has changed since the last step.
    pub(crate) changed: Vec<u32>,
    /// The fixed bodies that move or turn in this step, each with its travel and the place where it arrives.
    pub(crate) carried: Vec<(u32, Travel, DVec2)>,
    pub(crate) landings: Landings,
    /// Whether a segment or a sensor has changed since the last step.
    pub(crate) has_new_fixtures: bool,
    /// Whether a circle has become much lighter since the last step.
    pub(crate) has_lost_weight: bool,
    /// Whether any circle has had a rolling resistance.
    pub(crate) has_rolling: bool,
    /// Until some body has other layers than the default, none are looked up.
    has_layers: bool,
}

impl Default for Circles {
    fn default() -> Self {
        let count = WALLS as usize;
        Self {
            discs: vec![Disc::ABSENT; count],
            bodies: vec![Body::default(); count],
            travels: vec![Travel::default(); count],
            layers: vec![Layers::DEFAULT; count],
            segments: BTreeMap::new(),
            sensors: BTreeSet::new(),
            changed: Vec::new(),
            carried: Vec::new(),
            landings: Landings::default(),
            has_new_fixtures: false,
            has_lost_weight: false,
            has_rolling: false,
            has_layers: false,
        }
    }
}

impl Circles {
    /// Adds empty slots, up to `count` in all.
    pub fn grow(&mut self, count: usize) {
        self.discs.resize(count, Disc::ABSENT);
        self.bodies.resize(count, Body::default());
        self.travels.resize(count, Travel::default());
        self.layers.resize(count, Layers::DEFAULT);
    }

    pub fn set_circle(&mut self, slot: u32, disc: Disc, mut body: Body, layers: Layers) {
        let old = self.bodies[slot as usize];
        self.has_lost_weight |=
            old.shape == Shape::Circle && body.inverse_mass > 2.0 * old.inverse_mass;
        self.has_new_fixtures |= old.is_sensor || body.is_sensor || old.shape == Shape::Segment;
        if old.shape == Shape::Segment {
            self.segments.remove(&slot);
        }
        if body.is_sensor {
            self.sensors.insert(slot);
        } else if old.is_sensor {
            self.sensors.remove(&slot);
        }
        // A crowd keeps its members under the game's forces. The next step wakes a sleeper, with its patch.
        let stays_crowded = old.activity == Activity::Crowded && body.is_free();
        body.activity = if stays_crowded { Activity::Crowded } else { Activity::Awake };
        (self.discs[slot as usize], self.bodies[slot as usize]) = (disc, body);
        (self.travels[slot as usize], self.layers[slot as usize]) = (Travel::default(), layers);
        self.has_layers |= layers != Layers::DEFAULT;
        self.has_rolling |= body.rolling_resistance > 0.0;
        self.changed.push(slot);
    }

    pub fn set_segment(&mut self, slot: u32, segment: Segment, is_sensor: bool, layers: Layers) {
        self.set_circle(slot, Disc::ABSENT, Body::default(), layers);
        self.bodies[slot as usize] = Body { shape: Shape::Segment, is_sensor, ..Body::default() };
        self.segments.insert(slot, segment);
        self.has_new_fixtures = true;
    }

    pub fn remove(&mut self, slot: u32) {
        if self.bodies[slot as usize].shape != Shape::None {
            self.set_circle(slot, Disc::ABSENT, Body::default(), Layers::DEFAULT);
        }
    }

    /// Has a fixed body, which is set where it stood, go `to` a place in this step. `turn` is in radians.
    pub fn carry(&mut self, slot: u32, shift: Vec2, turn: f32, to: DVec2) {
        self.carried.push((slot, Travel { shift, turn, rested: 0.0 }, to));
    }

    /// Leaves the carried bodies at rest where they were to go.
    pub(crate) fn set_down(&mut self) {
        for (slot, _, to) in self.carried.drain(..) {
            if let Some(segment) = self.segments.get_mut(&slot) {
                *segment = Segment { moves: [DVec2::ZERO; 2], ..segment.at(1.0) };
            } else {
                self.discs[slot as usize].center = to;
            }
            let body = &mut self.bodies[slot as usize];
            (body.velocity, body.rim_speed) = (Vec2::ZERO, 0.0);
            self.has_new_fixtures |= body.is_sensor || body.shape == Shape::Segment;
        }
    }

    /// Moves each body to the slot that `moves` gives it, or drops it.
    pub(crate) fn renumber(&mut self, moves: &[Option<u32>]) {
        keep_moved(&mut self.discs, moves);
        keep_moved(&mut self.bodies, moves);
        keep_moved(&mut self.travels, moves);
        keep_moved(&mut self.layers, moves);
        let segments = self.segments.iter();
        self.segments =
            segments.filter_map(|(&slot, &it)| Some((moves[slot as usize]?, it))).collect();
        self.sensors = self.sensors.iter().filter_map(|&slot| moves[slot as usize]).collect();
        self.has_new_fixtures = true;
    }

    #[inline]
    pub(crate) fn share_a_layer(&self, first: u32, second: u32) -> bool {
        !self.has_layers || self.layers[first as usize].meets(self.layers[second as usize])
    }

    /// Whether two bodies bounce off each other. A wall is first, and holds every free circle.
    #[inline]
    pub(crate) fn collide(&self, first: u32, second: u32) -> bool {
        let (a, b) = (&self.bodies[first as usize], &self.bodies[second as usize]);
        if first < WALLS {
            return b.is_free();
        }
        a.struck_kinds() & b.kind() != 0 && self.share_a_layer(first, second)
    }

    /// Whether one body is a sensor that reports the other.
    pub(crate) fn sense(&self, first: u32, second: u32) -> bool {
        let (a, b) = (&self.bodies[first as usize], &self.bodies[second as usize]);
        a.is_sensor != b.is_sensor
            && (a.is_free() || b.is_free())
            && self.share_a_layer(first, second)
    }

    /// Of a sample.
    pub(crate) fn median_radius(&self) -> f32 {
        MedianDisc::of(&self.discs).radius as f32
    }

    /// Two bodies in the order of their contact.
    #[inline]
    pub(crate) fn ordered(&self, a: u32, b: u32) -> [u32; 2] {
        let rank = |slot: u32| (self.bodies[slot as usize].shape == Shape::Circle, slot);
        if rank(a) < rank(b) { [a, b] } else { [b, a] }
    }

    /// A segment, or a circle as one of no length.
    pub(crate) fn outline(&self, slot: u32) -> Segment {
        let disc = || Segment::of_disc(&self.discs[slot as usize]);
        self.segments.get(&slot).copied().unwrap_or_else(disc)
    }

    /// The discs that have cells, which sensors do not. `spare` holds them if they are not all.
    pub fn solid_discs<'a>(&'a self, spare: &'a mut Vec<Disc>) -> &'a [Disc] {
        if self.sensors.is_empty() {
            return &self.discs;
        }
        spare.clone_from(&self.discs);
        self.sensors.iter().for_each(|&it| spare[it as usize] = Disc::ABSENT);
        spare
    }

    /// A body's motion as the solver holds it, to which a sleeping circle is fixed. A segment's is that of its part
    /// nearest to `point`, at `rate` steps a second.
    #[inline]
    pub(crate) fn motion_near(&self, slot: u32, point: DVec2, rate: f32) -> Row {
        let body = &self.bodies[slot as usize];
        if body.shape != Shape::Segment {
            return if body.is_asleep() { [0.0; 4] } else { body.motion() };
        }
        let velocity = self.segments[&slot].move_near(point).as_vec2() * rate;
        [velocity.x, velocity.y, 0.0, 0.0]
    }
}

/// Drops the items of the slots that `moves` closes.
pub fn keep_moved<T>(items: &mut Vec<T>, moves: &[Option<u32>]) {
    let mut moves = moves.iter();
    items.retain(|_| moves.next().is_some_and(Option::is_some));
}
