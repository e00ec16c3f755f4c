//! The front end: from a source in any language to the [grammar form](crate::base::grammar).

pub(crate) mod context;
pub(crate) mod formats;
pub(crate) mod modules;
pub(crate) mod regular;
pub(crate) mod rules;
pub(crate) mod schema;
pub(crate) mod source;
pub(crate) mod spell;
pub(crate) mod syntax;
pub(crate) mod translate;
