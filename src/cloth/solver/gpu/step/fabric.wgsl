// The constraints of one element: a triangle's bending and stretch, or a link's length.
#define_import_path bevy_drape::fabric

#import bevy_drape::abi::{ClothParams, CompactElement, NO_WING, TINY}
#import bevy_drape::bending::{Moves, Wings, bend}
#import bevy_drape::elements::unpack_element
#import bevy_drape::maths::{Symmetric, safe_length}
#import bevy_drape::stretch::{rest_shape_of, stretch}

struct Solution {
    moves: Moves,
    // The greatest strain of an edge that this sweep has to take back, for want of substeps.
    slack_strain: f32,
}

fn is_link(element: CompactElement) -> bool {
    return (element.corners >> 20u) == NO_WING;
}

fn shortening(edge: vec3f, change: vec3f) -> f32 {
    return -dot(edge, change) / max(dot(edge, edge), TINY);
}

// Bending, and then stretch. The corners end the substep at `corners`, by `motions`.
fn move_triangle(
    compact: CompactElement,
    cloth: ClothParams,
    seconds: f32,
    corners: mat3x3f,
    motions: mat3x3f,
    weights: vec3f,
    wings: Wings,
) -> Solution {
    let element = unpack_element(compact);
    let shape = rest_shape_of(element.shape, element.stiffness, cloth);
    let softness = 1.0 / (seconds * seconds * shape.rigidity);
    let compliance = Symmetric(softness * element.hinge_diagonal, softness * element.hinge_coupling);
    let bent = bend(corners, weights, wings, element.rest_angles, compliance);

    let ends = corners + bent.corners;
    let moves = stretch(ends, motions + bent.corners, weights, shape, cloth, seconds);
    let strain = max(
        max(shortening(ends[1] - ends[0], moves[1] - moves[0]), shortening(ends[2] - ends[1], moves[2] - moves[1])),
        shortening(ends[0] - ends[2], moves[0] - moves[2]),
    );
    return Solution(Moves(bent.corners + moves, bent.wings), strain);
}

// How far a link moves its first end for each unit of inverse mass. `gap` is the way to the second.
fn pull_link(element: CompactElement, per_square_substep: f32, gap: vec3f, weights: vec2f) -> vec3f {
    let apart = safe_length(gap);
    let weight = weights.x + weights.y + element.shape.y * per_square_substep;
    return select(vec3f(), gap / apart * ((apart - element.shape.x) / weight), weight > 0.0);
}
