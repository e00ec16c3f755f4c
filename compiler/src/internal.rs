//! What the `sgc` command of the same version shares with the compiler. Not part of the API:
//! anything here may change in any release.

pub use crate::options::{OPTIONS, OptionKind};
pub use crate::record::{recorded_options, writes_json};
pub use crate::source::{extensions, is_evident_source};

use crate::{Options, Source};

/// The names and values of `options`, as an artifact records them.
pub fn record(options: &Options) -> Vec<(String, String)> {
    options.record()
}

/// For a JSON Schema written as JSON, the same without its titles, descriptions and formatting.
pub fn normalised(source: &Source) -> Option<String> {
    source.normalised()
}
