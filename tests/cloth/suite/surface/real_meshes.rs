//! Garments, from the folder that `DRAPE_MESHES` names.

use bevy::prelude::*;

use super::{
    super::real_meshes::{read, read_part},
    contacts::share_of_free_fall,
    *,
};

pub struct Garment {
    file: &'static str,
    /// Metres in a unit of the file.
    scale: f32,
    /// The part that is its small form, in those units.
    is_in_part: fn(Vec3) -> bool,
}

pub const PONCHO: Garment =
    Garment { file: "poncho.obj", scale: 0.5, is_in_part: |it| it.x.abs() < 0.45 };
pub const SKIRT: Garment =
    Garment { file: "skirt4K.obj", scale: 1.0, is_in_part: |it| it.z.abs() < 0.15 * it.x };
/// The part is a sleeve.
pub const SHIRT: Garment =
    Garment { file: "unisex_shirt.obj", scale: 0.01, is_in_part: |it| it.x > 24.0 };

impl Garment {
    pub fn whole(&self) -> Mesh {
        read(self.file).scaled_by(Vec3::splat(self.scale))
    }

    fn sized(&self) -> Mesh {
        let is_kept = sized::<fn(Vec3) -> bool>(|_| true, self.is_in_part);
        read_part(self.file, is_kept).mesh().0.scaled_by(Vec3::splat(self.scale))
    }
}

/// Tilted, with its lowest point 5 mm over the floor.
pub fn drop_garment(rig: &mut Rig, garment: Mesh) {
    let mesh = garment.rotated_by(Quat::from_euler(EulerRot::XYZ, 0.15, 0.0, 0.1));
    let points = mesh.attribute(Mesh::ATTRIBUTE_POSITION).unwrap().as_float3().unwrap();
    let place = Transform::from_xyz(0.0, 0.005 + greatest(points.iter().map(|it| -it[1])), 0.0);
    let cloth = rig.mesh(mesh);
    scenes::floor(rig.world_mut());
    rig.cloth((cloth, place));
}

#[test]
#[ignore = "needs DRAPE_MESHES"]
fn the_poncho_drops() {
    check_scene(|rig| drop_garment(rig, PONCHO.sized()), sized(120, 25));
}

#[test]
#[ignore = "needs DRAPE_MESHES"]
fn the_skirt_drops() {
    // Upright it would sink without crossing itself, and a single gore would land flat.
    let skirt = SKIRT.sized().rotated_by(Quat::from_rotation_z(-1.1));
    check_scene(|rig| drop_garment(rig, skirt.clone()), sized(30, 20));
}

#[test]
#[ignore = "needs DRAPE_MESHES"]
fn the_shirt_drops() {
    check_scene(|rig| drop_garment(rig, SHIRT.sized()), sized(30, 15));
}

pub fn check_free_fall(garments: [Mesh; 2], steps: u32) {
    for garment in garments {
        let share = share_of_free_fall(|rig| rig.mesh(garment), steps);
        assert!((share - 1.0).abs() < 0.01, "{share}");
    }
}

#[test]
#[ignore = "needs DRAPE_MESHES"]
fn skirt_and_shirt_fall_freely() {
    check_free_fall([SKIRT.sized(), SHIRT.sized()], sized(20, 4));
}
