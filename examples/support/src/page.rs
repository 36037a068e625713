//! An example's dealings with the web page that it runs in. `web/loader.js` has the other side.

use bevy::{prelude::*, render::renderer::RenderAdapterInfo};
use bevy_drape::prelude::*;
use clap::Parser;
use web_sys::{
    js_sys::{Array, Reflect, Uint8Array},
    wasm_bindgen::JsCast,
};

use crate::dropped::DroppedFile;

/// The options that a link may set. The others name files, and links pick up keys of their own as
/// they are shared.
const LINK_OPTIONS: [&str; 3] = ["scene", "backend", "count"];

/// Reads `?scene=flags` as `--scene=flags`. If that fails, the page shows why.
pub fn options_from_link<Options: Parser>() -> Option<Options> {
    let query = web_sys::window()?.location().search().ok()?;
    let command = Options::command();
    let is_known = |key: &str| {
        LINK_OPTIONS.contains(&key) && command.get_arguments().any(|it| it.get_id() == key)
    };
    let pairs = form_urlencoded::parse(query.trim_start_matches('?').as_bytes());
    let flags = pairs.filter(|it| is_known(&it.0)).map(|(key, value)| format!("--{key}={value}"));
    Options::try_parse_from([String::new()].into_iter().chain(flags))
        .inspect_err(|error| {
            let text = error.to_string().replace("--", "");
            tell_page("data-error", text.split("\n\n").next().unwrap_or_default());
        })
        .ok()
}

/// The files of the earliest drop that has not been taken yet. The page queues each as pairs of a path and bytes.
pub fn take_dropped_files() -> Option<Vec<DroppedFile>> {
    let queue: Array =
        Reflect::get(web_sys::window()?.as_ref(), &"drops".into()).ok()?.dyn_into().ok()?;
    let files: Array = queue.shift().dyn_into().ok()?;
    let file = |pair: Array| {
        Some((pair.get(0).as_string()?.into(), Uint8Array::new(&pair.get(1)).to_vec()))
    };
    files.iter().map(|it| file(Array::from(&it))).collect()
}

/// Tells the page when there is something to see, and which solver runs.
pub fn plugin(app: &mut App) {
    app.add_systems(PreStartup, note_software_adapter).add_systems(Last, report);
}

/// wgpu does not pass on what WebGPU says of that, so the page does.
fn note_software_adapter(mut adapter: ResMut<RenderAdapterInfo>) {
    if root_element().is_some_and(|it| it.has_attribute("data-software")) {
        adapter.0.device_type = wgpu::DeviceType::Cpu;
    }
}

fn report(stats: Option<Res<ClothStats>>, cloths: Query<&ClothStatus>) {
    let Some(stats) = stats else { return tell_page("data-state", "running") };
    let has_started =
        |it: &ClothStatus| !matches!(it, ClothStatus::Loading | ClothStatus::Building);
    if cloths.iter().any(has_started) {
        tell_page("data-state", "running");
    }
    tell_page("data-backend", &stats.backend.map_or("None".into(), |it| format!("{it:?}")));
    tell_page("data-running-cloths", &stats.cloths.to_string());
}

fn root_element() -> Option<web_sys::Element> {
    web_sys::window()?.document()?.document_element()
}

fn tell_page(attribute: &str, value: &str) {
    if let Some(root) =
        root_element().filter(|it| it.get_attribute(attribute).as_deref() != Some(value))
    {
        // It fails only for an invalid name.
        _ = root.set_attribute(attribute, value);
    }
}
