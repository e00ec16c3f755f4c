//! The fields of requests and tags whose constraints cannot be enforced.

use crate::base::{Code, Diagnostic, PlacedValue};
use crate::frontend::context::Context;
use sgc_spec::json::Value;

/// Refuses `field`, or under `lenient` records that it is not enforced.
pub(super) fn cannot_enforce(
    cx: &mut Context<'_>,
    field: Value<'_>,
    why: &str,
) -> Result<(), Diagnostic> {
    let key = field.key().unwrap_or_default();
    let message = format!("`{key}` cannot be enforced: {why}");
    let diagnostic = field.diagnostic(Code::Unenforceable, &message);
    if !cx.options.lenient {
        return Err(diagnostic.with_help("remove it, or compile with `--lenient`"));
    }
    cx.unenforced.push(format!("{message} (at #{})", field.pointer()));
    cx.warnings.push(diagnostic);
    Ok(())
}
