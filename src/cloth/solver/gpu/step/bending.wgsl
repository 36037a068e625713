// The bending of one triangle: an XPBD constraint whose three rows are solved together.
//
// Corners are the columns of a matrix, measured from a point near the triangle. Compliances are already divided by the
// square of the substep.
#define_import_path bevy_drape::bending

#import bevy_drape::abi::{BENDING_DAMPING, THINNEST_WING_SQUARED, TINY}
#import bevy_drape::maths::{Symmetric, angle_of, solve}

// How far a fold is from its rest angle, and the angle's gradient at each of its four particles.
struct Hinge {
    error: f32,
    start: vec3f,
    end: vec3f,
    corner: vec3f,
    wing: vec3f,
}

// A missing or collapsed wing gives a hinge that does nothing.
fn hinge(
    start: vec3f,
    end: vec3f,
    corner: vec3f,
    wing: vec3f,
    rest_angle: f32,
    has_wing: bool,
) -> Hinge {
    let edge = end - start;
    let own_normal = cross(edge, corner - start);
    let wing_normal = cross(wing - start, edge);
    let squares =
        vec3f(dot(own_normal, own_normal), dot(wing_normal, wing_normal), dot(edge, edge));
    if !has_wing || min(squares.x, squares.y) <= max(THINNEST_WING_SQUARED * squares.z * squares.z, TINY) {
        return Hinge();
    }
    let width = sqrt(squares.z);
    let angle =
        angle_of(dot(cross(wing_normal, own_normal), edge) / width, dot(wing_normal, own_normal));
    let turns = round((angle - rest_angle) / radians(360.0));

    let at_corner = own_normal * (width / squares.x);
    let at_wing = wing_normal * (width / squares.y);
    let at_end =
        -(dot(corner - start, edge) * at_corner + dot(wing - start, edge) * at_wing) / squares.z;
    return Hinge(
        angle - rest_angle - turns * radians(360.0),
        -at_corner - at_wing - at_end,
        at_end,
        at_corner,
        at_wing,
    );
}

// The three hinges' gradients at one particle, as columns, add this to the system.
fn add_particle(system: Symmetric, weight: f32, gradients: mat3x3f) -> Symmetric {
    let diagonal = vec3f(
        dot(gradients[0], gradients[0]),
        dot(gradients[1], gradients[1]),
        dot(gradients[2], gradients[2]),
    );
    let coupling = vec3f(
        dot(gradients[0], gradients[1]),
        dot(gradients[1], gradients[2]),
        dot(gradients[2], gradients[0]),
    );
    return Symmetric(system.diagonal + weight * diagonal, system.coupling + weight * coupling);
}

struct Wings {
    positions: mat3x3f,
    weights: vec3f,
    present: vec3<bool>,
    // Whether wing k is the same particle as wing k + 1, as around a vertex with three triangles.
    same_as_next: vec3<bool>,
}

struct Moves {
    corners: mat3x3f,
    wings: mat3x3f,
}

// How corners and wings move to restore the triangle's curvature.
fn bend(
    corners: mat3x3f,
    weights: vec3f,
    wings: Wings,
    rest_angles: vec3f,
    compliance: Symmetric,
) -> Moves {
    let a = hinge(
        corners[0], corners[1], corners[2], wings.positions[0], rest_angles.x, wings.present.x,
    );
    let b = hinge(
        corners[1], corners[2], corners[0], wings.positions[1], rest_angles.y, wings.present.y,
    );
    let c = hinge(
        corners[2], corners[0], corners[1], wings.positions[2], rest_angles.z, wings.present.z,
    );
    let at_first = mat3x3f(a.start, b.corner, c.end);
    let at_second = mat3x3f(a.end, b.start, c.corner);
    let at_third = mat3x3f(a.corner, b.end, c.start);

    var system = add_particle(compliance, weights.x, at_first);
    system = add_particle(system, weights.y, at_second);
    system = add_particle(system, weights.z, at_third);
    let wing_terms = add_particle(Symmetric(), 1.0, mat3x3f(a.wing, b.wing, c.wing));
    system.diagonal = (system.diagonal + wings.weights * wing_terms.diagonal) * (1.0 + BENDING_DAMPING);
    system.coupling += select(vec3f(), wings.weights * wing_terms.coupling, wings.same_as_next);

    let moment = -solve(system, vec3f(a.error, b.error, c.error));
    let at_wings = wings.weights * moment;
    return Moves(
        mat3x3f(
            weights.x * (at_first * moment),
            weights.y * (at_second * moment),
            weights.z * (at_third * moment),
        ),
        mat3x3f(at_wings.x * a.wing, at_wings.y * b.wing, at_wings.z * c.wing),
    );
}
