// Tells a collider's rigid body, and the game, what the collider did to a particle.
#define_import_path bevy_drape::collider_response

#import bevy_drape::abi::{Particle, SweptCollider}
#import bevy_drape::bindings::{cloths, own_cloth}
#import bevy_drape::reactions::add_reaction
#import bevy_drape::records::is_tame
#import bevy_drape::touches::add_touch

// A collider with its centre at `center` has added `change` to the velocity of the particle `id`. It says whether that is any.
fn add_response(collider: SweptCollider, center: vec3f, id: u32, particle: Particle, change: vec3f) -> bool {
    let is_pushed = any(change != vec3f());
    if is_pushed && is_tame(abs(change) + abs(particle.velocity)) {
        add_reaction(collider, center, cloths[own_cloth()].carrier, particle, change);
        add_touch(collider, center, id, particle, change);
    }
    return is_pushed;
}
