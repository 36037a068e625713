//! Reads one node's properties, as people type them.

use std::collections::BTreeMap;

use bevy::prelude::*;
use serde_json::Value;

use crate::{
    ChainJoin, ClothChains, ClothGuide, ClothMotion, ClothRole, ClothTeleport, Fabric, Pressure,
    SelfCollision,
};

/// A name within this edit distance of a known one is taken for a misspelling.
const MOST_TYPOS: usize = 2;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum ColliderKind {
    Body,
    Mesh,
    Box,
    Sphere,
    Capsule,
}

/// All that a node asks for.
#[derive(Default)]
pub(super) struct NodeSettings {
    pub is_cloth: bool,
    pub fabric: Fabric,
    /// A collider's friction. Unlike the fabric's, it is `None` unless it was set.
    pub friction: Option<f32>,
    pub self_collision: SelfCollision,
    pub pressure: Option<Pressure>,
    pub is_unpinned: bool,
    pub pin_above: Option<f32>,
    pub pin_top: Option<f32>,
    pub materials: Option<Vec<String>>,
    /// The names of the chains' roots. Empty if the node itself is one.
    pub chain_roots: Option<Vec<String>>,
    pub chains: ClothChains,
    pub guide: Option<ClothGuide>,
    pub motion: Option<ClothMotion>,
    pub role: Option<ClothRole>,
    pub subdivisions: Option<u32>,
    pub bone: Option<String>,
    pub proxy: Option<String>,
    pub collider: Option<ColliderKind>,
}

type Setter = fn(&mut NodeSettings, &str) -> Result<(), String>;

/// The properties apply in this order, so a preset comes before what overrules it.
const PROPERTIES: &[(&str, Setter)] = &[
    ("cloth_fabric", |it, text| {
        preset(text).map(|fabric| (it.is_cloth, it.fabric) = (true, fabric))
    }),
    ("cloth", |it, text| {
        let is_cloth = boolean(text);
        it.is_cloth = is_cloth != Ok(false);
        is_cloth.map(|_| ()).or_else(|_| preset(text).map(|fabric| it.fabric = fabric))
    }),
    ("cloth_density", |it, text| number(text).map(|value| it.fabric.density = value)),
    ("cloth_warp_stiffness", |it, text| number(text).map(|value| it.fabric.warp_stiffness = value)),
    ("cloth_weft_stiffness", |it, text| number(text).map(|value| it.fabric.weft_stiffness = value)),
    ("cloth_shear_stiffness", |it, text| {
        number(text).map(|value| it.fabric.shear_stiffness = value)
    }),
    ("cloth_bending", |it, text| number(text).map(|value| it.fabric.bending = value)),
    ("cloth_thickness", |it, text| number(text).map(|value| it.fabric.thickness = value)),
    ("cloth_friction", |it, text| {
        number(text).map(|value| (it.fabric.friction, it.friction) = (value, Some(value)))
    }),
    ("cloth_damping", |it, text| number(text).map(|value| it.fabric.damping = value)),
    ("cloth_drag", |it, text| number(text).map(|value| it.fabric.drag = value)),
    ("cloth_lift", |it, text| number(text).map(|value| it.fabric.lift = value)),
    ("cloth_strength", |it, text| number(text).map(|value| it.fabric.strength = Some(value))),
    ("cloth_pressure", |it, text| {
        number(text).map(|value| it.pressure = Some(Pressure::new(value)))
    }),
    ("cloth_self_collision", |it, text| {
        use SelfCollision::*;
        let modes = [("off", Off), ("particles", Particles), ("surface", Surface)];
        let plain = switch(text).map(|is_on| if is_on { Particles } else { Off });
        plain.or_else(|_| choice(text, &modes)).map(|mode| it.self_collision = mode)
    }),
    ("cloth_pinned", |it, text| boolean(text).map(|is_pinned| it.is_unpinned = !is_pinned)),
    ("cloth_pin_above", |it, text| number(text).map(|value| it.pin_above = Some(value))),
    ("cloth_pin_top", |it, text| {
        let metres = number(text).ok().filter(|it| *it >= 0.0);
        metres
            .map(|value| it.pin_top = Some(value))
            .ok_or_else(|| "a number of metres, zero or more".into())
    }),
    ("cloth_materials", |it, text| names(text).map(|names| it.materials = Some(names))),
    ("cloth_chain", |it, text| boolean(text).map(|is_on| it.chain_roots = is_on.then(Vec::new))),
    ("cloth_chains", |it, text| names(text).map(|names| it.chain_roots = Some(names))),
    ("cloth_chain_radius", |it, text| {
        number(text).map(|value| it.chains = it.chains.clone().with_radius(value))
    }),
    ("cloth_chain_angle", |it, text| {
        number(text).map(|value| it.chains = it.chains.clone().with_max_angle(value.to_radians()))
    }),
    ("cloth_chain_pull", |it, text| number(text).map(|value| it.chains.pull = value)),
    ("cloth_chain_join", |it, text| {
        let joins =
            [("none", ChainJoin::None), ("sheet", ChainJoin::Sheet), ("ring", ChainJoin::Ring)];
        choice(text, &joins).map(|value| it.chains.join = value)
    }),
    ("cloth_bone", |it, text| name(text).map(|name| it.bone = Some(name))),
    ("cloth_max_distance", |it, text| {
        number(text).map(|value| it.guide().max_distance = Some(value))
    }),
    ("cloth_backstop", |it, text| number(text).map(|value| it.guide().backstop = Some(value))),
    ("cloth_pull", |it, text| number(text).map(|value| it.guide().pull = value)),
    ("cloth_blend", |it, text| number(text).map(|value| it.guide().blend = value)),
    ("cloth_linear_motion", |it, text| {
        number(text).map(|value| it.motion.get_or_insert_default().linear = value)
    }),
    ("cloth_angular_motion", |it, text| {
        number(text).map(|value| it.motion.get_or_insert_default().angular = value)
    }),
    ("cloth_max_speed", |it, text| {
        number(text).map(|value| it.motion.get_or_insert_default().max_speed = value)
    }),
    ("cloth_settle_seconds", |it, text| {
        number(text).map(|value| it.motion.get_or_insert_default().settle_seconds = value)
    }),
    ("cloth_on_teleport", |it, text| {
        let choices = [("keep", ClothTeleport::KeepShape), ("reset", ClothTeleport::ResetShape)];
        choice(text, &choices).map(|value| it.motion.get_or_insert_default().on_teleport = value)
    }),
    ("cloth_role", |it, text| {
        choice(text, &[("worn", ClothRole::Worn), ("rigged", ClothRole::Rigged)])
            .map(|value| it.role = Some(value))
    }),
    ("cloth_subdivisions", |it, text| {
        let count = number(text).ok().filter(|count| *count >= 0.0 && count.fract() == 0.0);
        count
            .map(|count| it.subdivisions = Some(count as u32))
            .ok_or_else(|| "a whole number".into())
    }),
    ("cloth_proxy", |it, text| name(text).map(|name| it.proxy = Some(name))),
    ("cloth_collider", |it, text| {
        use ColliderKind::*;
        let shapes = [
            ("body", Body),
            ("mesh", Mesh),
            ("box", Box),
            ("sphere", Sphere),
            ("capsule", Capsule),
        ];
        let plain = switch(text).map(|is_on| is_on.then_some(Mesh));
        plain.or_else(|_| choice(text, &shapes).map(Some)).map(|shape| it.collider = shape)
    }),
];

/// A node's properties, with their names in the form of [`PROPERTIES`].
#[derive(Default)]
pub(super) struct Properties(BTreeMap<String, String>);

impl Properties {
    pub fn set(&mut self, name: &str, value: &str) {
        self.0
            .insert(name.trim().to_lowercase().replace([' ', '-', '.'], "_"), value.trim().into());
    }

    /// Other programs keep their own data in extras too, so whatever is no object is passed over.
    pub fn read_extras(&mut self, json: &str) {
        self.read_object(&serde_json::from_str(json).unwrap_or_default(), true);
    }

    /// Exporters wrap user properties in objects of their own, and may give each value as `{"type": …, "value": …}`. Within
    /// those only our own names count. `"cloth": {"density": 1}` stands for `cloth` and `cloth_density`.
    fn read_object(&mut self, object: &Value, is_outermost: bool) {
        let entries = || object.as_object().into_iter().flatten();
        let is_ours = |name: &str| name.trim().to_lowercase().starts_with("cloth");
        // The outer ones come last, and so overrule.
        for (_, inner) in entries().filter(|it| !is_ours(it.0)) {
            self.read_object(inner, false);
        }
        for (name, value) in entries().filter(|it| is_outermost || is_ours(it.0)) {
            match value.get("value").unwrap_or(value) {
                Value::Object(fields) if is_ours(name) => {
                    self.set(name, "true");
                    fields
                        .iter()
                        .for_each(|(field, it)| self.set(&format!("{name}_{field}"), &text_of(it)));
                }
                value => self.set(name, &text_of(value)),
            }
        }
    }

    /// What the valid properties ask for. `report` hears of each invalid one.
    pub fn settings(mut self, mut report: impl FnMut(String)) -> NodeSettings {
        let mut settings = NodeSettings::default();
        if ["cloth_chain", "cloth_chains"].iter().any(|&it| self.0.contains_key(it))
            && self.0.get("cloth").is_none_or(|it| boolean(it) == Ok(false))
        {
            settings.fabric = ClothChains::FABRIC;
        }
        let has_role = ["cloth", "cloth_fabric", "cloth_collider", "cloth_chain", "cloth_chains"]
            .iter()
            .any(|&it| self.0.contains_key(it));
        let mut first_set = None;
        for (name, set) in PROPERTIES {
            let Some(text) = self.0.remove(*name) else { continue };
            first_set.get_or_insert(name);
            if let Err(expected) = set(&mut settings, &text) {
                report(format!("`{name}` is \"{text}\"; set it to {expected}"));
            }
        }
        let mut has_typo = false;
        for name in self.0.keys() {
            let distances = PROPERTIES
                .iter()
                .map(|(known, _)| (strsim::damerau_levenshtein(name, known), known));
            let Some((count, nearest)) = distances.min() else { continue };
            // Short words such as "slot" and "color" are near "cloth" by chance.
            if name.starts_with("cloth_") || count <= MOST_TYPOS.min(nearest.len() / 4) {
                report(format!("there is no property `{name}`; the nearest is `{nearest}`"));
                has_typo = true;
            }
        }
        if let Some(name) = first_set.filter(|_| !has_role && !has_typo) {
            report(format!(
                "`{name}` does nothing alone; add the property `cloth`, `cloth_chains` or `cloth_collider`"
            ));
        }
        settings
    }
}

impl NodeSettings {
    fn guide(&mut self) -> &mut ClothGuide {
        self.guide.get_or_insert_default()
    }
}

/// A list's items are parted by commas.
fn text_of(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(text_of).collect::<Vec<_>>().join(", "),
        value => value.to_string(),
    }
}

fn number(text: &str) -> Result<f32, String> {
    // "5,000" is five to some and five thousand to others.
    if text.split_once(',').is_some_and(|(whole, rest)| {
        rest.len() == 3 && !whole.trim_start_matches(['-', '0']).is_empty()
    }) {
        return Err("a number with a point or nothing in place of its comma".into());
    }
    let value = text.replace(',', ".").parse().ok().filter(|it: &f32| it.is_finite());
    value.ok_or_else(|| "a number".into())
}

/// Blender before 3.5 has no property that is true or false, so people use 0 and 1.
fn boolean(text: &str) -> Result<bool, String> {
    let words = [
        ("true", true),
        ("yes", true),
        ("on", true),
        ("false", false),
        ("no", false),
        ("off", false),
    ];
    choice(text, &words)
        .or_else(|_| number(text).map(|it| it != 0.0))
        .map_err(|_| "true or false".into())
}

/// True or false, for a property that has other choices too. There a 2 is more likely the place of one of those in a menu.
fn switch(text: &str) -> Result<bool, String> {
    match number(text) {
        Ok(value) if value != 0.0 && value != 1.0 => Err("true or false".into()),
        _ => boolean(text),
    }
}

fn name(text: &str) -> Result<String, String> {
    Some(text.to_owned()).filter(|it| !it.is_empty()).ok_or_else(|| "the name of a node".into())
}

fn names(text: &str) -> Result<Vec<String>, String> {
    let names: Vec<String> = text.split(',').filter_map(|it| name(it.trim()).ok()).collect();
    Some(names)
        .filter(|it| !it.is_empty())
        .ok_or_else(|| "one name, or several parted by commas".into())
}

fn preset(text: &str) -> Result<Fabric, String> {
    choice(text, Fabric::PRESETS)
}

fn choice<T: Copy>(text: &str, choices: &[(&str, T)]) -> Result<T, String> {
    let found = choices.iter().find(|it| it.0.eq_ignore_ascii_case(text)).map(|it| it.1);
    found.ok_or_else(|| {
        format!("one of {}", choices.iter().map(|it| it.0).collect::<Vec<_>>().join(", "))
    })
}
