// Reads elements from their rows. `abi/constraints.rs` writes them.
#define_import_path bevy_drape::elements

#import bevy_drape::abi::{
    ANGLE_BITS, ANGLE_UNIT, CompactElement, FACTOR_STEPS, NO_WING, PAIR_ROWS, PackedElement, UNIT_FACTOR,
}
#import bevy_drape::bindings::constraints

// The element `index` of a cloth whose elements begin at the row `first`.
fn element_at(first: u32, index: u32) -> CompactElement {
    let pair = first + PAIR_ROWS * (index / 2u);
    let own = pair + 2u * (index % 2u);
    let second = constraints[own + 1u];
    let factors = constraints[pair + 4u];
    let shape = bitcast<vec4f>(constraints[own]);
    return CompactElement(shape, second.x, second.y, second.zw, select(factors.xy, factors.zw, index % 2u == 1u));
}

fn unpack_ids(packed: u32) -> vec3u {
    return (vec3u(packed) >> vec3u(0u, 10u, 20u)) & vec3u(NO_WING);
}

fn unpack_angles(halves: vec2u) -> vec3f {
    let spare = 32u - ANGLE_BITS;
    let third = (halves.y << ANGLE_BITS) | ((halves.x << ANGLE_BITS) >> spare);
    return ANGLE_UNIT * vec3f(bitcast<vec3i>(vec3u(halves, third)) >> vec3u(spare, spare, 32u - 2u * spare));
}

// A triangle in full. `hinge_compliance` in `bake/elements.rs` derives the matrix: each entry is the product of two of its duals.
fn unpack_element(element: CompactElement) -> PackedElement {
    let codes = (element.factors.xxyy >> vec4u(0u, 16u, 0u, 16u)) & vec4u(0xffffu);
    let factors = exp2((vec4f(codes) - UNIT_FACTOR) / FACTOR_STEPS);
    let a = element.shape.xy;
    let b = element.shape.zw;
    let c = -a - b;
    let per_cell = 1.0 / abs(a.x * b.y - a.y * b.x);
    let squares = vec3f(dot(a, a), dot(b, b), dot(c, c)) * per_cell;
    let products = vec3f(dot(b, c), dot(c, a), dot(a, b)) * per_cell;
    let diagonal = 0.5 * (squares.yzx * squares.zxy + products * products) * (factors.xyz * factors.xyz);
    let hinged = select(factors.xyz, vec3f(), unpack_ids(element.wings) == vec3u(NO_WING));
    let coupling = 0.5 * (products * products.yzx + products.zxy * squares.zxy) * (hinged * hinged.yzx);
    return PackedElement(
        element.shape, unpack_angles(element.rest_angles), element.corners, diagonal, element.wings, coupling, factors.w,
    );
}
