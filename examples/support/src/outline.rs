//! What a glTF file offers to choose from: the nodes that could be cloth, and its clips.

use gltf::json::{Value, deserialize::from_str};

use crate::model::parse_gltf;

/// Words for cloth, as artists name their nodes.
const GARMENTS: [&str; 10] =
    ["Banner", "Cape", "Cloak", "Cloth", "Curtain", "Dress", "Flag", "Sail", "Scarf", "Skirt"];

/// The choices for one file.
#[derive(Clone, Default, PartialEq)]
pub struct Outline {
    /// Each named node with a mesh and no cloth property, and whether it is to be cloth.
    pub nodes: Vec<(String, bool)>,
    /// The names of its animations.
    pub clips: Vec<String>,
    /// The index of the one to play.
    pub clip: usize,
    /// Whether an artist has given it cloth properties.
    is_prepared: bool,
}

impl Outline {
    /// Reads the bytes of a `.gltf` or `.glb` file.
    pub fn of(bytes: &[u8]) -> Result<Self, String> {
        let document = parse_gltf(bytes)?;
        let has_properties = |node: &gltf::Node| {
            let mut extras =
                node.extras().iter().chain(node.mesh().and_then(|it| it.extras().as_ref()));
            extras.any(|it| has_cloth_key(&from_str(it.get()).unwrap_or_default()))
        };
        let plain = document.nodes().filter(|it| it.mesh().is_some() && !has_properties(it));
        let clip_name = |it: gltf::Animation| {
            it.name().map_or_else(|| format!("Animation{}", it.index()), str::to_owned)
        };
        Ok(Self {
            nodes: plain.filter_map(|it| Some((it.name()?.to_owned(), false))).collect(),
            clips: document.animations().map(clip_name).collect(),
            clip: 0,
            is_prepared: document.nodes().any(|it| has_properties(&it)),
        })
    }

    /// Chooses a clip that runs and, in a file that was not prepared, the nodes that are named for cloth.
    pub fn guess(&mut self) {
        self.clip = self.clips.iter().position(|it| it.to_lowercase().contains("run")).unwrap_or(0);
        for (name, is_cloth) in &mut self.nodes {
            *is_cloth = !self.is_prepared && GARMENTS.iter().any(|word| has_word(name, word));
        }
    }
}

/// Exporters may wrap an artist's properties in objects of their own.
fn has_cloth_key(extras: &Value) -> bool {
    extras.as_object().into_iter().flatten().any(|(name, inner)| {
        name.trim().to_lowercase().split('_').next() == Some("cloth") || has_cloth_key(inner)
    })
}

/// "MageCape" and "old_cape.001" have the word "Cape", and "Landscape" and "Flagpole" have none.
fn has_word(name: &str, word: &str) -> bool {
    name.split(|it: char| !it.is_alphabetic())
        .any(|it| it.eq_ignore_ascii_case(word) || it.ends_with(word))
}
