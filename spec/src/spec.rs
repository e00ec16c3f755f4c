//! A JSON or YAML source in its typed form.

use crate::Fault;
use crate::json::{Document, Value};
use crate::request::{self, Answer, Request};
use self_cell::self_cell;
use std::sync::Arc;

/// What a schema, a list of tools, a request or a structural tag asks a model to write.
///
/// It has three views of one text. Their values all keep the spans of the text as written.
///
/// | view | holds | read by |
/// |---|---|---|
/// | [`written`](Self::written) | the document, unchanged | `lint --fix` |
/// | [`declared`](Self::declared) | every schema and tool, in JSON Schema's spelling | lint, detection, the format hint |
/// | [`chosen`](Self::chosen) | what `tool_choice` leaves of those | translation, the cache key, diff |
pub struct Spec {
    written: Arc<Document>,
    /// The id of the first written value that is in Gemini's spelling.
    first_gemini_value: Option<u32>,
    declared: OwnedRequest,
    /// `None` if it is the same as the declared request.
    chosen: Option<Result<OwnedRequest, Fault>>,
}

self_cell! {
    /// A request, with the document that it borrows from.
    struct OwnedRequest {
        owner: Arc<Document>,
        #[covariant]
        dependent: Request,
    }
}

impl Spec {
    /// Reads a document that may be a schema or any part of a request. `nesting` limits the depth
    /// of the copy that is made of a schema in Gemini's spelling.
    pub fn read(written: Arc<Document>, nesting: usize) -> Result<Self, Fault> {
        let mut declared = find(Arc::clone(&written))?;
        let respelling = request::gemini::respelling(declared.borrow_dependent());
        let first_gemini_value = respelling.first_change();
        if let Some(respelled) = respelling.apply(written.root(), nesting)? {
            declared = find(Arc::new(respelled))?;
        }
        let chosen = choose(&declared).transpose();
        Ok(Self { written, first_gemini_value, declared, chosen })
    }

    /// Takes a whole document as one kind of answer, whatever it looks like.
    pub fn of_answer(written: Arc<Document>, answer: fn(Value<'_>) -> Answer<'_>) -> Self {
        let declared = OwnedRequest::new(Arc::clone(&written), |document| Request {
            answer: Some(answer(document.root())),
            ..Request::empty(document.root())
        });
        Self { written, first_gemini_value: None, declared, chosen: None }
    }

    /// The document as it was parsed.
    pub fn written(&self) -> &Document {
        &self.written
    }

    /// The same, with Gemini's spelling of schemas put into JSON Schema's.
    pub fn respelled(&self) -> &Document {
        self.declared.borrow_owner()
    }

    /// The first written value that is in Gemini's spelling and not in JSON Schema's.
    pub fn first_gemini_value(&self) -> Option<Value<'_>> {
        self.first_gemini_value.map(|id| self.written.value(id))
    }

    /// All that the source declares, including what its `tool_choice` rules out.
    pub fn declared(&self) -> &Request<'_> {
        self.declared.borrow_dependent()
    }

    /// What the model may write. It is an error if the source's `tool_choice` is at fault.
    pub fn chosen(&self) -> Result<&Request<'_>, Fault> {
        let request = self.chosen_or_prose()?;
        request::choice::require_schema(request)?;
        Ok(request)
    }

    /// The same, where the model may write prose. So the request may have neither tools nor an answer.
    pub fn chosen_or_prose(&self) -> Result<&Request<'_>, Fault> {
        let request = match &self.chosen {
            None => self.declared(),
            Some(Ok(chosen)) => chosen.borrow_dependent(),
            Some(Err(fault)) => return Err(fault.clone()),
        };
        if request.calling.is_demanded() {
            request::choice::require_schema(request)?;
        }
        Ok(request)
    }
}

fn find(document: Arc<Document>) -> Result<OwnedRequest, Fault> {
    OwnedRequest::try_new(document, |document| request::search::find(document.root()))
}

/// Applies `tool_choice`, and has each remaining tool take an object. `None` if there is neither a
/// choice nor a tool.
fn choose(declared: &OwnedRequest) -> Result<Option<OwnedRequest>, Fault> {
    let request = declared.borrow_dependent();
    if !request.has_tools() && request.tool_choice.is_none() {
        return Ok(None);
    }
    let chosen = request::choice::apply(request.clone())?;
    let document = match chosen.object_arguments().apply(chosen.root, usize::MAX)? {
        Some(changed) => Arc::new(changed),
        None => Arc::clone(declared.borrow_owner()),
    };
    let chosen = OwnedRequest::try_new(document, |document| {
        request::choice::apply(request::search::find(document.root())?)
    });
    chosen.map(Some)
}
