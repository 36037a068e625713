// The start of a substep, for one particle.
#define_import_path bevy_drape::predict

#import bevy_drape::abi::Particle
#import bevy_drape::bindings::{gravity_of, own_cloth, substep_seconds}
#import bevy_drape::pin_pulls::pull_of
#import bevy_drape::scratch::{PULLING, driving_velocity_of, has_flag}
#import bevy_drape::tethers::apply_tethers
#import bevy_drape::wind_drag::apply_wind

// Integrates gravity and wind, and applies the tethers.
fn predict(id: u32, start: Particle) -> Particle {
    var particle = start;
    if particle.inverse_mass == 0.0 {
        particle.velocity = driving_velocity_of(id);
        if has_flag(id, PULLING) {
            particle.inverse_mass = pull_of(id).inverse_mass;
            particle.velocity = pull_of(id).velocity;
        }
    } else {
        particle.velocity = apply_wind(id, particle.velocity + gravity_of(own_cloth()) * substep_seconds());
        particle.velocity = apply_tethers(id, particle);
    }
    return particle;
}
