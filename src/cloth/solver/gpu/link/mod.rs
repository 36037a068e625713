//! What the main and render worlds hand each other.

mod draw_frame;

pub(crate) use draw_frame::{DrawFrame, FrameDrawing};
