//! What the compiler shares with the `sgc` command and the Python package of the same version.
//! It is not part of the API: anything here may change in any release.

pub use crate::api::cache::cache_key;
pub use crate::api::caller::Caller;
pub use crate::api::explain;
pub use crate::api::prebuilt::{Prebuilt, Wanted};
pub use crate::api::record::{recorded_options, writes_json};
pub use crate::api::report::escape_controls;
pub use crate::base::options::{OPTIONS, OptionDeclaration, OptionKind};
pub use crate::frontend::source::size::check_size;
pub use crate::frontend::source::{extensions, is_data_file, is_evident_source, split_pointer};
pub use sgc_spec::Code;
pub use sgc_spec::json::escape_pointer_step;

use crate::base::{Diagnostic, Interrupt, Options};
use crate::frontend::formats::{AUTO_FORMAT, tool_format_names};
use crate::frontend::source::{self, Source};
use std::path::Path;

/// The [`code`](Diagnostic::code) of a diagnostic, in the form to decide by.
pub fn code_of(diagnostic: &Diagnostic) -> Code {
    diagnostic.kind()
}

/// An interrupt that calls `checkpoint` wherever its compile holds no lock and could be cancelled.
pub fn with_checkpoint(interrupt: Interrupt, checkpoint: fn()) -> Interrupt {
    interrupt.with_checkpoint(checkpoint)
}

/// The names and values of `options`, as an artifact records them.
pub fn record(options: &Options) -> Vec<(String, String)> {
    options.record()
}

/// For a JSON Schema written as JSON, the same without its titles, descriptions and formatting.
pub fn normalised(source: &Source) -> Option<String> {
    source.normalised()
}

/// The keys of the object at `pointer` in a JSON or YAML source, and whether they name schemas.
pub fn keys_at(source: &Source, pointer: &str) -> Result<(Vec<String>, bool), Diagnostic> {
    source.keys_at(pointer)
}

/// The pointer of the named schemas, if `source` is an OpenAPI document that has any.
pub fn components(source: &Source) -> Option<String> {
    source.components()
}

/// The option whose value may be a file, which the caller has to read.
pub const TOOL_FORMAT: &str = "tool-format";

/// Whether a value of that option is a name, whatever files there are.
pub fn is_tool_format_name(value: &str) -> bool {
    value == AUTO_FORMAT || tool_format_names().any(|name| name == value)
}

/// The value of that option for a file with these bytes. Its line endings make no difference.
pub fn tool_format_of_file(bytes: &[u8]) -> Result<String, Diagnostic> {
    Ok(source::decode(bytes)?.replace("\r\n", "\n"))
}

/// Cuts a source's path before its JSON pointer, which is empty for a whole file.
pub fn file_and_pointer(path: &Path) -> (&Path, &str) {
    match path.to_str().and_then(split_pointer) {
        Some((file, pointer)) if !path.exists() => (Path::new(file), pointer),
        _ => (path, ""),
    }
}
