//! Draws every circle, segment and cell edge as one mesh, and so in one draw call.

use bevy::{
    asset::uuid_handle,
    camera::visibility::NoFrustumCulling,
    ecs::query::QueryData,
    platform::collections::HashMap,
    prelude::*,
    render::render_resource::AsBindGroup,
    shader::ShaderRef,
    sprite_render::{AlphaMode2d, Material2d, Material2dPlugin},
};
use bevy_drape::{prelude::*, voronoi::CellEdge};

use crate::{level, shapes::Shapes, view::View};

const SHADER: Handle<Shader> = uuid_handle!("6f1d0c52-93b4-4f0e-8a57-2c9be1d7a340");
/// With more circles in view, their cells are too small to read. Zooming in brings them back.
const MOST_CELLS: usize = 5000;
/// In seconds. A bounce lasts a step or two, which is too short to see.
const AFTERGLOW: f32 = 0.25;
/// An edge is lit up to this many radii from the contact. In empty space it runs on for ever.
const LIT_REACH: f32 = 3.0;

const BACKGROUND: Color = Color::srgb(0.06, 0.07, 0.09);
/// Awake and asleep.
const FREE: [Color; 2] = [Color::srgb(0.25, 0.55, 0.85), Color::srgb(0.2, 0.3, 0.64)];
const GREEN: [Color; 2] = [Color::srgb(0.35, 0.75, 0.4), Color::srgb(0.16, 0.42, 0.24)];
const SENSOR: Color = Color::srgba(0.85, 0.3, 0.6, 0.25);
const FIXED: Color = Color::srgb(0.5, 0.52, 0.56);
const EDGE: Color = Color::srgb(0.3, 0.33, 0.38);
const WALL: Color = Color::srgb(0.6, 0.63, 0.68);
const LIT: Color = Color::srgb(1.0, 0.7, 0.15);

#[derive(Asset, TypePath, AsBindGroup, Clone)]
struct ShapeMaterial {}

impl Material2d for ShapeMaterial {
    fn fragment_shader() -> ShaderRef {
        SHADER.into()
    }

    fn alpha_mode(&self) -> AlphaMode2d {
        AlphaMode2d::Blend
    }
}

pub fn plugin(app: &mut App) {
    app.add_plugins(Material2dPlugin::<ShapeMaterial>::default())
        .insert_resource(ClearColor(BACKGROUND))
        .add_systems(Startup, spawn_canvas)
        .add_systems(
            PostUpdate,
            draw.after(TransformSystems::Propagate).before(bevy::asset::AssetEventSystems),
        );
}

fn spawn_canvas(
    mut commands: Commands,
    mut shaders: ResMut<Assets<Shader>>,
    (mut meshes, mut materials): (ResMut<Assets<Mesh>>, ResMut<Assets<ShapeMaterial>>),
) -> Result {
    shaders.insert(&SHADER, Shader::from_wgsl(include_str!("shapes.wgsl"), "shapes.wgsl"))?;
    let (mesh, material) =
        (meshes.add(Shapes::default().into_mesh()), materials.add(ShapeMaterial {}));
    commands.spawn((Mesh2d(mesh), MeshMaterial2d(material), NoFrustumCulling));
    Ok(())
}

/// A circle's `Transform` is where the last step left it, and its `GlobalTransform` where to draw it.
#[derive(QueryData)]
struct Circle {
    entity: Entity,
    stepped: &'static Transform,
    drawn: &'static GlobalTransform,
    body: &'static CircleBody,
    layers: Option<&'static CircleLayers>,
    is_fixed: Has<FixedCircle>,
    is_sensor: Has<CircleSensor>,
}

fn draw(
    (view, time, world, settings): (Res<View>, Res<Time>, Res<CircleWorld>, Res<CircleSettings>),
    (all, segments): (Query<Circle>, Query<(&FixedSegment, &GlobalTransform, Has<CircleLayers>)>),
    (canvas, mut meshes): (Single<&Mesh2d>, ResMut<Assets<Mesh>>),
    mut last_lit: Local<HashMap<[Entity; 2], f32>>,
) -> Result {
    let in_view = |it: &CircleItem| {
        view.shown.inflate(4.0 * it.body.radius.abs()).contains(it.stepped.translation.truncate())
    };
    let (circles, now) = (all.iter().filter(in_view).collect::<Vec<_>>(), time.elapsed_secs());
    let (mut shapes, mut lit) = (Shapes::default(), Shapes::default());
    last_lit.retain(|_, at| now - *at < AFTERGLOW);
    for circle in circles.iter().filter(|_| circles.len() <= MOST_CELLS) {
        let (edges, radius) = (world.cell(circle.entity), circle.body.radius);
        for (index, edge) in edges.iter().enumerate() {
            let Some(neighbor) = edge.neighbor else { continue };
            // The whole idea: a circle collides when an edge of its cell is within its radius.
            let inwards = (edge.end - edge.start).perp().normalize_or(Vec2::NAN);
            if inwards.dot(circle.stepped.translation.truncate() - edge.start) < radius {
                last_lit.insert([circle.entity, neighbor], now);
            }
            let ends = [index, index + 1].map(|it| drawn_corner(circle.entity, &edges, it, &all));
            shapes.line(ends, 1.0, view.pixel, EDGE);
            if let Some(at) = last_lit.get(&[circle.entity, neighbor]) {
                let ends = around(circle.drawn.translation().truncate(), ends, LIT_REACH * radius);
                let width = (0.25 * radius / view.pixel).clamp(1.0, 2.5);
                lit.line(
                    ends,
                    width,
                    view.pixel,
                    LIT.with_alpha((1.0 - (now - at) / AFTERGLOW).powi(3)),
                );
            }
        }
    }
    if let Some(Rect { min, max }) = settings.walls {
        let corners = [min, Vec2::new(max.x, min.y), max, Vec2::new(min.x, max.y), min];
        corners.array_windows().for_each(|&side| shapes.line(side, 2.0, view.pixel, WALL));
    }
    for (segment, drawn, has_layers) in segments {
        let ends =
            [segment.start, segment.end].map(|it| drawn.transform_point(it.extend(0.0)).truncate());
        let width = (2.0 * segment.radius / view.pixel).max(3.0);
        shapes.line(ends, width, view.pixel, if has_layers { FREE[0] } else { WALL });
    }
    let [free, green] = [FREE, GREEN].map(|it| it.map(LinearRgba::from));
    for circle in circles {
        let color = if circle.is_sensor {
            SENSOR.into()
        } else if circle.is_fixed {
            FIXED.into()
        } else {
            let is_green = circle.layers.is_some_and(|it| it.memberships == level::GREEN);
            (if is_green { green } else { free })[usize::from(world.is_asleep(circle.entity))]
        };
        let arm = circle.drawn.right().truncate() * circle.body.radius.max(0.5 * view.pixel);
        shapes.disc(circle.drawn.translation().truncate(), arm, color);
    }
    shapes.append(lit);
    Ok(meshes.insert(&canvas.0, shapes.into_mesh())?)
}

/// The part of an edge within `reach` of its nearest point to `center`.
fn around(center: Vec2, ends: [Vec2; 2], reach: f32) -> [Vec2; 2] {
    let along = (ends[1] - ends[0]).normalize_or_zero();
    let foot = ends[0] + along * along.dot(center - ends[0]);
    ends.map(|it| foot.move_towards(it, reach))
}

/// Cells are those of the last step, so a corner is moved back with the three circles that meet there.
fn drawn_corner(circle: Entity, edges: &[CellEdge], index: usize, all: &Query<Circle>) -> Vec2 {
    let [before, edge] = [index + edges.len() - 1, index].map(|it| edges[it % edges.len()]);
    let (Some(first), Some(second)) = (before.neighbor, edge.neighbor) else { return edge.start };
    let lags = all
        .iter_many([circle, first, second])
        .map(|it| it.drawn.translation() - it.stepped.translation);
    edge.start + lags.sum::<Vec3>().truncate() / 3.0
}
