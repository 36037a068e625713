// Tells a collider's rigid body, and the game, what the collider did to a particle.
#define_import_path bevy_drape::collider_response

#import bevy_drape::abi::Particle
#import bevy_drape::bindings::{cloths, own_cloth}
#import bevy_drape::collider_buffer::collider_at
#import bevy_drape::reactions::add_reaction
#import bevy_drape::records::is_tame
#import bevy_drape::touches::add_touch

// The collider `index`, with its centre at `center`, has added `change` to the velocity of the particle `id`. It is read anew,
// so that these fields of it take no registers during the contact.
fn add_response(index: u32, center: vec3f, id: u32, particle: Particle, change: vec3f) {
    if any(change != vec3f()) && is_tame(abs(change) + abs(particle.velocity)) {
        let collider = collider_at(index);
        add_reaction(collider, center, cloths[own_cloth()].carrier, particle, change);
        add_touch(collider, center, id, particle, change);
    }
}
