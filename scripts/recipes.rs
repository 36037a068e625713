//! A recipe with a photographer in it. `scripts/recipes` builds this beside each recipe's `main.rs`.

include!(env!("RECIPE"));

// This hides the `DefaultPlugins` of Bevy's prelude, so the recipe's text needs no change.
use photographer::DefaultPlugins;

mod photographer {
    use std::{env, time::Duration};

    use bevy::{
        app::PluginGroupBuilder,
        diagnostic::FrameCount,
        prelude::*,
        render::{
            RenderPlugin,
            view::screenshot::{Screenshot, ScreenshotCaptured, save_to_disk},
        },
        time::TimeUpdateStrategy,
        winit::WinitSettings,
    };
    use bevy_drape::prelude::*;

    /// Frames for which all must stay loaded before time starts. A scene spawns anew when its file loads twice.
    const STEADY_FRAMES: u32 = 60;
    /// Frames after which a recipe that is still loading has failed.
    const LOADING_FRAMES: u32 = 3000;
    /// Frames that are drawn before the picture, so that meshes and shadows have reached the renderer.
    const DRAWN_FRAMES: u32 = 4;

    /// Bevy's own, and the photographer.
    pub struct DefaultPlugins;

    impl PluginGroup for DefaultPlugins {
        fn build(self) -> PluginGroupBuilder {
            let renderer = RenderPlugin { synchronous_pipeline_compilation: true, ..default() };
            bevy::DefaultPlugins.set(renderer).add(plugin)
        }
    }

    fn plugin(app: &mut App) {
        app.insert_resource(TimeUpdateStrategy::ManualDuration(Duration::ZERO))
            .insert_resource(WinitSettings::continuous())
            .add_systems(Last, (start_time, take_picture).chain());
    }

    /// Holds time still until all has loaded, and then gives each frame one tick. So the picture is of the same moment
    /// on any machine.
    fn start_time(
        cloths: Query<&ClothStatus>,
        scenes: Query<Has<Children>, With<WorldAssetRoot>>,
        players: Query<Has<AnimationGraphHandle>, With<AnimationPlayer>>,
        fixed: Res<Time<Fixed>>,
        frames: Res<FrameCount>,
        mut strategy: ResMut<TimeUpdateStrategy>,
        mut steady: Local<u32>,
    ) {
        let is_loaded = scenes.iter().chain(&players).all(|is_ready| is_ready)
            && cloths.iter().all(|status| *status == ClothStatus::Running);
        assert!(
            is_loaded || frames.0 < LOADING_FRAMES,
            "a cloth, a scene or a clip has not started"
        );
        *steady = if is_loaded { *steady + 1 } else { 0 };
        if *steady == STEADY_FRAMES {
            *strategy = TimeUpdateStrategy::ManualDuration(fixed.timestep());
        }
    }

    /// Draws nothing until the moment has come, since software rendering is slow.
    fn take_picture(
        mut commands: Commands,
        mut cameras: Query<&mut Camera>,
        mut errors: MessageReader<ClothError>,
        time: Res<Time<Virtual>>,
        mut drawn: Local<u32>,
    ) {
        if errors.read().count() > 0 {
            commands.write_message(AppExit::error());
        }
        let moment: f32 =
            env::var("MOMENT").expect("MOMENT is set").parse().expect("MOMENT is in s");
        let is_due = time.elapsed_secs() + DRAWN_FRAMES as f32 * time.delta_secs() >= moment;
        cameras.iter_mut().for_each(|mut camera| camera.is_active = is_due);
        *drawn += u32::from(is_due);
        if *drawn == DRAWN_FRAMES {
            commands
                .spawn(Screenshot::primary_window())
                .observe(save_to_disk(env::var("PICTURE").expect("PICTURE is set")))
                .observe(|_: On<ScreenshotCaptured>, mut exits: MessageWriter<AppExit>| {
                    exits.write(AppExit::Success);
                });
        }
    }
}
