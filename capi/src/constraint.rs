//! Holds one output to its grammar in a host that only lends its logits, as llama.cpp's samplers and
//! transformers.js's processors do. Such a host cannot be told of an error, so the error is kept
//! until the output is parsed.

use sgc_runtime::internal::{bitset, shown_bytes};
use sgc_runtime::{Error, Grammar, Matcher, Parsed};

/// The host may be sampling, so masking this share of the probability counts as overruling too.
const OVERRULING_SHARE: f64 = 0.05;

/// A token's logit, in whatever form the host keeps it.
pub(crate) trait Scored {
    /// The token's id, given its place in the host's list.
    fn token(&self, index: usize) -> u32;

    fn logit(&mut self) -> &mut f32;
}

impl Scored for f32 {
    fn token(&self, index: usize) -> u32 {
        index as u32
    }

    fn logit(&mut self) -> &mut f32 {
        self
    }
}

#[derive(Clone)]
pub(crate) struct Constraint {
    grammar: Grammar,
    matcher: Matcher,
    /// The tokens' bytes. A special token has its name, and the end token is left out.
    text: Vec<u8>,
    /// The length of the text when the budget first overruled the model.
    overruled_at: Option<usize>,
    /// Whether the host has given a token that the mask did not allow.
    is_broken: bool,
    mask: Vec<u32>,
}

impl Constraint {
    /// `matcher` is at the start of a text of `grammar`.
    pub(crate) fn new(grammar: Grammar, matcher: Matcher) -> Self {
        let mask = vec![0; grammar.vocabulary().mask_words()];
        Self { grammar, matcher, text: Vec::new(), overruled_at: None, is_broken: false, mask }
    }

    pub(crate) fn reset(&mut self) {
        self.matcher.reset();
        self.text.clear();
        (self.overruled_at, self.is_broken) = (None, false);
    }

    pub(crate) fn text(&self) -> &[u8] {
        &self.text
    }

    pub(crate) fn overruled_at(&self) -> Option<usize> {
        self.overruled_at
    }

    pub(crate) fn has_ended(&self) -> bool {
        self.is_broken || self.matcher.is_finished()
    }

    /// Sets the logit of each token that may not come next to minus infinity. It gives whether any
    /// token is left.
    pub(crate) fn mask(&mut self, scores: &mut [impl Scored]) -> Result<bool, Error> {
        if self.is_broken {
            self.mask.fill(0);
            self.matcher
                .end_tokens()
                .iter()
                .for_each(|&token| bitset::insert(&mut self.mask, token));
        } else {
            self.matcher.fill_bitmask(&mut self.mask)?;
            if self.overruled_at.is_none()
                && self.matcher.budget_narrowed()
                && self.overrules(scores)?
            {
                self.overruled_at = Some(self.text.len());
            }
        }

        let mut has_choice = false;
        for (index, score) in scores.iter_mut().enumerate() {
            let is_allowed = bitset::contains(&self.mask, score.token(index));
            let logit = score.logit();
            *logit = if is_allowed { *logit } else { f32::NEG_INFINITY };
            has_choice |= *logit > f32::NEG_INFINITY;
        }
        // Where the host's own settings have left no allowed token, the grammar wins.
        if !has_choice {
            for (index, score) in scores.iter_mut().enumerate() {
                if bitset::contains(&self.mask, score.token(index)) {
                    *score.logit() = 0.0;
                    has_choice = true;
                }
            }
        }
        Ok(has_choice)
    }

    /// Whether the budget has masked the best token that the grammar allows, or many likely ones.
    fn overrules(&self, scores: &mut [impl Scored]) -> Result<bool, Error> {
        let mut unbudgeted = self.matcher.clone();
        unbudgeted.set_token_budget(None)?;
        let mut wanted = vec![0; self.mask.len()];
        unbudgeted.fill_bitmask(&mut wanted)?;

        let (mut kept, mut lost) = (Vec::new(), Vec::new());
        for (index, score) in scores.iter_mut().enumerate() {
            let token = score.token(index);
            if bitset::contains(&wanted, token) {
                let side = if bitset::contains(&self.mask, token) { &mut kept } else { &mut lost };
                side.push(*score.logit());
            }
        }
        let best = |logits: &[f32]| logits.iter().copied().fold(f32::MIN, f32::max);
        let (best_kept, best_lost) = (best(&kept), best(&lost));
        let weight = |logits: &[f32]| -> f64 {
            logits.iter().map(|logit| f64::from((logit - best_kept).exp())).sum()
        };
        Ok(best_lost > best_kept
            || weight(&lost) > OVERRULING_SHARE * (weight(&lost) + weight(&kept)))
    }

    /// Takes the token that the host chose. What follows the end is padding, and is ignored.
    pub(crate) fn accept(&mut self, token: u32) -> Result<(), Error> {
        if self.has_ended() {
            return Ok(());
        }
        self.matcher.accept_token(token).inspect_err(|_| self.is_broken = true)?;
        if !self.matcher.is_finished() {
            self.text.extend(shown_bytes(self.grammar.vocabulary(), token).unwrap_or_default());
        }
        Ok(())
    }

    /// What the output says, or `None` if the host has left the grammar.
    pub(crate) fn parse(&self) -> Result<Option<Parsed>, Error> {
        if self.is_broken {
            return Ok(None);
        }
        // A text that could end here may still lack digits, or calls.
        if !self.matcher.is_finished() {
            return Err(Error::Unfinished);
        }
        let text = String::from_utf8_lossy(&self.text);
        self.grammar.parse_budgeted(&text, self.overruled_at).map(Some)
    }
}
