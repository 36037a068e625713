//! From the bones' animated poses to their particles' goals, and from the particles back to the bones.

use bevy_math::{Affine3A, Mat3A, prelude::*};

use super::{
    cone::Cone,
    layout::{ChainLayout, LocalPose},
};

/// Below this, the square of a quaternion's length has too few bits left to give a direction.
const LEAST_SQUARE: f32 = 1e-36;

/// One character's nodes during one frame.
#[derive(Default)]
pub(super) struct Skeleton {
    /// The animated poses, until `aim` turns them.
    pub locals: Vec<LocalPose>,
    /// In the wearer's space after `animate`, and from the state's origin after `aim`.
    pub globals: Vec<Affine3A>,
    /// Where the animation has each particle, in the wearer's space.
    pub goals: Vec<Vec3A>,
    /// For each link: the animated bone, from its origin to its tip, in its parent's space and in the wearer's.
    bones: Vec<[Vec3A; 2]>,
}

impl Skeleton {
    /// Finds the goals from `locals`, and says whether all are finite.
    #[inline(always)]
    pub fn animate(&mut self, layout: &ChainLayout) -> bool {
        let Self { locals, globals, goals, bones } = self;
        globals.clear();
        bones.clear();
        goals.clear();
        goals.resize(layout.pivots.len(), Vec3A::ZERO);
        let mut sum = Vec3A::ZERO;
        for (node, pose) in layout.nodes.iter().zip(&*locals) {
            let local = pose.affine();
            let global = globals.get(node.parent as usize).map_or(local, |&parent| parent * local);
            if let Some(link) = layout.links.get(node.link as usize) {
                let tip =
                    locals.get(link.tip_node as usize).map_or(link.tip.into(), |it| it.translation);
                let bone = global.matrix3 * tip;
                bones.push([local.matrix3 * tip, bone]);
                goals.push(global.translation + bone);
                sum += global.translation + bone;
            }
            globals.push(global);
        }
        for (goal, &node) in goals.iter_mut().zip(&layout.pivots) {
            *goal = globals[node as usize].translation;
        }
        sum.is_finite()
    }

    /// Turns each bone by the least that points it at its particle among `places`, as far as the `cone` allows. Bones keep
    /// their translations, so a chain is drawn at its length whatever the links have stretched.
    #[inline(always)]
    pub fn aim(&mut self, layout: &ChainLayout, wearer: &Affine3A, places: &[Vec3A], cone: Cone) {
        let Self { locals, globals, bones, .. } = self;
        let tips = &places[layout.pivots.len()..];
        globals.clear();
        for (node, pose) in layout.nodes.iter().zip(locals) {
            let parent = globals.get(node.parent as usize).unwrap_or(wearer);
            if let Some(&[in_parent, in_wearer]) = bones.get(node.link as usize) {
                let mut way = tips[node.link as usize] - parent.transform_point3a(pose.translation);
                let axis = wearer.matrix3 * in_wearer;
                if !cone.holds(way, axis) {
                    way = cone.nearest_to(way, axis.normalize_or_zero());
                }
                let turned =
                    scaled_arc(in_parent, direction_within(&parent.matrix3, way)) * pose.rotation;
                let square = turned.length_squared();
                if square > LEAST_SQUARE && square.is_finite() {
                    pose.rotation = turned / square.sqrt();
                }
            }
            globals.push(*parent * pose.affine());
        }
    }
}

/// A positive multiple of `matrix.inverse() * vector`. Working in the parent's space serves mirrored and sheared rigs too.
#[inline(always)]
fn direction_within(matrix: &Mat3A, vector: Vec3A) -> Vec3A {
    let Mat3A { x_axis: x, y_axis: y, z_axis: z } = *matrix;
    let rows = Mat3A::from_cols(y.cross(z), z.cross(x), x.cross(y));
    rows.transpose() * vector * rows.x_axis.dot_into_vec(x).signum()
}

/// A multiple of the shortest rotation between two vectors of any length.
#[inline(always)]
fn scaled_arc(from: Vec3A, to: Vec3A) -> Quat {
    let lengths = (from.length_squared() * to.length_squared()).sqrt();
    Quat::from_vec4(from.cross(to).extend(lengths + from.dot(to)))
}
