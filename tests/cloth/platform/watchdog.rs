//! Work that is too much for one submission to the GPU.

use drape_support::scenes::level;

use super::*;

#[test]
fn a_long_frame_is_submitted_in_parts_and_ends_with_the_same_bits() {
    let [(whole, one), (split, several)] = [1, 5].map(|per_frame| {
        let mut rig = Rig::new(ClothBackend::Gpu);
        // A submission holds 495 substeps of so small a surface, so one ends within the last step.
        rig.settings().substeps = Some(110);
        rig.cloth((sheet(0.2, 3), Pins::above(-1.0), level(-0.11)));
        let cloth =
            rig.cloth((sheet(0.2, 3), Pins::above(0.1), SelfCollision::Surface, level(0.0)));
        rig.run(0);
        (0..5 / per_frame).for_each(|_| rig.frame_of(per_frame));
        rig.run(0);
        ([rig.positions(cloth), rig.drawn_positions(cloth)], rig.stats().submissions)
    });
    assert_eq!([one, several], [1, 2]);
    assert!(whole == split && center(&split[0]).y < -0.005);
}
