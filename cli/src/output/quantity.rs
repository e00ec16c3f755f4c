//! Numbers with their units, as messages show them.

use indicatif::HumanBytes;

/// Gives "1 grammar" or "2 grammars".
pub fn count(number: usize, noun: &str) -> String {
    let plural = if number == 1 { "" } else { "s" };
    format!("{number} {noun}{plural}")
}

/// Gives a size such as "1.50 MiB".
pub fn size(bytes: usize) -> String {
    HumanBytes(bytes as u64).to_string()
}
