//! Garments meet their own wearer and the world.
