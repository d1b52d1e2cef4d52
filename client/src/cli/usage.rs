//! Additions to clap: empty variables, a tip for a forgotten `solve`, and better completions.

use std::{ffi::OsString, path::Path};

use clap::error::{ContextKind, ContextValue, ErrorKind};
use clap::{Arg, ArgMatches, Command, ValueHint};
use curling_reader::printable;
use curling_support::startup::ignore_empty_variable;

/// Parses the arguments, or exits. An empty variable counts as unset.
pub(crate) fn parse(command: Command, arguments: Vec<OsString>) -> ArgMatches {
    each_option(command, ignore_empty_variable).try_get_matches_from(arguments).unwrap_or_else(|mut error| {
        if error.kind() == ErrorKind::InvalidSubcommand
            && let Some(ContextValue::String(word)) = error.get(ContextKind::InvalidSubcommand)
            && (Path::new(word).is_file() || word.contains(['.', '/']) || word == "-")
        {
            let tip = format!("to solve this file, write 'curling solve {}'", printable(word));
            error.remove(ContextKind::SuggestedSubcommand);
            error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![tip.into()]));
        }
        error.exit()
    })
}

/// Prepares the command for shell completion. A shell offers file names for any value that has no hint, even a
/// number, so such values are marked as free text.
pub(crate) fn for_completion(command: Command) -> Command {
    each_option(command, |arg| {
        let is_free_text = arg.get_action().takes_values() && arg.get_value_hint() == ValueHint::Unknown;
        if is_free_text { arg.value_hint(ValueHint::Other) } else { arg }
    })
}

fn each_option(command: Command, change: fn(Arg) -> Arg) -> Command {
    command.mut_subcommands(|subcommand| subcommand.mut_args(change))
}
