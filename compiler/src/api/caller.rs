//! Help lines name an option by its flag, in backticks. This puts that in the caller's own words.

use crate::base::options::{OPTIONS, OptionKind};

/// Where options are given other than on a command line.
#[derive(Clone, Copy, PartialEq)]
pub enum Caller {
    /// In `sgc.toml`.
    Manifest,
    /// As Python's keywords.
    Python,
}

impl Caller {
    /// `help`, with each flag written as this caller would type it.
    pub fn reworded(self, help: &str) -> String {
        let parts = help.split('`').map(|part| self.flag(part).unwrap_or(part.to_owned()));
        parts.collect::<Vec<_>>().join("`")
    }

    fn flag(self, written: &str) -> Option<String> {
        let written = written.strip_prefix("--")?;
        let (name, value) = written.split_once(' ').unwrap_or((written, ""));
        let option = OPTIONS.iter().find(|option| option.name == name);
        let is_switch = option.is_some_and(|option| matches!(option.kind, OptionKind::Switch));
        let keyword = name.replace('-', "_");
        Some(match self {
            Self::Manifest if name == "allow" => format!("allow = [{value:?}]"),
            Self::Python if name == "allow" => "warnings.filterwarnings".into(),
            _ if option.is_none() && name != "format" => return None,
            Self::Manifest if is_switch => format!("{name} = true"),
            Self::Manifest if value.is_empty() => name.into(),
            Self::Manifest => format!("{name} = {value:?}"),
            Self::Python if is_switch => format!("{keyword}=True"),
            Self::Python if value.is_empty() => keyword,
            Self::Python => format!("{keyword}={value:?}"),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::Caller;

    #[test]
    fn a_flag_becomes_a_key_or_a_keyword() {
        let help = "`--closed-objects`, `--max-states`, `--key-order any`, `--format lark`, `--x`";
        let manifest = r#"`closed-objects = true`, `max-states`, `key-order = "any"`, `format = "lark"`, `--x`"#;
        let python =
            r#"`closed_objects=True`, `max_states`, `key_order="any"`, `format="lark"`, `--x`"#;
        assert_eq!(Caller::Manifest.reworded(help), manifest);
        assert_eq!(Caller::Python.reworded(help), python);
    }
}
