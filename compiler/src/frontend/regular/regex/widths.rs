//! How much text a match takes, and how far outside it the assertions can see.

use super::Regex;
use super::tree::RegexNode;

impl Regex {
    /// The least and the greatest length of a match, which is `u64::MAX` if there is no bound.
    pub fn widths(&self) -> (u64, u64) {
        let MatchWidths { min, max } = self.root.widths();
        (min, max)
    }

    /// Whether a match can depend on the text before or after it.
    pub fn looks_outside(&self) -> bool {
        self.root.looks_past(0, 0)
    }
}

/// The least and the greatest length of a match. Both saturate at `u64::MAX`.
#[derive(Clone, Copy, Default)]
struct MatchWidths {
    min: u64,
    max: u64,
}

impl MatchWidths {
    fn followed_by(self, next: Self) -> Self {
        Self { min: self.min.saturating_add(next.min), max: self.max.saturating_add(next.max) }
    }

    fn or(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }
}

impl RegexNode {
    /// The length of every match, if the pattern plainly gives them all the same.
    pub(super) fn fixed_width(&self) -> Option<u64> {
        match self {
            Self::Chars(_) => Some(1),
            Self::Look { .. } => Some(0),
            Self::Seq(items) => {
                items.iter().try_fold(0_u64, |sum, item| sum.checked_add(item.fixed_width()?))
            }
            Self::Alt(items) => {
                let (first, others) = items.split_first()?;
                let width = first.fixed_width()?;
                others.iter().all(|other| other.fixed_width() == Some(width)).then_some(width)
            }
            Self::Repeat { item, bounds, .. } if bounds.max == Some(bounds.min) => {
                bounds.min.checked_mul(item.fixed_width()?)
            }
            Self::Repeat { .. } => None,
        }
    }

    fn widths(&self) -> MatchWidths {
        let nothing = MatchWidths::default();
        match self {
            Self::Chars(_) => MatchWidths { min: 1, max: 1 },
            Self::Look { .. } => nothing,
            Self::Seq(items) => {
                items.iter().map(Self::widths).fold(nothing, MatchWidths::followed_by)
            }
            Self::Alt(items) => {
                items.iter().map(Self::widths).reduce(MatchWidths::or).unwrap_or(nothing)
            }
            Self::Repeat { item, bounds, .. } => {
                let once = item.widths();
                MatchWidths {
                    min: once.min.saturating_mul(bounds.min),
                    max: once.max.saturating_mul(bounds.max.unwrap_or(u64::MAX)),
                }
            }
        }
    }

    /// Whether an assertion in this node can see more than `before` characters before the node, or
    /// more than `after` characters after it.
    fn looks_past(&self, mut before: u64, after: u64) -> bool {
        match self {
            Self::Chars(_) => false,
            Self::Alt(items) => items.iter().any(|item| item.looks_past(before, after)),
            Self::Repeat { item, .. } => item.looks_past(before, after),
            Self::Seq(items) => {
                // An item may also see the text that its neighbours are sure to match.
                let mut width_of_rest = self.widths().min;
                for item in items {
                    let width = item.widths().min;
                    width_of_rest = width_of_rest.saturating_sub(width);
                    if item.looks_past(before, after.saturating_add(width_of_rest)) {
                        return true;
                    }
                    before = before.saturating_add(width);
                }
                false
            }
            Self::Look { kind, item } => {
                let width = item.widths().max;
                if kind.is_behind() {
                    width > before || item.looks_past(before - width, after)
                } else {
                    width > after || item.looks_past(before, after - width)
                }
            }
        }
    }
}
