//! The step's contacts, each matched with the one that it continues, in strips that threads can work on apart.

mod contact;
mod list;
mod strips;
mod zones;

pub use contact::Contact;
pub(super) use contact::{GOLDEN_ANGLE, WarmStart};
pub(super) use list::ContactList;
pub(super) use strips::Contacts;
pub(super) use zones::{Cuts, Zone};
