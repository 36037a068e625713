//! Files as today's Blender exports them.
