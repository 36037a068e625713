//! A saved scene loads as it looked, in a game with no inspector. No backend matters here.

use std::{fs, path::Path};

use bevy::{
    asset::RenderAssetUsages,
    ecs::entity_disabling::Disabled,
    image::{ImageLoaderSettings, ImageSampler, ImageSamplerDescriptor},
    math::Affine2,
    mesh::{
        MeshVertexAttribute, VertexAttributeValues, VertexFormat,
        morph::{MeshMorphWeights, MorphAttributes},
        skinning::{SkinnedMesh, SkinnedMeshInverseBindposes},
    },
    pbr::{ExtendedMaterial, MaterialExtension},
    prelude::*,
    render::render_resource::{AsBindGroup, Extent3d, Face, TextureDimension, TextureFormat},
};
use bevy_drape::prelude::*;
use drape_support::grid::Grid;

use crate::{desk::Desk, files::rig_in, rig::*};

pub const WEAR: MeshVertexAttribute =
    MeshVertexAttribute::new("Wear", 0xfeed_5eed_0000_0001, VertexFormat::Float32x2);

#[derive(Asset, AsBindGroup, Reflect, Clone)]
struct Glow {}

impl MaterialExtension for Glow {}

fn spawn_scene(rig: &mut Rig, file: &'static str) {
    let file = rig.world().load_asset(file);
    rig.spawn((DynamicWorldRoot(file), Transform::from_xyz(0.0, 0.0, 7.0)));
    rig.wait_for_scene().unwrap();
}

fn game_with(folder: &Path, file: &'static str) -> Rig {
    let mut rig = rig_in(folder);
    spawn_scene(&mut rig, file);
    rig
}

fn repeating() -> ImageSampler {
    let mut sampler = ImageSamplerDescriptor::linear();
    sampler.set_address_mode(bevy::image::ImageAddressMode::Repeat).set_anisotropic_filter(8);
    ImageSampler::Descriptor(sampler)
}

/// A check of `side` texels, with all its mip levels.
pub fn weave(side: u32, format: TextureFormat) -> Image {
    let size = Extent3d { width: side, height: side, depth_or_array_layers: 1 };
    let mut image =
        Image::new_uninit(size, TextureDimension::D2, format, RenderAssetUsages::default());
    let texels = (0..=side.ilog2()).flat_map(|level| {
        let side = side >> level;
        (0..side * side).flat_map(move |it| {
            [it % side * 32, it / side * 32, level * 20, 255].map(|it| it as u8)
        })
    });
    (image.data, image.sampler) = (Some(texels.collect()), repeating());
    image.texture_descriptor.mip_level_count = side.ilog2() + 1;
    image
}

pub fn material_of(rig: &Rig, entity: Entity) -> &StandardMaterial {
    let handle = rig.get::<MeshMaterial3d<StandardMaterial>>(entity);
    rig.world().resource::<Assets<StandardMaterial>>().get(handle).unwrap()
}

pub fn image_of<'a>(rig: &'a Rig, texture: &Option<Handle<Image>>) -> &'a Image {
    rig.world().resource::<Assets<Image>>().get(texture.as_ref().unwrap()).unwrap()
}

/// All values of an entity's material, and its textures.
fn look_of(rig: &Rig, entity: Entity) -> (String, Vec<Image>) {
    let mut material = material_of(rig, entity).clone();
    let StandardMaterial { base_color_texture, normal_map_texture, occlusion_texture, .. } =
        &mut material;
    let textures = [base_color_texture, normal_map_texture, occlusion_texture].map(Option::take);
    let images = textures.iter().filter(|it| it.is_some()).map(|it| image_of(rig, it).clone());
    (format!("{material:?}"), images.collect())
}

#[test]
fn materials_made_in_code_come_back_with_their_textures_and_still_shared() {
    let folder = tempfile::tempdir().unwrap();
    let mut desk = Desk::watching(false, ClothBackend::Cpu, folder.path());
    let picture = weave(1, TextureFormat::Rgba8UnormSrgb).try_into_dynamic().unwrap();
    picture.save(folder.path().join("bumps.png")).unwrap();
    let server = desk.world().resource::<AssetServer>().clone();
    let as_data = |it: &mut ImageLoaderSettings| (it.is_srgb, it.sampler) = (false, repeating());
    let bumps = server.load_builder().with_settings(as_data).load("bumps.png");
    desk.wait_until("the texture", |_| server.is_loaded(&bumps)).unwrap();
    let [colors, shade] = [(512, TextureFormat::Rgba8UnormSrgb), (4, TextureFormat::Rgba8Unorm)]
        .map(|it| Some(desk.world_mut().add_asset::<Image>(weave(it.0, it.1))));
    let woven = StandardMaterial {
        base_color: Color::hsla(20.0, 0.3, 0.7, 0.9),
        base_color_texture: colors.clone(),
        normal_map_texture: Some(bumps),
        occlusion_texture: shade,
        occlusion_channel: bevy::mesh::UvChannel::Uv1,
        emissive: LinearRgba::rgb(3.0, 0.1, 0.0),
        alpha_mode: AlphaMode::Mask(0.3),
        uv_transform: Affine2::from_scale_angle_translation(Vec2::splat(9.0), 0.3, Vec2::X),
        anisotropy_strength: 0.6,
        deferred_lighting_pass_id: 3,
        double_sided: true,
        cull_mode: None,
        ..default()
    };
    let plain =
        StandardMaterial { base_color_texture: colors, cull_mode: Some(Face::Front), ..default() };
    let [woven, plain] =
        [woven, plain].map(|it| MeshMaterial3d::<StandardMaterial>(desk.world_mut().add_asset(it)));
    let [top, bottom, ball] = [0.0, -1.0, 5.0].map(|y| {
        desk.world_mut().add_asset::<Mesh>(
            Grid::new(Vec2::ONE, UVec2::splat(3)).mesh().translated_by(Vec3::Y * y),
        )
    });
    let hem = desk.spawn((Name::new("hem"), Transform::default(), woven.clone()));
    let parts = ClothParts(vec![ClothPart { entity: hem, mesh: bottom }]);
    let cloth = desk.spawn((Name::new("cloth"), Cloth::from_mesh(top), parts, woven));
    let ball = desk.spawn((Name::new("ball"), ClothCollider::sphere(0.1), Mesh3d(ball), plain));
    desk.run(0);
    let text = desk.save("look").unwrap();
    assert!(text.len() < 100_000 && desk.inspector().left_out().is_empty(), "{}", text.len());

    let mut game = game_with(folder.path(), "look.scn.ron");
    let twins = ["cloth", "hem", "ball"].map(|it| game.named(it)[0]);
    let bumps = material_of(&game, twins[0]).normal_map_texture.clone().unwrap();
    game.wait_until("the texture", |world| world.resource::<AssetServer>().is_loaded(&bumps))
        .unwrap();
    for (entity, twin) in [cloth, hem, ball].into_iter().zip(twins) {
        assert!(look_of(&desk, entity) == look_of(&game, twin), "{}", look_of(&game, twin).0);
    }
    let handles = twins.map(|it| game.get::<MeshMaterial3d<StandardMaterial>>(it));
    assert!(handles[0] == handles[1] && game.drawn_mesh(twins[2]).count_vertices() == 9);
    // A second copy of the scene shares the textures too.
    spawn_scene(&mut game, "look.scn.ron");
    let users = [game.named("cloth"), game.named("ball")].concat();
    let textures =
        Vec::from_iter(users.iter().map(|&it| &material_of(&game, it).base_color_texture));
    assert!(textures == [textures[0]; 4] && game.errors().is_empty());

    // Each damage is named, and costs only what it has hit.
    let damaged = text
        .replacen("texels: \"eJ", "texels: \"eJAAAA", 1)
        .replace("mip_levels: 3", "mip_levels: 4")
        .replace("Mask(0.3)", "Mask")
        .replace("\"emissive\"", "\"emisive\"");
    fs::write(folder.path().join("damaged.scn.ron"), damaged).unwrap();
    spawn_scene(&mut game, "damaged.scn.ron");
    let errors: String = game.errors().iter().map(|it| format!("{}\n", it.problem)).collect();
    let causes = [
        "`base_color_texture` has damaged texels",
        "4×4 texels in 4 mip levels",
        "`alpha_mode` is \"Mask\"",
        "`emisive` is no field",
    ];
    assert!(causes.iter().all(|it| errors.contains(it)), "{errors}");
    let hems = game.named("hem");
    assert!(
        hems.len() == 3 && hems.iter().all(|&it| material_of(&game, it).anisotropy_strength == 0.6)
    );

    // What cannot be saved is named.
    let mut gone = weave(1, TextureFormat::Rgba8Unorm);
    gone.data = None;
    let gone = StandardMaterial { depth_map: Some(desk.world_mut().add_asset(gone)), ..default() };
    let gone = MeshMaterial3d::<StandardMaterial>(desk.world_mut().add_asset(gone));
    desk.insert(ball, gone);
    type Custom = MeshMaterial3d<ExtendedMaterial<StandardMaterial, Glow>>;
    desk.register_type::<Custom>();
    desk.spawn((Name::new("ghost"), sheet(1.0, 2), Custom::default()));
    desk.spawn((Name::new("player"), ClothPlayback::default()));
    desk.save("look").unwrap();
    let left_out = desk.inspector().left_out().to_vec();
    let has =
        |words: [&str; 2]| left_out.iter().any(|line| words.iter().all(|it| line.contains(it)));
    assert!(
        left_out.len() == 3
            && has(["\"player\"", "has no file"])
            && has(["\"ball\"", "`depth_map`"])
            && has(["\"ghost\"", "Glow"]),
        "{left_out:?}"
    );
    desk.place_of(&format!("Left out, of {}", left_out[0]));
}

#[test]
fn attributes_skins_morphs_players_disabled_cloths_and_the_rest_pose_of_chains_come_back() {
    let folder = tempfile::tempdir().unwrap();
    let mut desk = Desk::watching(false, ClothBackend::Cpu, folder.path());
    let offsets = (0..9).map(|it| MorphAttributes::new(Vec3::Z * it as f32, Vec3::X, Vec3::Y));
    let mesh = (Grid::new(Vec2::ONE, UVec2::splat(3)).mesh())
        .with_inserted_attribute(WEAR, Vec::from_iter((0..9).map(|it| [it as f32, -0.1])))
        .with_morph_targets(offsets.collect())
        .with_morph_target_names(vec!["bulge".into()]);
    let weights = MeshMorphWeights::Value { weights: vec![0.25] };
    let cloth = desk.mesh(mesh.clone());
    let cloth = desk.spawn((Name::new("cloth"), cloth, weights.clone(), Pins::above(0.5)));

    let skinned = mesh
        .with_inserted_attribute(
            Mesh::ATTRIBUTE_JOINT_INDEX,
            VertexAttributeValues::Uint16x4(vec![[0; 4]; 9]),
        )
        .with_inserted_attribute(Mesh::ATTRIBUTE_JOINT_WEIGHT, vec![[1.0, 0.0, 0.0, 0.0]; 9]);
    let bindpose = Mat4::from_translation(Vec3::Y);
    let skin = SkinnedMesh {
        inverse_bindposes: desk.world_mut().add_asset(vec![bindpose]),
        joints: vec![desk.spawn((Name::new("joint"), Transform::from_xyz(9.0, 0.0, 0.0)))],
    };
    let body = Mesh3d(desk.world_mut().add_asset(skinned.clone()));
    desk.spawn((Name::new("body"), ClothCollider::deforming_mesh(), body, skin, weights));

    let shelf = desk.spawn((Transform::from_xyz(3.0, 0.0, 0.0), Visibility::default()));
    desk.spawn((
        Name::new("spare"),
        sheet(1.0, 2),
        Transform::from_xyz(0.0, 2.0, 0.0),
        ChildOf(shelf),
        Disabled,
    ));

    fs::write(folder.path().join("flag.clothrec"), include_bytes!("../released/0.2/flag.clothrec"))
        .unwrap();
    let playback = ClothPlayback::new(desk.world().load_asset("flag.clothrec")).with_speed(0.5);
    let red =
        MeshMaterial3d::<StandardMaterial>(desk.world_mut().add_asset(Color::srgb(1.0, 0.0, 0.0)));
    let player = desk.spawn((Name::new("player"), playback, red));
    desk.wait_until("the recording", |world| world.get::<Mesh3d>(player).is_some()).unwrap();

    let rest = Transform::from_xyz(0.0, 0.0, 0.3).with_rotation(Quat::from_rotation_y(0.2));
    let mut parent = desk.spawn(Transform::from_xyz(-3.0, 0.0, 0.0));
    let bones = ["root", "middle", "tip"].map(|name| {
        parent = desk.spawn((Name::new(name), rest, ChildOf(parent)));
        parent
    });
    desk.spawn(ClothChains::from_root(bones[0]).with_pull(0.0));
    desk.run(0);
    let before = desk.save("all").unwrap();
    desk.run(15);
    assert!(desk.get::<Transform>(bones[0]).rotation.angle_between(rest.rotation) > 0.1);
    assert!(desk.save("all").unwrap() == before);

    let mut game = game_with(folder.path(), "all.scn.ron");
    game.run(0);
    let [twin, body, joint] = ["cloth", "body", "joint"].map(|it| game.named(it)[0]);
    let player = game.named("player")[0];
    let playback = game.get::<ClothPlayback>(player);
    assert!(playback.speed == 0.5 && playback.recording.path() == Some(&"flag.clothrec".into()));
    assert_eq!(material_of(&game, player).base_color, Color::srgb(1.0, 0.0, 0.0));
    assert!(*game.drawn_mesh(body) == skinned);
    assert!(matches!(game.get(body), MeshMorphWeights::Value { weights } if weights == &[0.25]));
    let skin = game.get::<SkinnedMesh>(body);
    let bindposes = game.world().resource::<Assets<SkinnedMeshInverseBindposes>>();
    assert!(
        skin.joints == [joint] && bindposes.get(&skin.inverse_bindposes).unwrap()[..] == [bindpose]
    );
    let wear = game.drawn_mesh(twin).attribute(WEAR);
    assert!(wear.is_some() && wear == desk.drawn_mesh(cloth).attribute(WEAR));
    // The morph target lifts the last vertex by a quarter of 8 m.
    let lift = |rig: &Rig, cloth, from: f32| {
        greatest(rig.drawn_positions(cloth).iter().map(|it| it.z - from))
    };
    assert!(
        (lift(&desk, cloth, 0.0) - 2.0).abs() < 0.01 && (lift(&game, twin, 7.0) - 2.0).abs() < 0.01
    );

    let world = game.world_mut();
    let spare =
        world.query_filtered::<Entity, (With<Cloth>, With<Disabled>)>().single(world).unwrap();
    world.entity_mut(spare).remove::<Disabled>().insert(ClothReadback::default());
    game.run(0);
    assert!(center(&game.positions(spare)).distance(Vec3::new(3.0, 2.0, 7.0)) < 1e-5);
    assert!(game.get::<InheritedVisibility>(spare).get() && game.errors().is_empty());
}
