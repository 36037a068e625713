// The XPBD constraints of one element. A triangle's two each solve their three rows together.
//
// Corners are the columns of a matrix, measured from a point near the triangle. Compliances are
// already divided by the square of the substep.
#define_import_path bevy_drape::fabric

#import bevy_drape::abi::{
    BENDING_DAMPING, ClothParams, PackedElement, SLIVER_DAMPING, THINNEST_WING_SQUARED, TINY,
}
#import bevy_drape::maths::{Symmetric, angle_of, safe_length, solve}

// How the corners move to restore the edges' lengths.
//
// An edge along (c, s) lengthens by L·(c²·weft strain + s²·warp strain + c·s·shear), which turns
// the fabric's three compliances into a matrix over the three edges.
fn stretch(corners: mat3x3f, weights: vec3f, shape: vec4f, compliance: vec3f) -> mat3x3f {
    let weft = vec3f(shape.xz, -shape.x - shape.z);
    let warp = vec3f(shape.yw, -shape.y - shape.w);
    let rest_lengths = sqrt(weft * weft + warp * warp);
    let per_area = compliance / (0.5 * abs(shape.x * shape.w - shape.y * shape.z));
    let by_weft = weft * weft / rest_lengths;
    let by_warp = warp * warp / rest_lengths;
    let by_shear = weft * warp / rest_lengths;

    let edges = mat3x3f(corners[1] - corners[0], corners[2] - corners[1], corners[0] - corners[2]);
    let lengths = vec3f(safe_length(edges[0]), safe_length(edges[1]), safe_length(edges[2]));
    let along = mat3x3f(edges[0] / lengths.x, edges[1] / lengths.y, edges[2] / lengths.z);
    let error = lengths - rest_lengths;

    // Far from rest the linear solution overshoots, so the damping grows with the strain.
    let strain = abs(error) / rest_lengths;
    let damping = 1.0 + SLIVER_DAMPING + min(max(strain.x, max(strain.y, strain.z)), 0.5);
    let cosines = vec3f(dot(along[0], along[1]), dot(along[1], along[2]), dot(along[2], along[0]));
    let system = Symmetric(
        damping * (weights + weights.yzx)
            + per_area.x * by_weft * by_weft
            + per_area.y * by_warp * by_warp
            + per_area.z * by_shear * by_shear,
        -weights.yzx * cosines
            + per_area.x * by_weft * by_weft.yzx
            + per_area.y * by_warp * by_warp.yzx
            + per_area.z * by_shear * by_shear.yzx,
    );
    let tension = solve(system, error);
    let pulls = mat3x3f(tension.x * along[0], tension.y * along[1], tension.z * along[2]);
    return mat3x3f(
        weights.x * (pulls[0] - pulls[2]),
        weights.y * (pulls[1] - pulls[0]),
        weights.z * (pulls[2] - pulls[1]),
    );
}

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

// Bending, and then stretch.
fn move_triangle(
    element: PackedElement,
    cloth: ClothParams,
    per_square_substep: f32,
    corners: mat3x3f,
    weights: vec3f,
    wings: Wings,
) -> Moves {
    let softness = cloth.bending_compliance * per_square_substep;
    let compliance =
        Symmetric(softness * element.hinge_diagonal, softness * element.hinge_coupling);
    let bent = bend(corners, weights, wings, element.rest_angles, compliance);

    let stretched = stretch(
        corners + bent.corners,
        weights,
        element.shape,
        cloth.stretch_compliance * per_square_substep,
    );
    return Moves(bent.corners + stretched, bent.wings);
}

// How far a link moves its first end for each unit of inverse mass. `gap` is the way to the second.
fn pull_link(element: PackedElement, per_square_substep: f32, gap: vec3f, weights: vec2f) -> vec3f {
    let apart = safe_length(gap);
    let weight = weights.x + weights.y + element.shape.y * per_square_substep;
    return select(vec3f(), gap / apart * ((apart - element.shape.x) / weight), weight > 0.0);
}
