// The stretch of one triangle: an XPBD constraint on its strain, which is three numbers: along the weft, along the warp
// and in shear.
//
// Real cloth that is pushed together folds more finely than any mesh, and stiff triangles would lock and crumple in its
// place. So a triangle bears tension in full and compression only softly. Every force here is the gradient of an energy:
// one that is not, such as that of a strain whose negative part is cut off, keeps hanging cloth flapping for ever.
#define_import_path bevy_drape::stretch

#import bevy_drape::abi::{
    BUCKLING_STIFFNESS, BUCKLING_STRAIN, CRUSHED_FIRMNESS, ClothParams, FLATTEST_AREA_SQUARED, GREATEST_SLIVER_DAMPING,
    SLIVER_DAMPING, STRAIN_RATE_DAMPING, TINY,
}

struct RestShape {
    // The gradients of the corners' barycentric weights, along the weft and along the warp.
    gradients: mat2x3f,
    // One over twice the area.
    per_cell: f32,
    // In N·m: the fabric's bending rigidity, or that whose bending length is one cell. A mesh cannot show less.
    rigidity: f32,
    // The painted factor on the fabric's compliance.
    looseness: f32,
}

// From edges 0 and 1, along the weft and the warp. The painted `stiffness` multiplies the rigidity that the mesh shows, so
// that it tells on a limp fabric too.
fn rest_shape_of(edges: vec4f, stiffness: f32, cloth: ClothParams) -> RestShape {
    let signed_cell = edges.x * edges.w - edges.y * edges.z;
    let cell = abs(signed_cell);
    let gradients = mat2x3f(vec3f(-edges.w, edges.w + edges.y, -edges.y), vec3f(edges.z, -edges.z - edges.x, edges.x));
    let least_rigidity = cloth.weight_per_area * cell * sqrt(cell);
    let rigidity = max(max(least_rigidity, 1.0 / cloth.bending_compliance) * stiffness, least_rigidity);
    return RestShape(gradients * (1.0 / signed_cell), 1.0 / cell, rigidity, 1.0 / stiffness);
}

// How a vector at each corner changes along the weft and along the warp.
fn slopes_of(vectors: mat3x3f, shape: RestShape) -> mat2x3f {
    let arms = mat2x3f(vectors[0] - vectors[1], vectors[2] - vectors[1]);
    return arms * mat2x2f(shape.gradients[0].xz, shape.gradients[1].xz);
}

// The strain that a substep's stress takes away: by moving the corners, and by the fabric's own give.
struct Compliance {
    diagonal: vec3f,
    // Between shear and each of the other two.
    coupling: f32,
}

fn strain_of(compliance: Compliance, stress: vec3f) -> vec3f {
    return compliance.diagonal * stress + compliance.coupling * vec3f(stress.zz, stress.x + stress.y);
}

fn stress_of(compliance: Compliance, strain: vec3f) -> vec3f {
    let shares = -compliance.coupling / compliance.diagonal.xy;
    let shear = (strain.z + dot(shares, strain.xy)) / (compliance.diagonal.z + (shares.x + shares.y) * compliance.coupling);
    return vec3f(strain.xy / compliance.diagonal.xy + shares * shear, shear);
}

fn length_of(turn: vec2f) -> f32 {
    return sqrt(max(dot(turn, turn), TINY));
}

// A stress in one direction, from the cosine and sine of twice its angle.
fn pull_along(turn: vec2f) -> vec3f {
    return vec3f(1.0 + turn.x, 1.0 - turn.x, turn.y);
}

// The stress of fabric that bears no compression, given the `trial` stress of fabric that does (Pipkin 1986, "The relaxed
// energy density for isotropic elastic membranes").
//
// Wrinkled fabric pulls one way only: that which stores the most energy. One step of Newton's method finds it from the
// trial's. That is exact both where wrinkles begin and where they are deep.
fn tension_field(compliance: Compliance, strain: vec3f, trial: vec3f) -> vec3f {
    let spread = vec2f(trial.x - trial.y, 2.0 * trial.z);
    if trial.x + trial.y >= length_of(spread) {
        return trial;
    }
    let first_turn = spread / length_of(spread);
    let first_pull = pull_along(first_turn);
    let given = strain_of(compliance, first_pull);
    let across = vec3f(-first_turn.y, first_turn.y, first_turn.x);
    let give = dot(given, first_pull);
    let tension = max(dot(strain, first_pull) / give, 0.0);
    let coupled = dot(given, across);
    let firmness = tension * (dot(strain_of(compliance, across), across) - coupled / give * coupled);
    let wrinkled = strain - tension * given;
    let turn = firmness * first_turn + vec2f(wrinkled.x - wrinkled.y, wrinkled.z);

    let pull = pull_along(turn / length_of(turn));
    return pull * max(dot(strain, pull) / dot(strain_of(compliance, pull), pull), 0.0);
}

// How the corners move to restore the triangle's shape. They end the substep at `ends`, by `motions`.
fn stretch(
    ends: mat3x3f,
    motions: mat3x3f,
    weights: vec3f,
    shape: RestShape,
    cloth: ClothParams,
    seconds: f32,
) -> mat3x3f {
    // The polar decomposition of the deformation: `axes` times the matrix of `lengths` and `slant`.
    let slopes = slopes_of(ends, shape);
    let squares = vec2f(dot(slopes[0], slopes[0]), dot(slopes[1], slopes[1]));
    let normal = cross(slopes[0], slopes[1]);
    let area = sqrt(max(dot(normal, normal), FLATTEST_AREA_SQUARED));
    let trace = sqrt(squares.x + squares.y + 2.0 * area);
    let lengths = (squares + area) / trace;
    let slant = dot(slopes[0], slopes[1]) / trace;
    let strain = vec3f(lengths - 1.0, 2.0 * slant);
    let axes = slopes * (mat2x2f(lengths.y, -slant, -slant, lengths.x) * (1.0 / area));

    // Tension turns a sliver faster than a substep can follow, so the damping grows with the strain.
    let damping = SLIVER_DAMPING + clamp(max(strain.x, strain.y) + abs(slant), 0.0, GREATEST_SLIVER_DAMPING);
    let mobility = vec2f(
        dot(weights * shape.gradients[0], shape.gradients[0]), dot(weights * shape.gradients[1], shape.gradients[1]),
    );
    let both = mobility.x + mobility.y;
    let give = cloth.stretch_compliance * (2.0 / (seconds * seconds)) * shape.looseness;
    let compliance = Compliance(
        vec3f(mobility, both) + damping * both + give * shape.per_cell,
        dot(weights * shape.gradients[0], shape.gradients[1]),
    );
    let trial = stress_of(compliance, strain);
    let taut = tension_field(compliance, strain, trial);

    // The share of the compression that is borne follows the bending rigidity, and grows with the compression's energy.
    let softness = ((weights.x + weights.y + weights.z) / 3.0 + 0.5 * min(give.x, give.y)) * shape.per_cell;
    let buckling = dot(trial - taut, strain) * softness * (2.0 / (BUCKLING_STRAIN * BUCKLING_STRAIN));
    let least = min(shape.rigidity * softness * (BUCKLING_STIFFNESS * seconds * seconds), 1.0);
    let firmness = min(least + least * buckling * buckling, max(least, CRUSHED_FIRMNESS));
    let rates = transpose(axes) * slopes_of(motions, shape);
    let viscous = stress_of(compliance, vec3f(rates[0].x, rates[1].y, rates[0].y + rates[1].x));
    let stress = taut + firmness * (trial - taut) + STRAIN_RATE_DAMPING * viscous;

    // Without the twist, a stress that is not aligned with the strain would turn the triangle.
    let twist = (stress.z * (lengths.x - lengths.y) - slant * (stress.x - stress.y)) / trace;
    let pulls = axes * mat2x2f(stress.x, stress.z - twist, stress.z + twist, stress.y);
    let moves = pulls * transpose(shape.gradients);
    return mat3x3f(-weights.x * moves[0], -weights.y * moves[1], -weights.z * moves[2]);
}
