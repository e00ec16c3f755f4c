//! The top layer: what users call. It joins the front end to the back end.

pub(crate) mod build_script;
pub(crate) mod cache;
pub(crate) mod caller;
pub(crate) mod compiler;
pub mod diff;
pub mod explain;
pub mod internal;
pub mod lint;
mod prebuilt;
mod record;
mod render;
pub(crate) mod report;
pub(crate) mod templates;
#[cfg(feature = "typed")]
pub(crate) mod typed;
