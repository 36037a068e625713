//! A headless app with the inspector, a window that is never shown, and a hand on the mouse.

use std::{path::Path, time::Duration};

use bevy::{
    input::{ButtonState, mouse::MouseButtonInput},
    prelude::*,
    window::{PrimaryWindow, WindowEvent},
};
use bevy_drape::{inspector::*, prelude::*};
use bevy_egui::{EguiContext, EguiFullOutput, EguiPostUpdateSet, egui::Shape};
use drape_support::{headless::HeadlessOptions, own_files::OwnFilesPlugin};

use crate::rig::*;

#[derive(Deref, DerefMut)]
pub struct Desk {
    #[deref]
    rig: Rig,
    window: Entity,
    camera: Entity,
}

/// Each text on the panel, with its middle.
#[derive(Resource, Default)]
struct Labels(Vec<(String, Vec2)>);

fn read_labels(outputs: Query<&EguiFullOutput>, mut labels: ResMut<Labels>) {
    fn visit(shape: &Shape, labels: &mut Labels) {
        match shape {
            Shape::Vec(shapes) => shapes.iter().for_each(|it| visit(it, labels)),
            Shape::Text(text) => {
                let middle = text.visual_bounding_rect().center();
                labels.0.push((text.galley.text().into(), Vec2::new(middle.x, middle.y)));
            }
            _ => {}
        }
    }
    labels.0.clear();
    let shapes = outputs.iter().flat_map(|it| &it.0).flat_map(|it| &it.shapes);
    shapes.for_each(|it| visit(&it.shape, &mut labels));
}

impl Desk {
    /// Its camera looks at the origin from 3 m along Z.
    pub fn new(backend: ClothBackend, assets: &Path) -> Self {
        Self::watching(true, backend, assets)
    }

    /// A watcher reloads a file at some moment after it was written.
    pub fn watching(watches: bool, backend: ClothBackend, assets: &Path) -> Self {
        let (file_path, watch_for_changes_override) =
            (assets.to_str().unwrap().into(), Some(watches));
        let assets = AssetPlugin { file_path, watch_for_changes_override, ..default() };
        let options = HeadlessOptions { assets, gpu: with_timestamps(), ..options_for(backend) };
        let mut rig = Rig::with(options, |app| {
            let read = read_labels
                .after(EguiPostUpdateSet::EndPass)
                .before(EguiPostUpdateSet::ProcessOutput);
            app.add_plugins((ClothInspectorPlugin::default(), OwnFilesPlugin))
                .init_resource::<Labels>()
                .add_systems(PostUpdate, read);
        });
        let window =
            rig.spawn((Window { resolution: (1280, 900).into(), ..default() }, PrimaryWindow));
        let camera = rig.spawn((Camera3d::default(), Transform::from_xyz(0.0, 0.0, 3.0)));
        Self { rig, window, camera }
    }

    pub fn inspector(&mut self) -> Mut<'_, ClothInspector> {
        self.world_mut().resource_mut()
    }

    pub fn idle(&mut self, frames: u32) {
        (0..frames).for_each(|_| self.frame(Duration::ZERO));
    }

    fn move_to(&mut self, position: Vec2) {
        let window = self.window;
        self.world_mut().get_mut::<Window>(window).unwrap().set_cursor_position(Some(position));
        let event = CursorMoved { window, position, delta: None };
        self.world_mut().write_message(event.clone());
        self.world_mut().write_message(WindowEvent::from(event));
        self.idle(2);
    }

    fn button(&mut self, state: ButtonState) {
        let event = MouseButtonInput { button: MouseButton::Left, state, window: self.window };
        self.world_mut().write_message(event);
        self.world_mut().write_message(WindowEvent::from(event));
        self.idle(1);
    }

    fn drag(&mut self, path: &[Vec2]) {
        self.move_to(path[0]);
        self.button(ButtonState::Pressed);
        path[1..].iter().for_each(|&it| self.move_to(it));
        self.button(ButtonState::Released);
        self.idle(4);
    }

    /// Drags the mouse through these places in the world.
    pub fn stroke(&mut self, path: &[Vec3]) {
        let (camera, pose) = (self.get::<Camera>(self.camera), self.get(self.camera));
        let path: Vec<Vec2> =
            path.iter().map(|&it| camera.world_to_viewport(pose, it).unwrap()).collect();
        self.drag(&path);
    }

    pub fn labels(&self) -> Vec<&str> {
        self.world().resource::<Labels>().0.iter().map(|it| &it.0[..]).collect()
    }

    pub fn place_of(&mut self, label: &str) -> Vec2 {
        let camera = self.camera;
        let mut context = self.world_mut().get_mut::<EguiContext>(camera).unwrap();
        // No time passes here, so sections must unfold at once.
        context.get_mut().all_styles_mut(|it| it.animation_time = 0.0);
        self.idle(3);
        let found = self.world().resource::<Labels>().0.iter().rfind(|it| it.0 == label);
        found.unwrap_or_else(|| panic!("no \"{label}\" among {:?}", self.labels())).1
    }

    pub fn click(&mut self, label: &str) {
        let place = self.place_of(label);
        self.drag(&[place]);
    }

    /// Clicks near the right end of the slider in the row of `label`.
    pub fn slide_up(&mut self, label: &str) {
        let place = self.place_of(label);
        self.drag(&[place.with_x(128.0)]);
    }

    pub fn save(&mut self, file: &str) -> Result<String, String> {
        self.inspector().file = file.into();
        self.inspector().save();
        self.idle(1);
        let saved = self.inspector().last_save().unwrap().clone();
        saved.map(|it| std::fs::read_to_string(it).unwrap()).map_err(|it| it.to_string())
    }

    /// The ends and the colour of each line that only `overlay` draws.
    pub fn lines_of(&mut self, overlay: Overlay) -> Vec<([Vec3; 2], Srgba)> {
        self.inspector().overlays = [overlay].into();
        self.idle(3);
        let mut lines = Vec::new();
        for (_, gizmo) in self.world().resource::<Assets<GizmoAsset>>().iter() {
            let colors = gizmo.list_colors.iter().step_by(2).map(|&it| Srgba::from(it));
            lines.extend(gizmo.list_positions.as_chunks().0.iter().copied().zip(colors));
        }
        lines
    }
}
