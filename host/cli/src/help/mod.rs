//! The parts of `--help` that clap does not derive: the commands by use, examples, and the keys of
//! each kind of file. Hints point here, since an installed command has no manual beside it.

use std::fmt::Write;

use clap::Command;

/// Each use, with its commands. A command that is in none is listed last.
const GROUPS: [(&str, &str); 7] = [
    ("Run code and verifiers", "run batch plugins describe"),
    ("Look at runs", "runs show cat diff apply forget gc"),
    ("Send and check runs", "export replay import verify"),
    ("Give an agent tools", "serve workspace"),
    ("Evaluate agents", "eval evals report compare rescore merge"),
    ("Write a plugin", "new build test"),
    ("Install and share plugins", "install uninstall push keygen sign lock"),
];

/// What follows the options of some commands.
const ENDINGS: [(&str, &str); 6] = [
    ("run", include_str!("run.txt")),
    ("batch", include_str!("batch.txt")),
    ("serve", include_str!("serve.txt")),
    ("eval", include_str!("eval.txt")),
    ("report", include_str!("report.txt")),
    ("test", include_str!("test.txt")),
];

const EXAMPLES: &str = "Examples:
  fumehood run shell script='echo hello | tr a-z A-Z'
  fumehood export last -o hello.fume
  fumehood replay hello.fume

`fumehood help COMMAND` gives a command's options.";

/// Adds the groups, the examples and the keys to the derived help.
pub(crate) fn complete(mut command: Command) -> Command {
    for (name, ending) in ENDINGS {
        command = command.mut_subcommand(name, |inner| inner.after_help(ending.trim_end()));
    }
    let style = *command.get_styles().get_header();
    let groups = groups(&command);
    command.after_help(EXAMPLES).help_template(format!(
        "{{about}}\n\n{{usage-heading}} {{usage}}\n\n{groups}{style}Options:{style:#}\n{{options}}{{after-help}}"
    ))
}

/// Lists every command under its use.
fn groups(command: &Command) -> String {
    let heading = command.get_styles().get_header();
    let literal = command.get_styles().get_literal();
    let names = command.get_subcommands().map(Command::get_name);
    let is_grouped =
        |name: &&str| GROUPS.iter().any(|(_, names)| names.split(' ').any(|one| one == *name));
    let others = names.filter(|name| !is_grouped(name)).collect::<Vec<_>>().join(" ");

    let mut text = String::new();
    for (title, names) in GROUPS.into_iter().chain([("Other", others.as_str())]) {
        let _ = writeln!(text, "{heading}{title}:{heading:#}");
        for inner in names.split(' ').filter_map(|name| command.find_subcommand(name)) {
            let name = inner.get_name();
            let about = inner.get_about().map(ToString::to_string).unwrap_or_default();
            let _ = writeln!(text, "  {literal}{name:11}{literal:#}  {about}");
        }
        text.push('\n');
    }
    text
}
