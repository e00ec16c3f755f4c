//! What the compiler shares with the `sgc` command and the Python package of the same version.
//! It is not part of the API: anything here may change in any release.

pub use crate::api::record::{recorded_options, writes_json};
pub use crate::base::options::{OPTIONS, OptionDeclaration, OptionKind};
pub use crate::frontend::source::{extensions, is_evident_source};
pub use sgc_spec::Code;

use crate::base::{Diagnostic, Options};
use crate::frontend::formats::{AUTO_FORMAT, tool_format_names};
use crate::frontend::source::{self, Source};

/// The [`code`](Diagnostic::code) of a diagnostic, in the form to decide by.
pub fn code_of(diagnostic: &Diagnostic) -> Code {
    diagnostic.kind()
}

/// The names and values of `options`, as an artifact records them.
pub fn record(options: &Options) -> Vec<(String, String)> {
    options.record()
}

/// For a JSON Schema written as JSON, the same without its titles, descriptions and formatting.
pub fn normalised(source: &Source) -> Option<String> {
    source.normalised()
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
