//! Every option that the compiler declares reaches the flags, `sgc.toml` and Python's signature.

use crate::sandbox::{Sandbox, repository};
use sgc_compiler::Options;
use sgc_compiler::internal::{OPTIONS, OptionDeclaration, OptionKind};

/// A value that is not the default, and with which a small grammar still compiles.
fn changed_value(option: &OptionDeclaration<Options>) -> String {
    let default = option.default_text().unwrap_or_default();
    match option.kind {
        OptionKind::Switch => "true".into(),
        OptionKind::Number => (default.parse::<u64>().unwrap() - 1).to_string(),
        OptionKind::Text => "hermes".into(),
        OptionKind::Choice { names } => {
            names.iter().copied().find(|&n| n != default).unwrap().into()
        }
    }
}

#[test]
fn every_option_reaches_the_artifact_from_a_flag_and_from_the_manifest() {
    // A tool format rules `reasoning-end` out, and makes the declared order worth recording.
    check_all_but(&["tool-format", "key-order"]);
    check_all_but(&["reasoning-end"]);
}

fn check_all_but(left_out: &[&str]) {
    let options = || OPTIONS.iter().filter(|option| !left_out.contains(&option.name));
    let s = Sandbox::new();
    s.write("one.json", r#"{"const": 1}"#);
    let mut command = "compile one.json -t bpe -o flags.sgc".to_owned();
    let mut manifest = "sources = 'one.json'\ntokenizers.bpe = 'bpe'\n[options]\n".to_owned();
    for option in options() {
        let (name, value) = (option.name, changed_value(option));
        command += &match option.kind {
            OptionKind::Switch => format!(" --{name}"),
            _ => format!(" --{name} {value}"),
        };
        manifest += &match option.kind {
            OptionKind::Switch | OptionKind::Number => format!("{name} = {value}\n"),
            _ => format!("{name} = '{value}'\n"),
        };
    }
    s.write("sgc.toml", manifest);
    s.sgc(&command).exits(0);
    s.sgc("build").exits(0);

    for artifact in ["flags.sgc", "target/sgc/bpe.sgc"] {
        let summary = s.sgc(&format!("inspect {artifact} --output-format json")).exits(0).json();
        let recorded = &summary[0]["grammars"][0]["options"];
        for option in options() {
            assert_eq!(recorded[option.name], changed_value(option), "{artifact}: {}", option.name);
        }
    }
}

#[test]
fn the_python_signature_has_every_option_with_its_type() {
    let module = std::fs::read_to_string(repository("python/sgc/_source.py")).unwrap();
    for option in OPTIONS {
        let annotation = match option.kind {
            OptionKind::Switch => "bool".into(),
            OptionKind::Number => "int".into(),
            OptionKind::Text if option.name == "tool-format" => "Text | None".into(),
            OptionKind::Text => "str | None".into(),
            OptionKind::Choice { names } => format!("Literal{names:?}"),
        };
        let field = format!("    {}: {annotation}", option.name.replace('-', "_"));
        assert!(module.lines().any(|line| line == field), "sgc.Options lacks:\n{field}");
    }
}
