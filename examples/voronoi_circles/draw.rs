//! Draws every circle and cell edge as one mesh, and so in one draw call.

use bevy::{
    asset::{RenderAssetUsages, uuid_handle},
    camera::visibility::NoFrustumCulling,
    mesh::PrimitiveTopology,
    platform::collections::HashMap,
    prelude::*,
    render::render_resource::AsBindGroup,
    shader::ShaderRef,
    sprite_render::{AlphaMode2d, Material2d, Material2dPlugin},
};
use bevy_drape::prelude::*;

use crate::view::{View, place_camera};

const SHADER: Handle<Shader> = uuid_handle!("6f1d0c52-93b4-4f0e-8a57-2c9be1d7a340");
/// With more circles in view, their cells are too small to read. Zooming in brings them back.
const MOST_CELLS: usize = 5000;
/// In seconds. A bounce lasts a step or two, which is too short to see.
const AFTERGLOW: f32 = 0.25;

const BACKGROUND: Color = Color::srgb(0.06, 0.07, 0.09);
const FREE: Color = Color::srgb(0.25, 0.55, 0.85);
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
        .add_systems(PostUpdate, draw.after(place_camera).before(bevy::asset::AssetEventSystems));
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

fn draw(
    (view, time, world, settings): (Res<View>, Res<Time>, Res<CircleWorld>, Res<CircleSettings>),
    circles: Query<(Entity, &Transform, &CircleBody, Has<FixedCircle>)>,
    (canvas, mut meshes): (Single<&Mesh2d>, ResMut<Assets<Mesh>>),
    mut last_lit: Local<HashMap<[Entity; 2], f32>>,
) -> Result {
    let in_view = |(_, at, body, _): &(Entity, &Transform, &CircleBody, bool)| {
        view.shown.inflate(4.0 * body.radius.abs()).contains(at.translation.truncate())
    };
    let (circles, now) = (circles.iter().filter(in_view).collect::<Vec<_>>(), time.elapsed_secs());
    let (mut shapes, mut lit) = (Shapes::default(), Shapes::default());
    last_lit.retain(|_, at| now - *at < AFTERGLOW);
    for &(circle, transform, body, _) in circles.iter().filter(|_| circles.len() <= MOST_CELLS) {
        for edge in world.cell(circle) {
            let Some(neighbor) = edge.neighbor else { continue };
            // The whole idea: a circle collides when an edge of its cell is within its radius.
            let inwards = (edge.end - edge.start).perp().normalize_or(Vec2::NAN);
            if inwards.dot(transform.translation.truncate() - edge.start) < body.radius {
                last_lit.insert([circle, neighbor], now);
            }
            shapes.line([edge.start, edge.end], 1.0, view.pixel, EDGE);
            if let Some(at) = last_lit.get(&[circle, neighbor]) {
                let width = (0.25 * body.radius / view.pixel).clamp(1.0, 2.5);
                let color = LIT.with_alpha((1.0 - (now - at) / AFTERGLOW).powi(3));
                lit.line([edge.start, edge.end], width, view.pixel, color);
            }
        }
    }
    if let Some(Rect { min, max }) = settings.walls {
        let corners = [min, Vec2::new(max.x, min.y), max, Vec2::new(min.x, max.y), min];
        corners.array_windows().for_each(|&side| shapes.line(side, 2.0, view.pixel, WALL));
    }
    let [free, fixed] = [FREE, FIXED].map(LinearRgba::from);
    for (_, transform, body, is_fixed) in circles {
        let arm = transform.right().truncate() * body.radius.max(0.5 * view.pixel);
        shapes.disc(transform.translation.truncate(), arm, if is_fixed { fixed } else { free });
    }
    shapes.positions.extend(lit.positions);
    shapes.uvs.extend(lit.uvs);
    shapes.colors.extend(lit.colors);
    Ok(meshes.insert(&canvas.0, shapes.into_mesh())?)
}

/// Triangles for `shapes.wgsl`.
#[derive(Default)]
struct Shapes {
    positions: Vec<Vec3>,
    uvs: Vec<Vec2>,
    colors: Vec<Vec4>,
}

impl Shapes {
    fn vertex(&mut self, position: Vec2, uv: Vec2, color: LinearRgba) {
        self.positions.push(position.extend(0.0));
        self.uvs.push(uv);
        self.colors.push(color.to_vec4());
    }

    /// `arm` runs from the centre to the rim. The triangle leaves room to smooth the rim.
    fn disc(&mut self, center: Vec2, arm: Vec2, color: LinearRgba) {
        for uv in [Vec2::new(2.6, 0.0), Vec2::new(-1.3, 2.25), Vec2::new(-1.3, -2.25)] {
            self.vertex(center + arm.rotate(uv), uv, color);
        }
    }

    /// `width` is in pixels.
    fn line(&mut self, ends: [Vec2; 2], width: f32, pixel: f32, color: Color) {
        let across = (ends[1] - ends[0]).perp().normalize_or_zero() * 0.5 * width * pixel;
        for (end, side) in [(0, -2.0), (1, -2.0), (1, 2.0), (0, -2.0), (1, 2.0), (0, 2.0)] {
            self.vertex(ends[end] + across * side, Vec2::Y * side, color.into());
        }
    }

    fn into_mesh(mut self) -> Mesh {
        // The renderer takes no empty mesh.
        self.disc(Vec2::ZERO, Vec2::ZERO, LinearRgba::NONE);
        Mesh::new(PrimitiveTopology::TriangleList, RenderAssetUsages::RENDER_WORLD)
            .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, self.positions)
            .with_inserted_attribute(Mesh::ATTRIBUTE_UV_0, self.uvs)
            .with_inserted_attribute(Mesh::ATTRIBUTE_COLOR, self.colors)
    }
}
