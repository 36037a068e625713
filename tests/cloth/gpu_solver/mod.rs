//! What holds of the GPU backend alone.

mod dispatches;
mod lost_device;
mod searches;
mod uploads;
mod variants;
