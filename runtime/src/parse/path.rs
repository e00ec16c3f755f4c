//! Paths into a value or a message, such as `$.order.items[0]`.

use super::cursor::Cursor;
use super::scalars::quoted;
use std::cell::RefCell;

/// The path of a whole output.
pub(super) const ROOT: &str = "$";

/// What a path gains from an object to its member.
pub fn member_step(key: &str) -> String {
    let is_plain =
        !key.is_empty() && key.chars().all(|c| c.is_alphanumeric() || "_-$@".contains(c));
    if is_plain { format!(".{key}") } else { format!("[{}]", quoted(key)) }
}

/// What a path gains from an array to its item.
pub fn item_step(index: usize) -> String {
    format!("[{index}]")
}

/// Finds where an unfinished turn stands. The readers fail on such a text, and the path at which
/// they got furthest is the one.
#[derive(Default)]
pub(super) struct PathTracker {
    /// The steps from the root to what is being read.
    steps: RefCell<Vec<String>>,
    furthest: RefCell<Option<Reached>>,
}

struct Reached {
    /// The bytes of the text that were left.
    left: usize,
    steps: String,
}

impl PathTracker {
    /// The path at which the readers got furthest, unless that is the root.
    pub fn into_path(self) -> Option<String> {
        let steps = self.furthest.into_inner()?.steps;
        (!steps.is_empty()).then(|| format!("{ROOT}{steps}"))
    }

    fn note(&self, at: &Cursor<'_>) {
        let left = at.rest().len();
        let mut furthest = self.furthest.borrow_mut();
        if furthest.as_ref().is_none_or(|reached| left <= reached.left) {
            *furthest = Some(Reached { left, steps: self.steps.borrow().concat() });
        }
    }
}

/// Runs `read` on the part that begins at `start`, and tells a tracker, if there is one.
pub(super) fn tracked<'t, T>(
    tracker: Option<&PathTracker>,
    step: impl FnOnce() -> String,
    start: &Cursor<'t>,
    read: impl FnOnce() -> Option<(T, Cursor<'t>)>,
) -> Option<(T, Cursor<'t>)> {
    let Some(tracker) = tracker else { return read() };
    tracker.steps.borrow_mut().push(step());
    tracker.note(start);
    let result = read();
    tracker.steps.borrow_mut().pop();
    // A part that reaches the end of the text may still go on, as a number can.
    if let Some((_, end)) = &result
        && !end.is_at_end()
    {
        tracker.note(end);
    }
    result
}
