//! The pass over all circles that starts a step: it gives each its zone, and finds the walls, segments and sensors
//! that it touches.

use bevy_math::DVec2;

use crate::voronoi::{
    physics::{
        contacts::{Contact, Cuts, Zone},
        state::{Body, Circles, Fixtures, SLOTS_PER_JOB, Segment, Shape, Step, kinds},
    },
    primitives::Disc,
};

/// A segment's end lies on another segment within this share of the radius of the circle that rolls over both.
const JOINT: f64 = 0.01;

#[derive(Default)]
pub struct Survey {
    findings: Vec<Findings>,
}

/// What one job found.
#[derive(Default)]
struct Findings {
    /// A wall or a segment, and a circle.
    pairs: Vec<[u32; 2]>,
    sensed: Vec<Contact>,
    /// The circles that stood beyond a wall, with their places inside.
    confined: Vec<(u32, Disc)>,
    /// The segments that one circle overlaps.
    segments: Vec<(u32, Segment)>,
}

impl Survey {
    /// Also brings in the circles that were put outside the walls.
    pub fn run(
        &mut self,
        circles: &mut Circles,
        fixtures: &Fixtures,
        cuts: &Cuts,
        zones: &mut Vec<Zone>,
        step: &Step,
    ) {
        zones.resize(circles.bodies.len(), Zone::STILL);
        self.findings.resize_with(zones.len().div_ceil(SLOTS_PER_JOB), Findings::default);
        let chunks = self.findings.iter_mut().zip(zones.chunks_mut(SLOTS_PER_JOB));
        step.jobs.each(chunks.enumerate(), |(job, (findings, zones))| {
            findings.survey(job * SLOTS_PER_JOB, zones, circles, fixtures, cuts, step);
        });
        for &(slot, disc) in self.findings.iter().flat_map(|it| &it.confined) {
            circles.discs[slot as usize] = disc;
        }
        for &slot in circles.changed.iter().filter(|&&it| !circles.bodies[it as usize].is_free()) {
            zones[slot as usize] = Zone::STIRRED;
        }
    }

    pub fn pairs(&self) -> impl Iterator<Item = &[[u32; 2]]> + Clone {
        self.findings.iter().map(|it| &it.pairs[..])
    }

    pub fn sensed(&self) -> impl Iterator<Item = &Contact> {
        self.findings.iter().flat_map(|it| &it.sensed)
    }
}

impl Findings {
    fn survey(
        &mut self,
        first: usize,
        zones: &mut [Zone],
        circles: &Circles,
        fixtures: &Fixtures,
        cuts: &Cuts,
        step: &Step,
    ) {
        self.pairs.clear();
        self.sensed.clear();
        self.confined.clear();
        let present = fixtures.tree.kinds();
        let for_sleepers = if fixtures.have_changed { present } else { present & kinds::SENSOR };
        let all = zones.iter_mut().zip(&circles.discs[first..]).zip(&circles.bodies[first..]);
        for (((zone, disc), body), slot) in all.zip(first as u32..) {
            let mut disc = *disc;
            let wanted = if body.is_awake() {
                if step.walls.is_near(&with_margin(disc, body, circles, step)) {
                    step.walls.confine(&mut disc);
                    self.confined.push((slot, disc));
                    let walls = step.walls.touched_by(&with_margin(disc, body, circles, step));
                    self.pairs.extend(walls.map(|wall| [wall, slot]));
                }
                *zone = cuts.zone_of(disc.center);
                present
            } else if body.is_free() {
                *zone = Zone::ASLEEP;
                if body.is_sensor { present } else { for_sleepers }
            } else {
                *zone = Zone::STILL;
                if body.shape == Shape::Circle { present & kinds::SENSOR } else { 0 }
            };
            let wanted = if body.is_sensor { wanted & kinds::SEGMENT } else { wanted };
            if wanted != 0 {
                self.meet_fixtures(slot, disc, wanted, circles, fixtures, step);
            }
        }
    }

    #[inline(never)]
    fn meet_fixtures(
        &mut self,
        slot: u32,
        disc: Disc,
        wanted: u8,
        circles: &Circles,
        fixtures: &Fixtures,
        step: &Step,
    ) {
        let filters = circles.layers[slot as usize].filters;
        self.segments.clear();
        let sought = with_margin(disc, &circles.bodies[slot as usize], circles, step);
        fixtures.tree.around(
            &sought,
            |it| it.kinds & wanted != 0 && it.memberships & filters != 0,
            |other| {
                let outline = circles.outline(other);
                let distance = outline.offset_of(disc.center).length() - outline.radius;
                if distance < sought.radius && circles.collide(other, slot) {
                    self.segments.push((other, outline));
                } else if distance < disc.radius && circles.sense(other, slot) {
                    let pair = circles.ordered(other, slot);
                    self.sensed.push(Contact::between(pair, circles, &step.walls));
                }
                true
            },
        );
        let is_exposed =
            |it: &&(u32, Segment)| !self.segments.iter().any(|other| hides(&other.1, &it.1, &disc));
        self.pairs.extend(self.segments.iter().filter(is_exposed).map(|it| [it.0, slot]));
    }
}

/// Walls and segments have no margin of their own, so the circle brings both.
#[inline]
fn with_margin(disc: Disc, body: &Body, circles: &Circles, step: &Step) -> Disc {
    Disc { radius: disc.radius + 2.0 * circles.landings.margin(&disc, body, step.seconds), ..disc }
}

/// Whether `disc` touches `segment` only at a point that is buried in `nearer`. At a joint, that end would be a bump.
fn hides(nearer: &Segment, segment: &Segment, disc: &Disc) -> bool {
    let gap = |it: &Segment, point: DVec2| it.offset_of(point).length() - it.radius;
    let point = disc.center - segment.offset_of(disc.center);
    gap(nearer, disc.center) < gap(segment, disc.center)
        && gap(nearer, point) + segment.radius < JOINT * disc.radius
}
