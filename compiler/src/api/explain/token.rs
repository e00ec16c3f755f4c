//! Says why a token is masked.

use super::expected::quoted;
use super::{Explainer, Explanation, Reading, Rejection};
use crate::base::{Code, Diagnostic};
use sgc_runtime::internal::{furthest, shown_bytes};

/// A token as a user names it.
#[derive(Clone, Copy)]
pub enum Token<'a> {
    /// Its id.
    Id(u32),
    /// Its text, or the name of a special token. A text that is no single token is judged as text.
    Text(&'a str),
}

/// Whether a token may follow a text.
pub struct TokenVerdict {
    /// Its id, if the vocabulary has it.
    pub id: Option<u32>,
    /// Its text or name.
    pub text: String,
    /// Why it is masked, if it is.
    pub rejection: Option<Rejection>,
}

impl Explainer {
    /// As [`explain`](Self::explain) for the start of an output, and whether `token` may follow.
    pub fn explain_token(&self, text: &[u8], token: Token<'_>) -> Result<Explanation, Diagnostic> {
        let vocabulary = self.grammar.vocabulary();
        let name_of = |id| shown_bytes(vocabulary, id);
        let (id, bytes) = match token {
            Token::Id(id) => (Some(id), name_of(id).ok_or_else(|| unknown_id(id))?),
            Token::Text(text) => {
                let has_text = |&id: &u32| name_of(id) == Some(text.as_bytes());
                ((0..vocabulary.len() as u32).find(has_text), text.as_bytes())
            }
        };
        let mut explanation = self.explain(text, Reading::Start);
        let rejection = match explanation.rejection {
            Some(_) => Some(Rejection::new("the text before it is rejected")),
            None => self.why_masked(text, id, bytes),
        };
        let text = String::from_utf8_lossy(bytes).into();
        explanation.token = Some(TokenVerdict { id, text, rejection });
        Ok(explanation)
    }

    fn why_masked(&self, text: &[u8], id: Option<u32>, bytes: &[u8]) -> Option<Rejection> {
        let vocabulary = self.grammar.vocabulary();
        if let Some(id) = id {
            if furthest(&self.grammar, text).matcher.validate_tokens(&[id]) == 1 {
                return None;
            }
            if vocabulary.end_tokens().contains(&id) {
                return Some(Rejection::new("it ends the output, which is not complete yet"));
            }
            if vocabulary.special_name(id).is_some() {
                return Some(Rejection::new(
                    "it is a special token that the grammar does not name here",
                ));
            }
        }
        let longer = self.explain(&[text, bytes].concat(), Reading::Start);
        let Some(mut rejection) = longer.rejection else {
            return id.map(|_| Rejection::new("the grammar names another token for this text"));
        };
        if let Some(fitting @ [_, ..]) = bytes.get(..longer.offset.saturating_sub(text.len())) {
            let fitting = quoted(&String::from_utf8_lossy(fitting));
            rejection.message = format!("{fitting} fits, but then {}", rejection.message);
        }
        Some(rejection)
    }
}

fn unknown_id(id: u32) -> Diagnostic {
    Diagnostic::new(Code::UnknownToken, format!("the vocabulary has no token {id}"))
}
