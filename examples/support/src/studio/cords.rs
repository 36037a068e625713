//! Draws the lines of grabs.

use bevy::{camera::visibility::NoFrustumCulling, prelude::*};
use bevy_drape::{ClothPlace, prelude::*};

/// Draws a grab's line.
#[derive(Component)]
pub struct Cord(Entity);

pub fn show_lines(
    mut commands: Commands,
    grabs: Query<(Entity, Ref<ClothGrab>, &GlobalTransform)>,
    cloths: Query<(&ClothInfo, Option<&ClothReadback>)>,
    mut cords: Query<(Entity, &Cord, &mut GlobalTransform), Without<ClothGrab>>,
    time: Res<Time<Fixed>>,
    (mut meshes, mut materials): (ResMut<Assets<Mesh>>, ResMut<Assets<StandardMaterial>>),
) {
    for (entity, grab, _) in grabs.iter().filter(|it| it.1.is_added() && it.1.line > 0.0) {
        let mesh = Mesh3d(meshes.add(Cylinder::new(0.002, 1.0).mesh().resolution(6)));
        let material = MeshMaterial3d(materials.add(Color::srgb(0.25, 0.25, 0.28)));
        commands.spawn((
            Cord(entity),
            mesh,
            material,
            NoFrustumCulling,
            Transform::from_scale(Vec3::ZERO),
        ));
        commands.entity(grab.cloth).try_insert_if_new(ClothReadback::default());
    }
    for (entity, cord, mut place) in &mut cords {
        let Ok((_, grab, pose)) = grabs.get(cord.0) else {
            commands.entity(entity).despawn();
            continue;
        };
        if let (Ok((info, Some(readback))), ClothPlace::Vertex(vertex)) =
            (cloths.get(grab.cloth), grab.point.place)
            && let Some(particle) = info.particle_of_vertex(vertex).map(|it| it as usize)
            && let Some(&end) = readback.positions().get(particle)
        {
            // The cloth is drawn up to a step behind.
            let lag = time.timestep().saturating_sub(time.overstep()).as_secs_f32();
            let end = end - lag * readback.velocities()[particle];
            let way = end - pose.translation();
            *place = Transform {
                translation: end - 0.5 * way,
                rotation: Quat::from_rotation_arc(Vec3::Y, way.normalize_or(Vec3::Y)),
                scale: Vec3::new(1.0, way.length(), 1.0),
            }
            .into();
        }
    }
}
