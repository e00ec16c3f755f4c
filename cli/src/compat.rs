//! Tests that the command keeps each release's subcommands, flags and arguments. See
//! `compat/README.md`.

use clap::{Arg, ArgAction, Command, CommandFactory, Parser};
use sgc_compat::{Inventory, frozen_lists};

use crate::Cli;

#[test]
fn compat_of_flags() {
    let mut command = Cli::command();
    // This hands the global flags down to the subcommands, and adds `--help`.
    command.build();
    let mut inventory = Inventory::default();
    add_command(&mut inventory, "sgc", &command);
    inventory.assert_keeps_releases("flags.txt");
}

/// These catch what a list of flags cannot: a new required flag, a new conflict between two, or a
/// value that a flag's parser has stopped taking.
#[test]
fn compat_of_command_lines() {
    for list in frozen_lists("command-lines.txt") {
        for line in list.text.lines() {
            if let Err(error) = Cli::try_parse_from(line.split(' ')) {
                panic!("{} took `{line}`, but this build says:\n{error}", list.release);
            }
        }
    }
}

/// Adds the command that the words `path` run, with its arguments and its subcommands.
fn add_command(inventory: &mut Inventory, path: &str, command: &Command) {
    inventory.add(path, []);
    for argument in command.get_arguments() {
        for name in names_of(argument) {
            inventory.add(format!("{path} {name}"), facts_of(argument));
        }
    }
    // The subcommands of `help` only repeat the names of the others.
    if command.get_name() == "help" {
        return;
    }
    for subcommand in command.get_subcommands() {
        for name in subcommand.get_all_aliases().chain([subcommand.get_name()]) {
            add_command(inventory, &format!("{path} {name}"), subcommand);
        }
    }
}

/// A positional argument goes by its position, and a flag by its long name and by each alias.
fn names_of(argument: &Arg) -> Vec<String> {
    if let Some(position) = argument.get_index() {
        return vec![format!("<argument {position}>")];
    }
    let mut longs = argument.get_all_aliases().unwrap_or_default();
    longs.extend(argument.get_long());
    longs.iter().map(|long| format!("--{long}")).collect()
}

/// What a user may rely on. Each fact is a permission, so that relaxing a rule loses none.
fn facts_of(argument: &Arg) -> Vec<String> {
    let mut facts = Vec::new();
    let mut shorts = argument.get_all_short_aliases().unwrap_or_default();
    shorts.extend(argument.get_short());
    for short in shorts {
        facts.push(format!("short -{short}"));
    }
    if !argument.is_required_set() {
        facts.push("optional".to_owned());
    }
    if matches!(argument.get_action(), ArgAction::Append | ArgAction::Count) {
        facts.push("repeatable".to_owned());
    }
    match argument.get_num_args().unwrap_or_default().max_values() {
        0 => {
            facts.push("takes no value".to_owned());
            return facts;
        }
        1 => facts.push("takes one value".to_owned()),
        _ => facts.push("takes several values".to_owned()),
    }

    if let Some(delimiter) = argument.get_value_delimiter() {
        facts.push(format!("splits at {delimiter:?}"));
    }
    if argument.is_allow_hyphen_values_set() {
        facts.push("a value may start with a hyphen".to_owned());
    }
    for default in argument.get_default_values() {
        facts.push(format!("default {}", default.display()));
    }
    for value in argument.get_possible_values() {
        facts.extend(value.get_name_and_aliases().map(|name| format!("value {name}")));
    }
    facts
}
