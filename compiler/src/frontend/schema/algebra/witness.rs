//! Turns a proof that a term may be inhabited into the JSON text of a value.
//!
//! A proof ignores what cannot be decided, so the text is only a candidate: evaluate it.

use super::search::Proof;
use super::{Algebra, Case, Key, Node, Result, Scalars, Term, Type, deeper};
use crate::json::{Document, Kind, Value, quote};

/// No example is worth more characters than this.
const MAX_LENGTH: u64 = 1 << 21;

impl Algebra<'_> {
    /// A candidate from each case of `term` that has one, up to `limit` of them.
    pub fn witnesses(&mut self, term: Term, limit: usize) -> Result<Vec<String>> {
        let mut texts = Vec::new();
        for kind in Type::ALL {
            for case in self.all_cases(term, kind)? {
                let parts =
                    if kind.is_scalar() { Some(Vec::new()) } else { self.find_parts(&case)? };
                if let Some(parts) = parts {
                    texts.extend(self.write_proof(&Proof { case, parts })?);
                }
                if texts.len() == limit {
                    return Ok(texts);
                }
            }
        }
        Ok(texts)
    }

    fn witness(&mut self, term: Term) -> Result<Option<String>> {
        let Some(proof) = self.prove(term)? else { return Ok(None) };
        deeper(|| self.write_proof(&proof))
    }

    fn write_proof(&mut self, Proof { case, parts }: &Proof) -> Result<Option<String>> {
        if case.kind.is_scalar() {
            return Ok(self.scalar_witness(case)?.map(|value| value.to_string()));
        }
        let unique = self.atom(Node::Unique);
        let distinct = case.literals.contains(&unique);
        // The values or keys that are not yet taken.
        let (mut unused, mut texts) = (Term::TRUE, Vec::<String>::new());
        for (key, value) in parts {
            let value = if distinct { self.and(&[*value, unused]) } else { *value };
            let Some(text) = self.witness(value)? else { return Ok(None) };
            self.spend(1 + text.len() / 8)?;
            let (text, taken) = match key {
                Key::Name(name) => (format!("{}:{text}", quote(name)), Term::FALSE),
                Key::Class(class) => {
                    let class = self.and(&[*class, unused]);
                    let Some(name) = self.key_witness(class)? else { return Ok(None) };
                    (format!("{name}:{text}"), self.among([name]))
                }
                Key::Index(_) if distinct => {
                    let Ok(item) = Document::parse(&text, usize::MAX) else { return Ok(None) };
                    (text, self.exactly(item.root()))
                }
                Key::Index(_) => (text, Term::FALSE),
            };
            unused = self.and(&[unused, !taken]);
            texts.push(text);
        }
        let (open, close) = if case.kind == Type::Array { ('[', ']') } else { ('{', '}') };
        Ok(Some(format!("{open}{}{close}", texts.join(","))))
    }

    fn key_witness(&mut self, class: Term) -> Result<Option<Kind>> {
        let readable = Kind::String("extra".into());
        if self.evaluate_scalar(class, &readable)? == Term::TRUE {
            return Ok(Some(readable));
        }
        let cases = self.all_cases(class, Type::String)?;
        cases.iter().find_map(|case| self.scalar_witness(case).transpose()).transpose()
    }

    fn scalar_witness(&mut self, case: &Case) -> Result<Option<Kind>> {
        Ok(match &*self.scalars(case)? {
            Scalars::Listed(values) => values.first().cloned(),
            Scalars::Numbers(dfa) => {
                dfa.shortest().and_then(|text| crate::json::Decimal::parse(&text)).map(Kind::Number)
            }
            Scalars::Strings(_, length) if length.min > MAX_LENGTH => None,
            Scalars::Strings(dfa, length) => {
                let plain = "a".repeat(length.min as usize);
                let text = match dfa.matches(&plain) {
                    true => Some(plain),
                    false => dfa.shortest_within(length.min, length.max, self.budget())?,
                };
                text.map(|text| Kind::String(text.into()))
            }
        })
    }

    /// The term whose only value is `value`.
    pub fn exactly(&mut self, value: Value<'_>) -> Term {
        let kind = Type::of(value.kind());
        if kind.is_scalar() {
            return self.among([value.kind().clone()]);
        }
        let mut parts = Vec::new();
        for (index, child) in value.children().enumerate() {
            let term = deeper(|| self.exactly(child));
            match child.key() {
                Some(key) => {
                    parts.push(self.atom(Node::Member(key.into(), term)));
                    parts.push(self.atom(Node::Has(key.into())));
                }
                None => parts.push(self.atom(Node::Item(index, term))),
            }
        }
        if kind == Type::Array {
            let count = value.children().len() as u64;
            parts.extend([self.atom(Node::AtLeast(count)), !self.atom(Node::AtLeast(count + 1))]);
        } else {
            let keys = !self.names(value.members().map(|(key, _)| key));
            parts.push(self.atom(Node::Members { keys, values: Term::FALSE }));
        }
        let formula = self.and(&parts);
        self.typed(kind, formula)
    }
}
