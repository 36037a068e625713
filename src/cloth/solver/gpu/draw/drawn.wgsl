// What the dispatches that draw cloth share.
#define_import_path bevy_drape::drawn

#import bevy_drape::abi::{ClothState, DrawInputs, Drawn, Particle, Pose}

@group(0) @binding(0) var<uniform> frame: DrawInputs;
@group(0) @binding(1) var<storage, read> drawings: array<Drawn>;
@group(0) @binding(3) var<storage, read> particles: array<Particle>;
@group(0) @binding(4) var<storage, read> starts: array<Particle>;
@group(0) @binding(5) var<storage, read> states: array<ClothState>;
// Each particle as this frame shows it, from its cloth's origin.
@group(0) @binding(7) var<storage, read_write> shown: array<vec3f>;
@group(0) @binding(9) var<storage, read> poses: array<Pose>;

fn drawing_of(block: u32) -> Drawn {
    var low = 0u;
    var high = frame.drawing_count;
    while high - low > 1u {
        let middle = (low + high) / 2u;
        if drawings[middle].first_block <= block {
            low = middle;
        } else {
            high = middle;
        }
    }
    return drawings[low];
}
