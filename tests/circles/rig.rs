//! What the tests share.

use bevy::prelude::*;
use bevy_drape::prelude::*;
use drape_support::circles::{CircleApp, Layout};

pub const DETECTORS: [CircleDetector; 3] =
    [CircleDetector::Diagram, CircleDetector::Grid, CircleDetector::BruteForce];

pub const FLOOR: Option<Rect> =
    Some(Rect { min: Vec2::new(f32::NEG_INFINITY, 0.0), max: Vec2::INFINITY });

#[derive(Resource)]
struct Heard<M>(Vec<M>);

fn listen<M: Message + Clone>(app: &mut App) {
    let keep =
        |mut new: MessageReader<M>, mut all: ResMut<Heard<M>>| all.0.extend(new.read().cloned());
    app.insert_resource(Heard::<M>(Vec::new())).add_systems(Last, keep);
}

#[derive(Deref, DerefMut)]
pub struct Rig(CircleApp);

impl Rig {
    pub fn new(gravity: f32, walls: Option<Rect>) -> Self {
        Self::with(
            CircleSettings::default().with_gravity(Vec2::NEG_Y * gravity).with_walls(walls),
            |_| (),
        )
    }

    pub fn with(settings: CircleSettings, configure: impl FnOnce(&mut App)) -> Self {
        Self(CircleApp::new(settings, |app| {
            listen::<CircleError>(app);
            listen::<CircleContactStarted>(app);
            listen::<CircleContactEnded>(app);
            configure(app);
        }))
    }

    pub fn of(layout: &Layout) -> (Self, Vec<Entity>) {
        let mut rig = Self::with(layout.settings, |_| ());
        let circles = layout.spawn(rig.world_mut());
        (rig, circles)
    }

    pub fn spawn(&mut self, body: CircleBody, [x, y]: [f32; 2], velocity: [f32; 2]) -> Entity {
        let velocity = CircleVelocity::new(velocity[0], velocity[1]);
        self.world_mut().spawn((body, Transform::from_xyz(x, y, 0.0), velocity)).id()
    }

    pub fn fixed(&mut self, body: CircleBody, position: [f32; 2]) -> Entity {
        let circle = self.spawn(body, position, [0.0; 2]);
        self.insert(circle, FixedCircle);
        circle
    }

    pub fn segment(&mut self, start: [f32; 2], end: [f32; 2]) -> Entity {
        self.world_mut().spawn(FixedSegment::new(start.into(), end.into())).id()
    }

    pub fn transform(&mut self, entity: Entity) -> Mut<'_, Transform> {
        self.world_mut().get_mut(entity).unwrap()
    }

    /// The deepest of the last step's contacts and their mean depth, in radii.
    pub fn depths(&self, radius: f32) -> [f32; 2] {
        let depths: Vec<_> = self.circles().contacts().map(|it| it.depth / radius).collect();
        [
            depths.iter().copied().fold(0.0, f32::max),
            depths.iter().sum::<f32>() / depths.len().max(1) as f32,
        ]
    }

    pub fn insert(&mut self, entity: Entity, bundle: impl Bundle) {
        self.world_mut().entity_mut(entity).insert(bundle);
    }

    pub fn position(&self, circle: Entity) -> Vec2 {
        self.world().get::<Transform>(circle).unwrap().translation.truncate()
    }

    pub fn velocity(&self, circle: Entity) -> CircleVelocity {
        *self.world().get(circle).unwrap()
    }

    pub fn circles(&self) -> &CircleWorld {
        self.world().resource()
    }

    pub fn settings(&mut self) -> Mut<'_, CircleSettings> {
        self.world_mut().resource_mut()
    }

    /// The messages since the last call.
    pub fn heard<M: Message>(&mut self) -> Vec<M> {
        std::mem::take(&mut self.world_mut().resource_mut::<Heard<M>>().0)
    }
}

#[track_caller]
pub fn assert_near(actual: f32, expected: f32, tolerance: f32) {
    assert!((actual - expected).abs() <= tolerance, "{actual} is not {expected} ± {tolerance}");
}

pub fn energy(layout: &Layout) -> f64 {
    let floor = layout.settings.walls.map_or(Vec2::ZERO, |it| it.min);
    let each = layout.circles.iter().map(|(position, body, velocity)| {
        let motion = 0.5 * velocity.linear.length_squared()
            + 0.25 * (velocity.angular * body.radius).powi(2);
        f64::from(body.mass() * (motion - layout.settings.gravity.dot(*position - floor)))
    });
    each.sum()
}
