//! Draws the parts of running cloths.

use bevy::{
    camera::primitives::Aabb, color::palettes::css, ecs::query::QueryData,
    platform::collections::HashSet, prelude::*,
};

use super::{
    ClothInspector, Overlay,
    anatomy::{Anatomy, AnatomyItem},
    pen::{InspectorGizmos, Pen},
};
use crate::{
    ClothGuide, ClothReadback, Fabric, SelfCollision,
    cloth::{components::PaintLayer, rest::RestData},
};

/// The strain that is drawn wholly red or blue.
const FULL_STRAIN: f32 = 0.05;
/// In m: the max distance that is drawn wholly yellow.
const FULL_DISTANCE: f32 = 0.3;
/// A tether counts as taut from this share of its length.
const TAUT: f32 = 0.998;

#[derive(QueryData)]
pub(super) struct Subject {
    entity: Entity,
    readback: &'static ClothReadback,
    fabric: &'static Fabric,
    self_collision: &'static SelfCollision,
    guide: Option<&'static ClothGuide>,
    bounds: &'static Aabb,
    pose: &'static GlobalTransform,
}

pub(super) fn draw_overlays(
    mut inspector: ResMut<ClothInspector>,
    time: Res<Time<Real>>,
    mut cloths: ParamSet<(Query<(Entity, &mut RestData)>, Query<(Subject, Anatomy)>)>,
    mut gizmos: Gizmos<InspectorGizmos>,
) {
    let mut pen = Pen::new(&mut gizmos);
    for (entity, mut rest) in cloths.p0().iter_mut().filter(|_| inspector.shows(Overlay::Tethers)) {
        if inspector.selected == Some(entity) || inspector.overlays_all_cloths {
            rest.baked.expand();
        }
    }
    for (cloth, anatomy) in &cloths.p1() {
        let is_selected = inspector.selected == Some(cloth.entity);
        if is_selected && inspector.highlight_seconds > 0.0 {
            let (low, size) = (Vec3::from(cloth.bounds.min()), 2.0 * cloth.bounds.half_extents);
            pen.cuboid(|it| cloth.pose.transform_point(low + it * Vec3::from(size)), css::ORANGE);
        }
        if !is_selected && !inspector.overlays_all_cloths {
            continue;
        }
        // The GPU's positions come late, at first and after a tear.
        if anatomy.sizes().len() != cloth.readback.positions().len() {
            continue;
        }
        for (overlay, _) in Overlay::ALL.into_iter().filter(|it| inspector.shows(it.0)) {
            draw(overlay, &cloth, &anatomy, &mut pen);
        }
    }
    inspector.highlight_seconds = (inspector.highlight_seconds - time.delta_secs()).max(0.0);
}

fn draw(overlay: Overlay, cloth: &SubjectItem, anatomy: &AnatomyItem, pen: &mut Pen) {
    let (positions, sizes) = (&*cloth.readback.carried_positions(), anatomy.sizes());
    let guide = cloth.guide.copied().unwrap_or_default();
    let mut mark = |share: f32, color_of: &dyn Fn(usize) -> Option<Srgba>| {
        for (particle, color) in (0..sizes.len()).filter_map(|it| Some((it, color_of(it)?))) {
            pen.cross(positions[particle], share * sizes[particle], color);
        }
    };
    match overlay {
        Overlay::Particles => mark(0.15, &|_| Some(css::WHITE)),
        Overlay::Pins => mark(0.45, &|it| anatomy.pin_groups()[it].map(|_| css::AQUA)),
        Overlay::Contacts => mark(0.3, &|it| cloth.readback.touching()[it].then_some(css::FUCHSIA)),
        Overlay::MaxDistance => mark(0.3, &|it| {
            let freedom = anatomy.goal(it)?.freedom;
            let guided = guide.max_distance.map(|it| it * freedom);
            let distance = match anatomy.painted(PaintLayer::MaxDistance, it) {
                Some(painted) => painted.min(guided.unwrap_or(painted)),
                None => guided.filter(|_| freedom < 1.0)?,
            };
            Some(css::RED.mix(&css::YELLOW, (distance / FULL_DISTANCE).min(1.0)))
        }),
        Overlay::Stiffness => {
            mark(0.3, &|it| anatomy.painted(PaintLayer::Stiffness, it).map(color_of_factor))
        }
        Overlay::Mass => {
            mark(0.3, &|it| anatomy.painted(PaintLayer::Mass, it).map(color_of_factor))
        }
        Overlay::Strain => {
            for edge in anatomy.edges() {
                let [now, rest] = [positions, anatomy.rest_positions()].map(|it| ends(it, edge));
                let strain = now[0].distance(now[1]) / rest[0].distance(rest[1]) - 1.0;
                let extreme = if strain > 0.0 { css::RED } else { css::BLUE };
                let color = css::LIME.mix(&extreme, (strain.abs() / FULL_STRAIN).min(1.0));
                pen.line(now[0], now[1], color);
            }
        }
        Overlay::Tethers => {
            for (tether, length) in anatomy.tethers() {
                let [particle, pin] = ends(positions, tether);
                let is_taut = particle.distance(pin) >= TAUT * length;
                pen.line(particle, pin, css::GOLD.with_alpha(if is_taut { 0.6 } else { 0.08 }));
            }
        }
        Overlay::Backstops => {
            for (particle, size) in sizes.iter().enumerate() {
                if let Some((goal, depth)) = anatomy.goal(particle).zip(guide.backstop) {
                    let center = goal.position - depth * goal.freedom * goal.normal;
                    pen.polygon(center, goal.normal, 0.4 * size, 4, css::DODGER_BLUE);
                }
            }
        }
        Overlay::HashCells if *cloth.self_collision != SelfCollision::Off => {
            let mut drawn = HashSet::new();
            for (particle, position) in positions.iter().enumerate() {
                let width = anatomy.cell_width(particle, cloth.fabric.thickness);
                let cell = (position / width).floor();
                if drawn.insert((cell.as_ivec3(), width.to_bits())) {
                    pen.cuboid(|it| (cell + it) * width, css::SLATE_BLUE);
                }
            }
        }
        Overlay::HashCells | Overlay::Obstacles => {}
    }
}

fn color_of_factor(factor: f32) -> Srgba {
    css::WHITE.mix(if factor > 1.0 { &css::RED } else { &css::BLUE }, factor.log10().abs().min(1.0))
}

fn ends(positions: &[Vec3], particles: [u32; 2]) -> [Vec3; 2] {
    particles.map(|it| positions[it as usize])
}
