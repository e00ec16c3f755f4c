//! Parses the sources that are written in JSON or YAML: schemas, providers' requests and
//! structural tags.
//!
//! Text becomes a [`json::Document`], and a document becomes a [`Spec`], which says what the
//! source asks a model to write. This crate alone knows the shapes of [`request`]s, and which
//! [`keywords`] of a schema hold other schemas.
//!
//! `sgc-compiler` and `sgc-decode` share it, so that both read a source the same way. It is not
//! part of sgc's API: anything here may change in any release.

mod code;
pub mod descriptions;
mod fault;
pub mod fields;
pub mod json;
pub mod keywords;
mod meaning;
mod normalise;
mod part;
pub mod request;
mod spec;
pub mod tag;
pub mod uri;

pub use code::Code;
pub use fault::{Details, Fault};
pub use meaning::{Meaning, PlacedText};
pub use normalise::normalised;
pub use part::Part;
pub use spec::Spec;
