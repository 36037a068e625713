// Once a frame for each of the renderer's buffers that holds cloth: copies vertices or morph targets into it.
#import bevy_drape::abi::{BLOCK, WordCopy}

@group(0) @binding(16) var<storage, read> copies: array<WordCopy>;
@group(0) @binding(17) var<storage, read> copied: array<u32>;
@group(0) @binding(18) var<storage, read_write> slab: array<u32>;

@compute @workgroup_size(BLOCK)
fn copy_words(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let copy = copies[group.x];
    for (var word = lane; word < copy.count; word += BLOCK) {
        slab[copy.first_written + word] = copied[copy.first_read + word];
    }
}
