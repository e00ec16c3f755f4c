//! What `--mask-report` prints.

use crate::output::{count, printable};
use serde_json::{Value, json};
use sgc_decode::MaskReport;
use sgc_runtime::Vocabulary;
use std::borrow::Cow;

pub fn to_text(report: &MaskReport, vocabulary: &Vocabulary) -> String {
    let mut text = format!(
        "mask report: the masks removed {:.1}% of the probability on average, and overruled the \
         model's first choice at {} of {}",
        100.0 * report.mean_removed(),
        report.overruled.len(),
        count(report.removed.len(), "token"),
    );
    let shown = |token| match token_text(token, vocabulary) {
        Some(text) => format!("{text:?}"),
        None => format!("token {token}"),
    };
    for choice in &report.overruled {
        text += &format!(
            "\n  {}: wanted {} ({:.0}%), wrote {}",
            printable(&byte_and_field(choice.offset, choice.field.as_deref())),
            shown(choice.wanted),
            100.0 * choice.probability,
            shown(choice.written),
        );
    }
    text
}

pub fn to_json(report: &MaskReport, vocabulary: &Vocabulary) -> Value {
    let overruled = report.overruled.iter().map(|choice| {
        json!({
            "offset": choice.offset,
            "field": choice.field,
            "wanted": choice.wanted,
            "wanted_text": token_text(choice.wanted, vocabulary),
            "probability": choice.probability,
            "written": choice.written,
            "written_text": token_text(choice.written, vocabulary),
        })
    });
    json!({
        "mean_removed": report.mean_removed(),
        "removed": report.removed,
        "overruled": overruled.collect::<Value>(),
    })
}

/// A place in an output, such as "byte 11, in $.amount".
pub fn byte_and_field(offset: usize, field: Option<&str>) -> String {
    match field {
        Some(field) => format!("byte {offset}, in {field}"),
        None => format!("byte {offset}"),
    }
}

/// A token's text, or a special token's name.
pub fn token_text(token: u32, vocabulary: &Vocabulary) -> Option<Cow<'_, str>> {
    let text = vocabulary.token_bytes(token).map(String::from_utf8_lossy);
    text.or(vocabulary.special_name(token).map(Cow::from))
}
