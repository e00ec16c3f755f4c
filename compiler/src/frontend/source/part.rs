//! A source that is one part of a document, and the way back from it to that document's text.

use super::{Source, detect, size};
use crate::base::{Diagnostic, Limits};
use sgc_spec::Part;
use sgc_spec::json::{Document, Value, parse_any};
use sgc_spec::keywords::openapi;
use std::ops::Range;
use std::sync::Arc;

/// A document that parts are taken from.
pub(super) struct Whole {
    text: Arc<str>,
    document: Document,
}

/// Where the values of a part were written.
pub(super) struct Origin {
    whole: Arc<Whole>,
    /// See [`Part::original_ids`].
    original_ids: Vec<u32>,
}

impl Source {
    /// The part of a JSON or YAML source at a JSON pointer, such as a schema in an OpenAPI document.
    ///
    /// It is named after the pointer's last step. Its [text](Self::text) is JSON that stands alone,
    /// with a copy of all that the part refers to in the document. A [report](Diagnostic::report)
    /// still shows the document's own lines.
    ///
    /// ```
    /// use sgc_compiler::{Format, Source};
    ///
    /// let api = Source::new("api", Format::JsonSchema, "components: {schemas: {Id: {type: integer}}}");
    /// assert_eq!(api.select("/components/schemas/Id")?.name(), "Id");
    /// # Ok::<(), sgc_compiler::Diagnostic>(())
    /// ```
    pub fn select(&self, pointer: &str) -> Result<Self, Diagnostic> {
        if pointer.is_empty() {
            return Ok(self.clone());
        }
        let whole = self.whole()?;
        let root = Part::find(&whole.document, pointer)?;
        // The name is also that of a snapshot's file.
        let name = root.key().unwrap_or(pointer.rsplit('/').next().unwrap_or_default());
        let name = name.replace(['/', '\\', ':'], "-").trim_start_matches('.').to_owned();
        let Part { text, original_ids } = Part::new(root)?;
        let detected = detect::detect("json", &text)?;
        let origin = Some(Arc::new(Origin { whole, original_ids }));
        let resolver = self.resolver.clone();
        Ok(Self { origin, resolver, ..Self::of_detected(name, detected, text) })
    }

    /// The keys of the object at `pointer`, and whether they are the names of schemas.
    pub(crate) fn keys_at(&self, pointer: &str) -> Result<(Vec<String>, bool), Diagnostic> {
        let whole = self.whole()?;
        let Ok(value) = Part::find(&whole.document, pointer) else { return Ok(Default::default()) };
        let keys = value.members().map(|(key, _)| key.to_owned()).collect();
        Ok((keys, openapi::is_definition_map(value)))
    }

    /// The pointer of the named schemas, if this is an OpenAPI document that has any.
    pub(crate) fn components(&self) -> Option<String> {
        Some(openapi::components(self.whole().ok()?.document.root())?.pointer())
    }

    /// It is parsed once, however many parts are taken.
    fn whole(&self) -> Result<Arc<Whole>, Diagnostic> {
        let parse = || {
            size::check(&self.text, self.format, &Limits::default())?;
            let document = parse_any(&self.text, Limits::default().nesting)?;
            Ok(Arc::new(Whole { text: self.text.clone(), document }))
        };
        self.memo.whole.get_or_init(parse).clone()
    }

    /// `diagnostic` as it stands in what the user wrote, and that text if it can be read.
    pub(crate) fn as_written(&self, diagnostic: &Diagnostic) -> (Diagnostic, Option<String>) {
        match (diagnostic.file(), &self.origin) {
            (Some(file), _) => (diagnostic.clone(), self.referenced_text(file)),
            (None, None) => (diagnostic.clone(), Some(self.text.to_string())),
            (None, Some(origin)) => {
                (origin.moved(diagnostic.clone(), &self.text), Some(origin.whole.text.to_string()))
            }
        }
    }
}

impl Origin {
    /// Moves a diagnostic from the `text` of the part to the whole.
    fn moved(&self, mut diagnostic: Diagnostic, text: &str) -> Diagnostic {
        let Ok(part) = Document::parse(text, usize::MAX) else { return diagnostic };
        let original =
            |value: Value<'_>| self.whole.document.value(self.original_ids[value.id() as usize]);
        if let Some(value) = diagnostic.pointer().and_then(|pointer| part.root().find(pointer)) {
            diagnostic = diagnostic.at_pointer(original(value).pointer());
        }
        let span = diagnostic.span().unwrap_or_default();
        let value = innermost_at(part.root(), &span);
        let is_at_key = span.start < value.span().start || value.is_object() || value.is_array();
        diagnostic.at(if is_at_key { original(value).key_span() } else { original(value).span() })
    }
}

/// The innermost value that, with its key, holds the start of `span`.
fn innermost_at<'d>(root: Value<'d>, span: &Range<usize>) -> Value<'d> {
    let holds =
        |value: &Value<'d>| (value.key_span().start..value.span().end).contains(&span.start);
    std::iter::successors(Some(root), |value| value.children().find(holds)).last().unwrap_or(root)
}
