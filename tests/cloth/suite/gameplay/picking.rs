//! Rays hit cloth where it is.

use bevy::{
    ecs::system::RunSystemOnce,
    picking::mesh_picking::ray_cast::{MeshRayCast, MeshRayCastSettings, RayCastVisibility},
    prelude::*,
};
use bevy_drape::{ClothPlace, prelude::*};
use drape_support::scenes::level;

use super::*;
use crate::geometry::ray_hit;

#[test]
fn our_rays_and_bevys_hit_a_swung_and_cut_sheet_as_brute_force_does() {
    let mut rig = rig_with(options_for(BACKEND), |app| _ = app.add_plugins(MeshPickingPlugin));
    let place = level(0.5).with_scale(Vec3::splat(2.0));
    let cloth = rig.spawn((sheet(0.5, 13), Pins::vertices([0, 12]), place));
    let ignored = rig.spawn((sheet(0.5, 3), Pickable::IGNORE, Transform::from_xyz(9.0, 0.0, 0.0)));
    rig.run(40);
    cut(&mut rig, Vec2::new(0.1, -2.0), Vec2::new(0.1, 0.2));
    rig.run(10);
    assert!(!tears(&rig).is_empty() && rig.world().get::<ClothReadback>(ignored).is_none());

    let (triangles, mut rng, mut hits) = (rig.triangles(cloth), fastrand::Rng::with_seed(1), 0);
    let middle = center(&rig.positions(cloth));
    for _ in 0..100 {
        let [from, to] =
            [4.0, 1.0].map(|it| middle + it * (Vec3::new(rng.f32(), rng.f32(), rng.f32()) - 0.5));
        let ray = Ray3d::new(from, Dir3::new(to - from).unwrap());
        let distances = triangles.iter().filter_map(|&it| ray_hit(from, *ray.direction, it));
        let truth = distances.reduce(f32::min);
        let cast = move |ours: ClothRayCast, mut bevys: MeshRayCast| {
            let settings = MeshRayCastSettings::default().with_visibility(RayCastVisibility::Any);
            assert!(ours.cast_filtered(ray, |it| it != cloth).is_none());
            (ours.cast(ray), bevys.cast_ray(ray, &settings).first().map(|it| it.1.point))
        };
        let (ours, bevys) = rig.world_mut().run_system_once(cast).unwrap();
        assert_eq!((ours.is_some(), bevys.is_some()), (truth.is_some(), truth.is_some()));
        if let (Some(truth), Some(hit), Some(bevys)) = (truth, ours, bevys) {
            let ClothPlace::Triangle(index, shares) = hit.point.place else { panic!("{hit:?}") };
            let on_fabric =
                Mat3::from_cols_array_2d(&triangles[index as usize].map(Into::into)) * shares;
            for point in [hit.position, bevys, on_fabric] {
                assert!(point.distance(ray.get_point(truth)) < 1e-3);
            }
            assert!(hit.cloth == cloth && hit.normal.dot(*ray.direction) < 0.0);
            hits += 1;
        }
    }
    assert!((20..90).contains(&hits), "{hits}");
}
