// Cuts a smooth disc out of each triangle, where `uv` is shorter than 1. Lines vary `uv.y` alone.

#import bevy_sprite::mesh2d_vertex_output::VertexOutput

@fragment
fn fragment(shape: VertexOutput) -> @location(0) vec4<f32> {
    let pixel: f32 = length(vec2(dpdx(shape.uv.y), dpdy(shape.uv.y)));
    let cover: f32 = saturate(0.5 + (1.0 - length(shape.uv)) / pixel);
    // A spot off the centre shows the spin.
    let spot: f32 = saturate(0.5 + (0.14 - distance(shape.uv, vec2(0.6, 0.0))) / pixel);
    return vec4(shape.color.rgb * (1.0 - 0.45 * spot), shape.color.a * cover);
}
