//! Ties each particle to the anchors or joints that give its animated pose.

use bevy_math::prelude::*;

use super::{baked_cloth::BakedCloth, influences::Influences};
use crate::{abi::Guide, geometry::bounding_box};

/// Pins that span less than this share of their cloth are a point, whose turning means nothing to it.
const LEAST_PIN_SPAN: f32 = 0.1;
/// Keeps the pull finite under white paint.
const LEAST_FREEDOM: f32 = 1e-3;

/// The anchor that does most to carry a cloth.
#[derive(Clone, Copy)]
pub struct Wearer {
    pub anchor: usize,
    /// The middle of the held particles, at rest.
    pub center: Vec3,
    /// Whether the held particles span more than a point, so that the anchor's turning counts.
    pub turns: bool,
    /// Whether no entity but this anchor and its skeleton holds the cloth.
    pub is_alone: bool,
}

/// What a cloth follows. Its anchors are its groups of pins, and then `joints`.
#[derive(Clone)]
pub struct AnchorBindings {
    /// Each particle's animated pose. Empty where each pin's own anchor is enough.
    pub guides: Vec<Guide>,
    /// The joints of the skin that the cloth is weighted to.
    pub joints: Vec<u16>,
    /// `None` if nothing holds the cloth, or the world does.
    pub wearer: Option<Wearer>,
    /// Whether the cloth is drawn where its anchors are by now.
    pub is_held: bool,
}

/// What the mesh says of each particle. Any list may be empty.
#[derive(Clone, Default)]
pub struct ParticleTraits {
    /// From 0 where a particle is free to 1 where it keeps its animated pose.
    pub paint: Vec<f32>,
    pub skin: Vec<Influences>,
    /// The painted max distance in m, and the factors on stiffness and mass.
    pub factors: Vec<Vec3>,
}

impl AnchorBindings {
    /// `group_anchors` names what each group of pins follows, or is `None` for the skin or the world.
    /// `is_mirrored` says whether the cloth's transform turned its faces round.
    pub fn new(
        baked: &BakedCloth,
        group_anchors: &[Option<u64>],
        traits: &ParticleTraits,
        has_guide: bool,
        is_mirrored: bool,
    ) -> Self {
        let max_distance =
            |particle: usize| traits.factors.get(particle).map_or(Guide::UNLIMITED, |it| it.x);
        let has_guide =
            has_guide || (0..traits.factors.len()).any(|it| max_distance(it) < Guide::UNLIMITED);
        let mut joints: Vec<u16> = traits.skin.iter().flat_map(|it| it.anchors).collect();
        joints.sort_unstable();
        joints.dedup();
        let influences = |particle: usize| {
            let group = baked.pin_groups[particle];
            match (group, traits.skin.get(particle)) {
                (_, Some(&skin)) if group.is_none_or(|it| group_anchors[it as usize].is_none()) => {
                    let anchor =
                        |joint: u16| group_anchors.len() + joints.partition_point(|&it| it < joint);
                    Influences { anchors: skin.anchors.map(|it| anchor(it) as u16), ..skin }
                }
                (Some(group), _) => Influences::only(group as u16),
                (None, _) => {
                    Influences::blend(baked.tethers[particle].iter().flatten().map(|tether| {
                        (
                            baked.pin_groups[tether.pin as usize].unwrap_or(0) as u16,
                            tether.length.recip(),
                        )
                    }))
                }
            }
        };

        let all = 0..baked.positions.len();
        let mut held: Vec<usize> =
            all.clone().filter(|&it| baked.pin_groups[it].is_some()).collect();
        if held.is_empty() && has_guide {
            held.extend(all.clone());
        }
        let mut loads = vec![0.0_f32; group_anchors.len() + joints.len()];
        for (anchor, weight) in held.iter().flat_map(|&it| influences(it).parts()) {
            loads[usize::from(anchor)] += weight;
        }
        // `None` stands for the skin.
        let holders: Vec<Option<&Option<u64>>> = (0..loads.len())
            .filter(|&it| loads[it] > 0.0)
            .map(|it| group_anchors.get(it))
            .collect();
        let is_alone = holders.iter().all(|it| *it == holders[0]);
        let is_held = holders.iter().any(|it| *it != Some(&None));
        let wearer = (is_held && !holders.contains(&Some(&None))).then(|| {
            let [low, high] = bounding_box(held.iter().map(|&it| baked.positions[it]));
            let [least, greatest] = bounding_box(baked.positions.iter().copied());
            Wearer {
                anchor: (0..loads.len())
                    .max_by(|&a, &b| loads[a].total_cmp(&loads[b]))
                    .unwrap_or(0),
                center: low.midpoint(high),
                turns: low.distance(high) >= LEAST_PIN_SPAN * least.distance(greatest),
                is_alone,
            }
        });

        let guide = |particle: usize| {
            let (rest, Influences { anchors, weights }) =
                (baked.positions[particle], influences(particle));
            let faces = baked.fans.of(particle as u32).iter().map(|others| {
                let [a, b] = others.map(|it| baked.positions[it as usize] - rest);
                if is_mirrored { b.cross(a) } else { a.cross(b) }
            });
            let freedom = (1.0 - traits.paint.get(particle).unwrap_or(&0.0)).max(LEAST_FREEDOM);
            Guide {
                rest: baked.pose_of(particle as u32),
                freedom,
                max_distance: max_distance(particle),
                normal: faces.sum::<Vec3>().normalize_or_zero(),
                anchors,
                weights,
            }
        };
        let needs_guides = has_guide || !joints.is_empty() || (is_held && !is_alone);
        let guides = all.filter(|_| needs_guides).map(guide).collect();
        Self { guides, joints, wearer, is_held: is_held || has_guide }
    }
}
