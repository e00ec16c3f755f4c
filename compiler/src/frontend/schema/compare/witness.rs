//! Turns a proof that a term may be inhabited into an example, as the JSON text that a diff prints.
//!
//! A proof ignores whatever cannot be decided, so the text is only a candidate. The caller has to
//! evaluate it.

use crate::frontend::schema::algebra::{
    Algebra, Proof, ProofPart, Result, Scalars, SlotKey, StringSet, Term, TermKind, Type,
    ValueCase, deeper,
};
use sgc_spec::json::{Decimal, Document, ValueKind, quote};

/// The most characters of a string in an example. This bounds the memory that a large `minLength`
/// can take, at the price of having no example for it.
const MAX_STRING_LENGTH: u64 = 1 << 21;
/// The bytes of text that count as one step, since copying is much cheaper than work on terms.
const BYTES_PER_STEP: usize = 8;
/// The key that an example gives to an undeclared member, where it may.
const UNDECLARED_KEY: &str = "extra";

/// A candidate from each case of `term` that has one, up to `limit` of them.
pub(super) fn candidates(
    algebra: &mut Algebra<'_>,
    term: Term,
    limit: usize,
) -> Result<Vec<String>> {
    let mut texts = Vec::new();
    for kind in Type::ALL {
        for case in algebra.all_cases(term, kind)? {
            if let Some(proof) = algebra.prove_case(&case)? {
                texts.extend(write_proof(algebra, &proof)?);
            }
            if texts.len() == limit {
                return Ok(texts);
            }
        }
    }
    Ok(texts)
}

fn write_value(algebra: &mut Algebra<'_>, term: Term) -> Result<Option<String>> {
    let Some(proof) = algebra.prove(term)? else { return Ok(None) };
    deeper(|| write_proof(algebra, &proof))
}

fn write_proof(algebra: &mut Algebra<'_>, proof: &Proof) -> Result<Option<String>> {
    let case = &proof.case;
    if case.kind.is_scalar() {
        return Ok(pick_scalar(algebra, case)?.map(|value| value.to_string()));
    }
    let is_unique = algebra.atom(TermKind::Unique);
    let mut writer =
        PartWriter { items_must_differ: case.literals.contains(&is_unique), unused: Term::TRUE };
    let mut texts = Vec::new();
    for part in &proof.parts {
        let Some(text) = writer.write(algebra, part)? else { return Ok(None) };
        texts.push(text);
    }
    let parts = texts.join(",");
    Ok(Some(if case.kind == Type::Array { format!("[{parts}]") } else { format!("{{{parts}}}") }))
}

/// Writes the items or members of one array or object, in order.
struct PartWriter {
    items_must_differ: bool,
    /// The undeclared keys, or the items that must differ, that have not been written yet.
    unused: Term,
}

impl PartWriter {
    fn write(&mut self, algebra: &mut Algebra<'_>, part: &ProofPart) -> Result<Option<String>> {
        let mut values = part.value;
        if self.items_must_differ {
            values = algebra.and(&[values, self.unused]);
        }
        let Some(mut text) = write_value(algebra, values)? else { return Ok(None) };
        algebra.spend(1 + text.len() / BYTES_PER_STEP)?;
        let mut used = Term::FALSE;
        match &part.key {
            SlotKey::Name(name) => text = format!("{}:{text}", quote(name)),
            SlotKey::Class(class) => {
                let keys = algebra.and(&[*class, self.unused]);
                let Some(key) = pick_key(algebra, keys)? else { return Ok(None) };
                text = format!("{key}:{text}");
                used = algebra.among([key]);
            }
            SlotKey::Index(_) if self.items_must_differ => {
                let Ok(item) = Document::parse(&text, usize::MAX) else { return Ok(None) };
                used = algebra.exactly(item.root());
            }
            SlotKey::Index(_) => {}
        }
        self.unused = algebra.and(&[self.unused, !used]);
        Ok(Some(text))
    }
}

fn pick_key(algebra: &mut Algebra<'_>, keys: Term) -> Result<Option<ValueKind>> {
    let readable = ValueKind::String(UNDECLARED_KEY.into());
    if algebra.evaluate_scalar(keys, &readable)? == Term::TRUE {
        return Ok(Some(readable));
    }
    for case in algebra.all_cases(keys, Type::String)? {
        if let Some(key) = pick_scalar(algebra, &case)? {
            return Ok(Some(key));
        }
    }
    Ok(None)
}

/// A short value of a case of scalars.
fn pick_scalar(algebra: &mut Algebra<'_>, case: &ValueCase) -> Result<Option<ValueKind>> {
    match &*algebra.scalars(case)? {
        Scalars::Listed(values) => Ok(values.first().cloned()),
        Scalars::Numbers(dfa) => {
            let number = dfa.shortest().and_then(|numeral| Decimal::parse(&numeral));
            Ok(number.map(ValueKind::Number))
        }
        Scalars::Strings(strings) => {
            let text = pick_string(algebra, strings)?;
            Ok(text.map(|text| ValueKind::String(text.into())))
        }
    }
}

fn pick_string(algebra: &Algebra<'_>, strings: &StringSet) -> Result<Option<String>> {
    let StringSet { dfa, length } = strings;
    if length.min > MAX_STRING_LENGTH {
        return Ok(None);
    }
    let readable = "a".repeat(length.min as usize);
    if dfa.matches(&readable) {
        return Ok(Some(readable));
    }
    dfa.shortest_within(length.min, length.max, algebra.allowance())
}
