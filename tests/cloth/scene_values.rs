//! What is written in a scene file is what loads, or the load says why not. No backend matters here.

use std::{fs, path::Path};

use bevy::{
    asset::{LoadState, ReflectHandle},
    mesh::{morph::MeshMorphWeights, skinning::SkinnedMesh},
    prelude::*,
    reflect::{
        NamedField, TypeInfo, TypeRegistry, UnnamedField, enums::VariantInfo,
        serde::TypedReflectSerializer,
    },
    world_serialization::serialize_ron,
};
use bevy_drape::prelude::*;

use crate::{
    files::{rig_in, words_of},
    rig::*,
};

const FIRST: u64 = 4294967295;

fn load(
    rig: &mut Rig,
    folder: &Path,
    name: &str,
    bytes: impl AsRef<[u8]>,
) -> Result<Handle<DynamicWorld>, String> {
    fs::write(folder.join(format!("{name}.scn.ron")), bytes).unwrap();
    let server = rig.world().resource::<AssetServer>().clone();
    let file = server.load(format!("{name}.scn.ron"));
    rig.wait_until("the file", |_| !server.load_state(&file).is_loading()).unwrap();
    match server.load_state(&file) {
        LoadState::Failed(error) => Err(error.to_string()),
        _ => Ok(file),
    }
}

/// A scene with an entity for each list of components.
fn scene_of(entities: &[&str]) -> String {
    let entities = (0..)
        .zip(entities)
        .map(|(index, it)| format!("{}: (components: {{{it}}}),\n", FIRST - index));
    format!("(resources: {{}}, entities: {{\n{}}})", String::from_iter(entities))
}

/// The shortest texts of a type: together they name each variant and field, each alone, with values that are no default.
fn partial_values(id: std::any::TypeId, registry: &TypeRegistry) -> Vec<String> {
    let kind = registry.get(id).unwrap();
    let of = |id| partial_values(id, registry);
    let within = |before: &str, texts: Vec<String>, after: &str| {
        Vec::from_iter(texts.iter().map(|it| format!("{before}{it}{after}")))
    };
    let named = |name: &str, fields: std::slice::Iter<NamedField>| {
        let alone = fields.flat_map(|it| within(&format!("{}:", it.name()), of(it.type_id()), ""));
        within(&format!("{name}("), alone.chain([String::new()]).collect(), ")")
    };
    let whole = |name: &str, fields: Vec<Vec<String>>| {
        let count = fields.iter().map(Vec::len).max().unwrap_or(1);
        let row = |index: usize| {
            Vec::from_iter(fields.iter().map(|it| &it[index % it.len()][..])).join(",")
        };
        within(&format!("{name}("), (0..count).map(row).collect(), ")")
    };
    let unnamed = |name: &str, fields: std::slice::Iter<UnnamedField>| {
        whole(name, fields.map(|it| of(it.type_id())).collect())
    };
    let path = kind.type_info().type_path();
    let texts: &[&str] = match (path, kind.type_info()) {
        _ if kind.contains::<ReflectHandle>() => {
            &["Uuid(\"5d0c7f0e-3a57-4a0e-9d5c-2f6a1b7c8e90\")"]
        }
        ("f32" | "f64", _) => &["0.375"],
        ("u8" | "u16" | "u32" | "u64" | "usize" | "i32", _) => &["37"],
        ("bool", _) => &["true", "false"],
        ("alloc::string::String", _) => &["\"text\""],
        ("bevy_ecs::entity::Entity", _) => &["4294967295"],
        (_, TypeInfo::Struct(it)) if path.starts_with("glam::") => {
            return whole("", it.iter().map(|it| of(it.type_id())).collect());
        }
        // Serde reads these, and refuses one that is not whole.
        _ if kind.contains::<ReflectDeserialize>() && !path.starts_with("bevy_drape::") => {
            let usual = kind
                .data::<ReflectDefault>()
                .unwrap_or_else(|| panic!("give `{path}` a text here"))
                .default();
            return vec![
                serialize_ron(TypedReflectSerializer::new(usual.as_partial_reflect(), registry))
                    .unwrap(),
            ];
        }
        (_, TypeInfo::Struct(it)) => return named("", it.iter()),
        (_, TypeInfo::TupleStruct(it)) => return unnamed("", it.iter()),
        (_, TypeInfo::Tuple(it)) => return unnamed("", it.iter()),
        (_, TypeInfo::Array(it)) => return whole("", vec![of(it.item_ty().id()); it.capacity()]),
        (_, TypeInfo::List(it)) => return within("[", of(it.item_ty().id()), "]"),
        (_, TypeInfo::Map(it)) => {
            return within(&format!("{{{}:", of(it.key_ty().id())[0]), of(it.value_ty().id()), "}");
        }
        (_, TypeInfo::Enum(it)) => {
            let texts = it.iter().flat_map(|variant| match variant {
                VariantInfo::Unit(it) => vec![it.name().into()],
                VariantInfo::Tuple(it) => unnamed(it.name(), it.iter()),
                VariantInfo::Struct(it) => named(it.name(), it.iter()),
            });
            return texts.collect();
        }
        _ => panic!("give `{path}` a text here"),
    };
    texts.iter().map(|&it| it.into()).collect()
}

#[test]
fn any_one_field_of_any_of_our_types_loads_as_it_was_written() {
    let folder = tempfile::tempdir().unwrap();
    let mut rig = rig_in(folder.path());
    let registry = rig.world().resource::<AppTypeRegistry>().clone();
    let registry = registry.read();
    let ours = registry.iter().filter(|it| {
        it.type_info().type_path().starts_with("bevy_drape::") && it.contains::<ReflectComponent>()
    });
    let mut count = 0;
    for kind in ours {
        let (path, texts) =
            (kind.type_info().type_path(), partial_values(kind.type_id(), &registry));
        let values: Vec<String> = texts.iter().map(|it| format!("\"{path}\": {it}")).collect();
        // A scene has each resource once.
        let scenes = match kind.contains::<ReflectResource>() {
            true => {
                values.iter().map(|it| format!("(resources: {{{it}}}, entities: {{}})")).collect()
            }
            false => vec![scene_of(&Vec::from_iter(values.iter().map(String::as_str)))],
        };
        let mut loaded = Vec::new();
        for scene in scenes {
            let file =
                load(&mut rig, folder.path(), &format!("{count}-{}", loaded.len()), scene).unwrap();
            let scene = rig.world().resource::<Assets<DynamicWorld>>().get(&file).unwrap();
            // A value that stayed dynamic would be applied to a default one, or panic.
            assert!(
                scene
                    .resources
                    .iter()
                    .chain(scene.entities.iter().flat_map(|it| &it.components))
                    .all(|it| !it.is_dynamic()),
                "{path}"
            );
            let again = scene.serialize(&registry).unwrap();
            loaded.extend(again.split(&format!("\"{path}\":")).skip(1).map(words_of));
        }
        assert_eq!(loaded.len(), texts.len());
        for (text, words) in texts.iter().zip(loaded) {
            let mut rest = words.iter();
            assert!(
                words_of(text).iter().all(|word| rest.any(|it| it == word)),
                "{path}: {text} loads as {words:?}"
            );
        }
        count += texts.len();
    }
    assert!(count > 300, "{count}");
}

#[test]
fn partial_shapes_get_their_documented_defaults_however_the_file_is_encoded() {
    let folder = tempfile::tempdir().unwrap();
    let mut rig = rig_in(folder.path());
    let text = scene_of(&[
        r#""bevy_ecs::name::Name": "Drapé", "bevy_drape::Cloth": Sheet(size: (2.0, 3.0)),
        "bevy_drape::ClothCollider": (shape: Capsule(radius: 0.1)), "bevy_drape::WindZone": (shape: Cuboid())"#,
    ]);
    let from_old_mac = format!("// A remark\n{text}").replace('\n', "\r").into_bytes();
    let marked = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let wide = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (name, bytes) in [
        ("plain", text.into_bytes()),
        ("marked", marked.into_bytes()),
        ("wide", wide),
        ("mac", from_old_mac),
    ] {
        let file = load(&mut rig, folder.path(), name, bytes).unwrap();
        let root = rig.spawn(DynamicWorldRoot(file));
        rig.wait_for_scene().unwrap();
        let entity = rig.named("Drapé")[0];
        assert_eq!(*rig.get::<Cloth>(entity), Cloth::sheet(Vec2::new(2.0, 3.0), UVec2::splat(20)));
        assert_eq!(*rig.get::<ClothCollider>(entity), ClothCollider::capsule(0.1, 1.0));
        assert_eq!(rig.get::<WindZone>(entity).shape, WindZoneShape::Cuboid { size: Vec3::ONE });
        rig.world_mut().despawn(root);
    }
}

#[test]
fn what_has_no_default_or_would_overwrite_a_value_is_named() {
    let folder = tempfile::tempdir().unwrap();
    let mut rig = rig_in(folder.path());
    let fabric = "\"bevy_drape::Fabric\": ()";
    let refusals = [
        (scene_of(&["\"bevy_drape::WindZone\": (wind: (1.0, 2.0))"]).into_bytes(), "2:"),
        (scene_of(&["\"bevy_drape::ClothSleep\": ()"]).into(), "is not a component"),
        (scene_of(&["\"bevy_drape::Link\": ()"]).into(), "is not a component"),
        (format!("(resources: {{{fabric}}}, entities: {{}})").into(), "is not a resource"),
        (
            scene_of(&[fabric, fabric]).replace("294:", "295:").into(),
            "two entities have the number 4294967295",
        ),
        ([b"// Drap\xe9\n", scene_of(&[fabric]).as_bytes()].concat(), "save it as UTF-8"),
    ];
    for (index, (bytes, cause)) in refusals.into_iter().enumerate() {
        let error = load(&mut rig, folder.path(), &format!("refused {index}"), bytes).unwrap_err();
        assert!(error.contains(cause), "{error}");
    }

    let gaps = [
        "\"bevy_drape::ClothAttachment\": (turns: false)",
        "\"bevy_drape::Pins\": (anchor: Some(4294967259))",
        "\"bevy_drape::ClothParts\": ([(entity: 4294967295)])",
    ];
    let file = load(&mut rig, folder.path(), "with gaps", scene_of(&gaps)).unwrap();
    rig.spawn(DynamicWorldRoot(file));
    rig.wait_for_scene().unwrap();
    let causes = [
        "ClothAttachment` of entity 4294967295 leaves out an entity",
        "names entity 4294967259",
        "leaves out a `mesh`",
    ];
    let lines = logged("with gaps.scn.ron");
    assert!(
        lines.len() == 3 && lines.iter().zip(causes).all(|it| it.0.contains(it.1)),
        "{lines:?}"
    );

    let twins = scene_of(&[fabric, "\"bevy_drape::Pins\": ()"]).replace("294:", "295:");
    load(&mut rig, folder.path(), "twins", twins).unwrap();
    assert!(logged("twins.scn.ron")[0].contains("become one"));
}

#[test]
fn joints_and_morph_weights_that_a_mesh_cannot_use_are_reported_and_left_out() {
    let folder = tempfile::tempdir().unwrap();
    let mut rig = rig_in(folder.path());
    let mesh =
        "positions: [(0.0, 0.0, 0.0), (1.0, 0.0, 0.0), (0.0, 1.0, 0.0)], triangles: [(0, 1, 2)]";
    let assets = format!(
        "\"bevy_drape::EmbeddedAssets\": (collider: Some(({mesh})), joints: [{FIRST}], morph_weights: [0.5])"
    );
    let file = load(&mut rig, folder.path(), "unmatched", scene_of(&[&assets])).unwrap();
    rig.spawn(DynamicWorldRoot(file));
    rig.wait_until("the mesh", |world| world.query::<&Mesh3d>().iter(world).len() == 1).unwrap();
    rig.run(1);
    let world = rig.world_mut();
    let mut unusable = world.query::<AnyOf<(&SkinnedMesh, &MeshMorphWeights)>>();
    assert_eq!(unusable.iter(world).count(), 0);
    assert!(rig.errors()[0].problem.to_string().contains("no skin for its `joints`"));
}
