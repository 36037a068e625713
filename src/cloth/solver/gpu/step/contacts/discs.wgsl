// The shape that a particle collides as: a sphere of its size, flattened into a disc where the cloth is flat.
//
// Spheres would hold layers a cell apart, and nest in each other's holes. A disc is as wide, and so still covers the
// holes. It swells back into the sphere where the cloth curves, or meets other cloth at an angle.
#define_import_path bevy_drape::discs

#import bevy_drape::abi::{
    BLOCK, CURVATURE_PLAY_SHARE, DISC_SWELLING, DISC_THICKNESS, GREATEST_NORMAL_PLAY, LEAST_NORMAL_PLAY, TINY,
}
#import bevy_drape::bindings::{cloths, fan_of, own_cloth, particles, scratches, words}
#import bevy_drape::maths::{along_surface, safe_length, safe_normalize, shortened}

// A disc's normal and curvature.
fn disc_of(id: u32) -> vec4f {
    return unpack4x8snorm(scratches[id / BLOCK].discs[id % BLOCK]);
}

// Once a step: has a particle's disc follow the triangles around it. It does so with some play, or each small motion
// would change the contacts and cause the next, and a heap would never rest.
fn shape_disc(id: u32) {
    let fan = fan_of(id);
    let first = cloths[own_cloth()].first_particle;
    var sum = vec4f();
    for (var triangle = 0u; triangle < words[fan]; triangle++) {
        let second = particles[first + words[fan + 1u + 2u * triangle]].position;
        let third = particles[first + words[fan + 2u + 2u * triangle]].position;
        let normal = cross(second - particles[id].position, third - particles[id].position);
        // A link has its far end twice, and a fused product need not cancel.
        sum += select(vec4f(normal, length(normal)), vec4f(), all(second == third));
    }
    // The curvature is about the angle by which the triangles' normals spread, and 1 without any.
    let normal = safe_normalize(sum.xyz);
    let curvature = sqrt(saturate(1.0 - length(sum.xyz) / max(sum.w, TINY)));
    let play = min(LEAST_NORMAL_PLAY + curvature, GREATEST_NORMAL_PLAY);
    let last = disc_of(id);
    let lag = CURVATURE_PLAY_SHARE * play;
    scratches[id / BLOCK].discs[id % BLOCK] =
        pack4x8snorm(vec4f(normal + shortened(last.xyz - normal, play), clamp(last.w, curvature - lag, curvature + lag)));
}

// The way between two discs' nearest points, how long it must be, and the direction that both face.
struct DiscGap {
    way: vec3f,
    reach: f32,
    axis: vec3f,
}

// The discs' centres are `between` apart. They keep `size` from each other edge on, and at least `least_reach` face on.
fn gap_between_discs(ids: vec2u, sizes: vec2f, between: vec3f, size: f32, least_reach: f32) -> DiscGap {
    let first = disc_of(ids.x);
    let second = disc_of(ids.y);
    let product = dot(first.xyz, second.xyz);
    // The finer disc has little say, or each wrinkle of it would swell the coarse one and fling it off.
    let shares = sizes / max(sizes.x, sizes.y);
    let aligned = select(second.xyz, -second.xyz, product < 0.0);
    let axis = safe_normalize(first.xyz * (shares.x * shares.x) + aligned * (shares.y * shares.y));
    let cosine = abs(product) / (safe_length(first.xyz) * safe_length(second.xyz));
    let bulges = vec3f(first.w * first.w, second.w * second.w, 1.0 - cosine);
    let swelling = dot(min(DISC_SWELLING * bulges, vec3f(1.0)), vec3f(shares, shares.x * shares.y));
    let reach = min(max(size * (DISC_THICKNESS + swelling), least_reach), size);
    return DiscGap(between - shortened(along_surface(between, axis), size - reach), reach, axis);
}
