//! Looks for an order of keys in which a grammar accepts a JSON value.
//!
//! The search asks the matcher, not the schema, so whatever it finds is a text that the grammar
//! really accepts. In an object it first tries the keys that shut out the fewest others, and it
//! backtracks within a fixed number of tries. It can miss an order, but never invents one.

use crate::json;
use sgc_runtime::Matcher;

/// Whether `matcher` accepts the whole of `value`, with `", "` and `": "` and keys in some order.
/// The search writes at most `tries` members.
pub fn accepts_reordered(matcher: &Matcher, value: &str, tries: u32) -> bool {
    Search { tries }.value(matcher, value.trim()).is_some_and(|end| end.is_accepting())
}

struct Search {
    tries: u32,
}

fn after(matcher: &Matcher, pieces: &[&str]) -> Option<Matcher> {
    let mut matcher = matcher.clone();
    matcher.accept_bytes(pieces.concat().as_bytes()).ok()?;
    Some(matcher)
}

impl Search {
    fn value(&mut self, matcher: &Matcher, value: &str) -> Option<Matcher> {
        if value.starts_with('{') {
            self.members(&after(matcher, &["{"])?, "", &json::members(value))
        } else if value.starts_with('[') {
            let mut matcher = after(matcher, &["["])?;
            for (index, element) in json::parts(value).into_iter().enumerate() {
                let gap = if index == 0 { "" } else { ", " };
                matcher = self.value(&after(&matcher, &[gap])?, element)?;
            }
            after(&matcher, &["]"])
        } else {
            after(matcher, &[value])
        }
    }

    /// Writes the members that are left, the first of them after `gap`, and closes the object.
    fn members(&mut self, matcher: &Matcher, gap: &str, left: &[(&str, &str)]) -> Option<Matcher> {
        if left.is_empty() {
            return after(matcher, &["}"]);
        }
        let open = |matcher: &Matcher, gap, key: usize| after(matcher, &[gap, left[key].0, ": "]);
        let candidates: Vec<_> =
            (0..left.len()).filter_map(|key| Some((key, open(matcher, gap, key)?))).collect();
        let mut postponed = Vec::new();
        for (key, opened) in &candidates {
            self.tries = self.tries.checked_sub(1)?;
            let Some(next) = self.value(opened, left[*key].1) else { continue };
            let others = candidates.iter().filter(|other| other.0 != *key);
            let shut_out = others.filter(|other| open(&next, ", ", other.0).is_none()).count();
            let rest = [&left[..*key], &left[key + 1..]].concat();
            if shut_out > 0 {
                postponed.push((shut_out, next, rest));
            } else if let Some(end) = self.members(&next, ", ", &rest) {
                return Some(end);
            }
        }
        postponed.sort_by_key(|choice| choice.0);
        postponed.iter().find_map(|(_, next, rest)| self.members(next, ", ", rest))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use sgc_compiler::{Compiler, Format, Options, Source};

    #[test]
    fn finds_the_declared_order_and_nothing_else() {
        let schema = r##"{"type": "object", "required": ["b"], "properties": {
            "a": {"type": "integer"}, "b": {"type": "integer"}, "c": {"$ref": "#"}}}"##;
        let source = Source::new("test", Format::JsonSchema, schema);
        let compiled = Compiler::without_tokenizer().compile(&source, &Options::default()).unwrap();
        let matcher = compiled.grammar().matcher();
        assert!(accepts_reordered(
            &matcher,
            r#"{"x": [1], "c": {"b": 1, "a": 2}, "b": 1, "a": 2}"#,
            100
        ));
        assert!(!accepts_reordered(&matcher, r#"{"c": {"a": 2}, "b": 1}"#, 100));
    }
}
