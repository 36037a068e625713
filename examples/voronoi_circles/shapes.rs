//! Discs and lines as the triangles of one mesh.

use bevy::{asset::RenderAssetUsages, mesh::PrimitiveTopology, prelude::*};

/// Triangles for `shapes.wgsl`.
#[derive(Default)]
pub struct Shapes {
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
    pub fn disc(&mut self, center: Vec2, arm: Vec2, color: LinearRgba) {
        for uv in [Vec2::new(2.6, 0.0), Vec2::new(-1.3, 2.25), Vec2::new(-1.3, -2.25)] {
            self.vertex(center + arm.rotate(uv), uv, color);
        }
    }

    /// `width` is in pixels.
    pub fn line(&mut self, ends: [Vec2; 2], width: f32, pixel: f32, color: Color) {
        let across = (ends[1] - ends[0]).perp().normalize_or_zero() * 0.5 * width * pixel;
        for (end, side) in [(0, -2.0), (1, -2.0), (1, 2.0), (0, -2.0), (1, 2.0), (0, 2.0)] {
            self.vertex(ends[end] + across * side, Vec2::Y * side, color.into());
        }
    }

    /// Adds shapes to draw over these.
    pub fn append(&mut self, other: Self) {
        self.positions.extend(other.positions);
        self.uvs.extend(other.uvs);
        self.colors.extend(other.colors);
    }

    pub fn into_mesh(mut self) -> Mesh {
        // The renderer takes no empty mesh.
        self.disc(Vec2::ZERO, Vec2::ZERO, LinearRgba::NONE);
        Mesh::new(PrimitiveTopology::TriangleList, RenderAssetUsages::RENDER_WORLD)
            .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, self.positions)
            .with_inserted_attribute(Mesh::ATTRIBUTE_UV_0, self.uvs)
            .with_inserted_attribute(Mesh::ATTRIBUTE_COLOR, self.colors)
    }
}
