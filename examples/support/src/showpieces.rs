//! Scenes that play by themselves, as physics and looks. They need [`GamesPlugin`](crate::games::GamesPlugin).

use bevy::prelude::*;
use bevy_drape::prelude::*;

use crate::{
    looks::{Dye, Painted, Pattern},
    props::{flag, pole},
    scenes::{InScene, level},
};

/// In m/s.
pub const DRAUGHT: Vec3 = Vec3::new(0.1, 0.0, 0.05);
/// In m/s.
pub const BREEZE: Vec3 = Vec3::new(0.5, 0.0, -2.0);
/// In s: how long a scene plays.
const ENCORE: f32 = 5.0;
/// In m: the size of a field's flags, and the height of their middles.
const FLAG: Vec2 = Vec2::new(0.96, 0.64);
const HOIST: f32 = 1.7;
const MARBLE: Srgba = Srgba::rgb(0.93, 0.9, 0.85);

/// The seconds for which a cloth has played.
#[derive(Component, Default)]
pub(crate) struct Playing(f32);

/// A blade's way across a cloth: each of its two ends is a time in s, and a place in the XY plane.
#[derive(Component)]
pub(crate) struct Slash([(f32, Vec2); 2]);

/// A square of silk that floats down over a ball on a column.
pub fn falling_silk(world: &mut World) {
    let mut add = |collider: ClothCollider, height: f32| {
        world.spawn((InScene, collider, Painted(MARBLE), Transform::from_xyz(0.0, height, 0.0)));
    };
    add(ClothCollider::cuboid(Vec3::new(0.44, 0.08, 0.44)), 0.04);
    add(ClothCollider::capsule(0.09, 0.8), 0.45);
    add(ClothCollider::sphere(0.2), 1.05);
    let mut place = level(1.75);
    place.rotate_y(0.5);
    let silk = (Cloth::sheet(Vec2::splat(1.5), UVec2::splat(64)), Fabric::SILK);
    world.spawn((InScene, silk, Pattern::Damask.dyed(Dye::Peacock), Playing::default(), place));
}

/// A coarse banner between two bars. A blade cuts most of the way through it, and the [`BREEZE`] tears the rest.
pub fn slashed_banner(world: &mut World) {
    for x in [-0.62, 0.62] {
        pole(world, Vec3::X * x, Vec3::new(x, 2.1, 0.0));
    }
    for y in [0.4, 2.0] {
        pole(world, Vec3::new(-0.7, y, 0.0), Vec3::new(0.7, y, 0.0));
    }
    let banner = (
        Cloth::sheet(Vec2::new(1.0, 1.56), UVec2::new(21, 33)),
        Fabric::COTTON.with_strength(290.0),
    );
    let pins = Pins::edge(Vec3::Y).and(Pins::edge(Vec3::NEG_Y));
    let slash = Slash([(1.2, Vec2::new(-0.6, 1.1)), (1.9, Vec2::new(0.36, 0.7))]);
    let place = Transform::from_xyz(0.0, 1.2, 0.0);
    world.spawn((
        InScene,
        banner,
        pins,
        Pattern::Sun.dyed(Dye::Indigo),
        Playing::default(),
        slash,
        place,
    ));
}

/// One flag is simulated and recorded. `raise_flags` then fills the other poles of its field with the recording.
pub fn field_of_flags(world: &mut World) {
    let staff = Mesh3d(world.add_asset(Cylinder::new(0.016, HOIST + 0.35).mesh().resolution(8)));
    for foot in field() {
        let place = Transform::from_translation(foot.with_y(0.5 * (HOIST + 0.35)));
        world.spawn((InScene, staff.clone(), Painted(MARBLE), place));
    }
    let (cloth, hoist, _) = flag(FLAG, 0.04);
    let recorder = ClothRecorder::new(3.0).with_delay(1.0);
    world.spawn((
        InScene,
        cloth,
        hoist,
        Pattern::Tartan.dyed(Dye::Madder),
        recorder,
        flying_from(Vec3::ZERO),
    ));
}

/// The feet of its poles, from the origin on.
fn field() -> impl Iterator<Item = Vec3> {
    let columns = || (0..=7).chain(-7..0);
    (0..12)
        .flat_map(move |row| columns().map(move |it| 1.6 * Vec3::new(it as f32, 0.0, -row as f32)))
}

fn flying_from(foot: Vec3) -> Transform {
    Transform::from_translation(foot + Vec3::new(0.5 * FLAG.x + 0.02, HOIST, 0.0))
}

pub(crate) fn raise_flags(
    mut commands: Commands,
    mut recorded: MessageReader<ClothRecorded>,
    originals: Query<&MeshMaterial3d<StandardMaterial>, With<InScene>>,
) {
    for message in recorded.read() {
        let Ok(material) = originals.get(message.cloth) else { continue };
        for foot in field().skip(1) {
            let playback = ClothPlayback::new(message.recording.clone());
            commands.spawn((InScene, playback, material.clone(), flying_from(foot)));
        }
    }
}

pub(crate) fn play(
    mut cloths: Query<(Entity, &mut Cloth, &mut Playing, Option<&Slash>)>,
    mut cuts: MessageWriter<ClothCut>,
    time: Res<Time>,
) {
    for (entity, mut cloth, mut playing, slash) in &mut cloths {
        let before = playing.0;
        playing.0 += time.delta_secs();
        if let Some(&Slash([(start, from), (end, to)])) = slash
            && playing.0 > start
            && before < end
        {
            let [from, to] = [before, playing.0].map(|it| {
                let place = from.lerp(to, f32::inverse_lerp(start, end, it).clamp(0.0, 1.0));
                [place.extend(-1.0), place.extend(1.0)]
            });
            cuts.write(ClothCut::stroke(from, to).only(entity));
        }
        if playing.0 > ENCORE {
            playing.0 = 0.0;
            cloth.set_changed();
        }
    }
}
