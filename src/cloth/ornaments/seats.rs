//! Finds the triangle that each attached entity sits on, and asks where its corners are drawn.

use bevy::{
    ecs::{entity::EntityHashMap, entity_disabling::Disabled},
    math::DVec3,
    prelude::*,
};

use crate::cloth::{
    components::{Cloth, ClothAttachment, ClothPlace, ClothPoint, ClothProblem},
    rest::RestData,
    runtime::{Progress, Reporter, SolverCloth, StateReadbacks},
    solver::ShownParticles,
};

/// `None` while the entity has no place on a running cloth.
#[derive(Component, Default)]
pub(super) struct Seat(pub Option<Triangle>);

#[derive(Clone, Copy)]
pub(super) struct Triangle {
    /// The `PackedCloth::revision` and the point that this was found for.
    source: (u64, ClothPoint),
    /// The corners in the solver order, and where they lie in `ShownParticles`.
    pub places: [u32; 3],
    pub first_shown: usize,
    pub weights: Vec3,
    /// The triangle's frame in the mesh at rest. A link has none.
    pub rest_frame: Option<Mat3>,
    /// Where the corners were last drawn, in the frame of the cloth's main anchor.
    pub last_drawn: [DVec3; 3],
}

/// The axes along a triangle's first edge, across that, and along its normal. `placing.wgsl` has the same.
pub(super) fn frame_of([a, b, c]: [Vec3; 3]) -> Option<Mat3> {
    let along = (b - a).try_normalize()?;
    let normal = along.cross((c - a).try_normalize()?).try_normalize()?;
    Some(Mat3::from_cols(along, normal.cross(along), normal))
}

impl Triangle {
    fn new(point: ClothPoint, cloth: &SolverCloth, rest: &RestData) -> Result<Self, ClothProblem> {
        let (mut corners, mut weights) = rest.corners_of(&point)?.ok_or(ClothProblem::InvalidValue {
            field: "ClothAttachment::point",
            value: if let ClothPlace::Vertex(it) = point.place { it as f32 } else { 0.0 },
            expected: "a vertex that is simulated; on a part that only follows a bone, be a child of that bone",
        })?;
        if let ClothPlace::Vertex(_) = point.place
            && let Some(&around) = rest.baked.triangles().iter().find(|it| it.contains(&corners[0]))
        {
            (corners, weights) = (around, around.map(|it| f32::from(it == corners[0])).into());
        }
        let weights = weights.max(Vec3::splat(1e-20));
        let local_from_rest = rest.local_from_rest();
        let at_rest = corners.map(|it| {
            local_from_rest.transform_vector3(rest.baked.positions[it as usize].as_dvec3())
        });
        Ok(Self {
            source: (cloth.packed.revision, point),
            places: corners.map(|it| cloth.packed.solver_index_of[it as usize]),
            first_shown: 0,
            last_drawn: corners.map(|it| rest.baked.pose_of(it).as_dvec3()),
            weights: weights / weights.element_sum(),
            rest_frame: frame_of(at_rest.map(|it| (it - at_rest[0]).as_vec3())),
        })
    }
}

pub(super) fn find_seats(
    mut commands: Commands,
    mut attached: Query<(Entity, &ClothAttachment, &mut Seat)>,
    cloths: Query<Option<(&SolverCloth, &RestData)>, (With<Cloth>, Allow<Disabled>)>,
    mut probed: Query<(Entity, &mut ShownParticles), Allow<Disabled>>,
    mut reporter: Reporter,
) {
    let mut wanted: EntityHashMap<Vec<u32>> = default();
    for (entity, attachment, mut seat) in &mut attached {
        let known = seat.0.take();
        let Ok(built) = cloths.get(attachment.cloth) else {
            commands.entity(entity).try_remove::<ClothAttachment>();
            continue;
        };
        let Some((cloth, rest)) = built else { continue };
        let known = known.filter(|it| it.source == (cloth.packed.revision, attachment.point));
        match attachment
            .check()
            .and_then(|()| known.map_or_else(|| Triangle::new(attachment.point, cloth, rest), Ok))
        {
            Ok(triangle) => {
                let places = wanted.entry(attachment.cloth).or_default();
                seat.0 = Some(Triangle { first_shown: places.len(), ..triangle });
                places.extend(triangle.places);
            }
            Err(problem) => reporter.report(Some(entity), &problem),
        }
    }
    for (cloth, mut shown) in &mut probed {
        match wanted.remove(&cloth) {
            Some(places) if places == shown.places => shown.are_on_device = false,
            Some(places) => *shown = ShownParticles { places, ..default() },
            None => _ = commands.entity(cloth).try_remove::<ShownParticles>(),
        }
    }
    for (cloth, places) in wanted {
        commands.entity(cloth).try_insert(ShownParticles { places, ..default() });
    }
}

/// Asks for the particles of each such cloth, unless it sleeps as they were last read.
pub(super) fn watch_seats(
    mut cloths: Query<(&SolverCloth, &Progress, &mut StateReadbacks), With<ShownParticles>>,
) {
    for (cloth, progress, mut readbacks) in &mut cloths {
        let latest = readbacks.latest.as_ref().filter(|it| cloth.is_shown_by(it));
        readbacks.is_watched |= latest.is_none_or(|it| !progress.rests_since(it.stamp.step));
    }
}
