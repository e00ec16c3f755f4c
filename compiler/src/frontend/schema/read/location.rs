//! Names a value in any of the files that a schema is made of.

use crate::base::define_id;
use sgc_spec::json::Value;
use std::hash::{Hash, Hasher};

define_id! {
    /// The source, or a file that it refers to.
    pub(super) struct FileId;
}

impl FileId {
    /// The source itself.
    pub const SOURCE: Self = Self(0);
}

/// A value, with the file that it is in. Two are equal only if they are written in one place.
#[derive(Clone, Copy)]
pub(super) struct SchemaLocation<'d> {
    pub value: Value<'d>,
    pub file: FileId,
}

impl<'d> SchemaLocation<'d> {
    /// Another value of the same file.
    pub fn at(self, value: Value<'d>) -> Self {
        Self { value, ..self }
    }
}

impl PartialEq for SchemaLocation<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.file == other.file && self.value.id() == other.value.id()
    }
}

impl Eq for SchemaLocation<'_> {}

impl Hash for SchemaLocation<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.file.hash(state);
        self.value.id().hash(state);
    }
}
