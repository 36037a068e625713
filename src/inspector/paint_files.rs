//! Gathers what the brushes have painted on glTF characters, as the paint files that lie beside them.

use std::{
    fs,
    io::ErrorKind,
    path::{Path, PathBuf},
};

use bevy::{
    asset::{AssetPath, io::AssetSourceId},
    ecs::entity_disabling::Disabled,
    prelude::*,
};

use super::{
    SaveError,
    canvas::{Canvas, canvases_of},
    history::Brushed,
};
use crate::{
    Cloth, ClothInfo, ClothPaint, PinMask, PinRegion, Pins,
    cloth::components::{ColorsArePaint, PaintLayer},
    integrations::gltf::paint_file::{
        PaintFile, PaintOrigin, SavedPaint, SubdividedPins, paint_path,
    },
};

/// A paint file as it is to be written.
pub(super) struct Draft {
    pub gltf: AssetPath<'static>,
    pub path: PathBuf,
    pub text: String,
}

/// The paint of one glTF file's primitives.
type Strokes = Vec<(PaintOrigin, SavedPaint)>;

/// The files that would change, in the assets `folder`. Each keeps whatever was not painted again.
pub(super) fn draft_paint_files(world: &mut World, folder: &Path) -> Result<Vec<Draft>, SaveError> {
    let mut files: Vec<(AssetPath<'static>, Strokes)> = Vec::new();
    let mut cloths = world
        .query_filtered::<(EntityRef, &Cloth, &Brushed), (With<PaintOrigin>, Allow<Disabled>)>();
    for (entity, cloth, brushed) in cloths.iter(world) {
        let Cloth::Mesh(mesh) = cloth else { continue };
        let Some(gltf) = mesh.path().map(|it| it.without_label().into_owned()) else { continue };
        let canvases = canvases_of(entity, world).unwrap_or_default();
        let modelled = canvases.last().map_or(0, |it| it.vertices.end as u32);
        let painted = canvases.iter().filter_map(|it| {
            Some((it.entity.get::<PaintOrigin>()?.clone(), paint_of(it, entity, modelled, brushed)))
        });
        match files.iter_mut().find(|it| it.0 == gltf) {
            Some(file) => file.1.extend(painted),
            None => files.push((gltf, painted.collect())),
        }
    }
    let draft = |(gltf, strokes): (AssetPath<'static>, Strokes)| {
        let path = folder.join(paint_path(gltf.path()));
        draft(gltf, &path, strokes).map_err(|cause| SaveError { path, cause })
    };
    files.into_iter().map(draft).filter_map(Result::transpose).collect()
}

fn draft(gltf: AssetPath<'static>, path: &Path, strokes: Strokes) -> Result<Option<Draft>, String> {
    if *gltf.source() != AssetSourceId::Default {
        return Err(format!(
            "{gltf} is not in the assets folder; load it from there to save its paint"
        ));
    }
    for (origin, paint) in &strokes {
        if strokes.iter().any(|it| it.0 == *origin && it.1 != *paint) {
            let node = &origin.node;
            return Err(format!(
                "two copies of \"{node}\" are painted differently; undo the strokes on one, or despawn it"
            ));
        }
    }
    let old = match fs::read(path) {
        Ok(bytes) => Some(PaintFile::parse(&bytes)?),
        Err(error) if error.kind() == ErrorKind::NotFound => None,
        Err(error) => return Err(format!("{}; make it readable, or delete it", error.kind())),
    };
    let mut new = old.clone().unwrap_or_default();
    strokes.into_iter().for_each(|(origin, paint)| new.entry(&origin).overlay(paint));
    let text = serde_json::to_string_pretty(&new).map_err(|it| it.to_string())? + "\n";
    Ok((old.as_ref() != Some(&new)).then(|| Draft { gltf, path: path.into(), text }))
}

/// What was `brushed` on one mesh of a `cloth`, whose meshes have so many `modelled` vertices.
fn paint_of(canvas: &Canvas, cloth: EntityRef, modelled: u32, brushed: &Brushed) -> SavedPaint {
    let mut saved = SavedPaint::default();
    for layer in PaintLayer::ALL.into_iter().filter(|&it| brushed.layers[it as usize]) {
        let values = canvas.entity.get::<ClothPaint>().map(|it| layer.of(it));
        values.filter(|it| !it.is_empty()).into_iter().for_each(|it| saved.set(layer, it));
    }
    if brushed.pins {
        let listed =
            cloth.get::<Pins>().into_iter().flat_map(Pins::all_regions).flat_map(|it| match it.1 {
                PinRegion::Vertices(vertices) => &vertices[..],
                _ => &[],
            });
        let mut listed: Vec<u32> = listed.copied().collect();
        listed.sort_unstable();
        let own = listed.iter().filter(|&&it| canvas.vertices.contains(&(it as usize)));
        saved.pins = Some(own.map(|it| it - canvas.vertices.start as u32).collect());
        listed.retain(|&it| it >= modelled);
        let subdivisions = cloth.get::<ClothInfo>().map(ClothInfo::subdivisions);
        saved.subdivided = (subdivisions
            .filter(|_| canvas.vertices.start == 0 && !listed.is_empty()))
        .map(|subdivisions| SubdividedPins { subdivisions, first: modelled, pins: listed });
        saved.mask = canvas.entity.get::<PinMask>().map(|it| it.0.clone());
        saved.colors_are_paint = canvas.entity.contains::<ColorsArePaint>();
    }
    saved
}
