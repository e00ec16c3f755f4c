//! How much text a match takes, and how far outside it the assertions can see.

use super::{Ast, Regex};

impl Regex {
    /// The least and the greatest length of a match, which is `u64::MAX` if there is no bound.
    pub fn widths(&self) -> (u64, u64) {
        self.0.widths()
    }

    /// Whether a match can depend on the text before or after it.
    pub fn looks_outside(&self) -> bool {
        self.0.looks_past(0, 0)
    }
}

impl Ast {
    fn widths(&self) -> (u64, u64) {
        match self {
            Self::Chars(_) => (1, 1),
            Self::Look { .. } => (0, 0),
            Self::Seq(items) => items.iter().map(Self::widths).fold((0, 0), |sum, item| {
                (item.0.saturating_add(sum.0), item.1.saturating_add(sum.1))
            }),
            Self::Alt(items) => {
                let widths = items.iter().map(Self::widths);
                widths.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or_default()
            }
            Self::Repeat { item, bounds, .. } => {
                let (min, max) = item.widths();
                (min.saturating_mul(bounds.min), max.saturating_mul(bounds.max.unwrap_or(u64::MAX)))
            }
        }
    }

    /// Whether an assertion sees more than `before` characters before this part, or `after` after.
    fn looks_past(&self, mut before: u64, after: u64) -> bool {
        match self {
            Self::Chars(_) => false,
            Self::Alt(items) => items.iter().any(|item| item.looks_past(before, after)),
            Self::Repeat { item, .. } => item.looks_past(before, after),
            Self::Seq(items) => {
                let mut rest = self.widths().0;
                items.iter().any(|item| {
                    let width = item.widths().0;
                    rest = rest.saturating_sub(width);
                    let past = item.looks_past(before, after.saturating_add(rest));
                    before = before.saturating_add(width);
                    past
                })
            }
            Self::Look { item, behind: true, .. } => {
                before.checked_sub(item.widths().1).is_none_or(|left| item.looks_past(left, after))
            }
            Self::Look { item, behind: false, .. } => {
                after.checked_sub(item.widths().1).is_none_or(|left| item.looks_past(before, left))
            }
        }
    }
}
