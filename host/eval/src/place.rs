//! Where runs are kept, and the commands that reach them there.

use fumehood_record::terminal::shell_word;

/// Where some runs were read from. Its paths are as the user gave them, so its commands work in the
/// folder where the user was.
#[derive(Clone, Debug, Default)]
pub struct Place {
    /// The store, if `--store` named it.
    pub store: Option<String>,
    /// The bundle, if they are in one.
    pub bundle: Option<String>,
}

impl Place {
    /// The start of a command that uses the store.
    pub fn program(&self) -> String {
        match &self.store {
            Some(store) => format!("fumehood --store {}", operand(store)),
            None => "fumehood".to_owned(),
        }
    }

    /// The start of a command that names one run. Only a run in the store has a name.
    pub fn program_for_a_run(&self) -> String {
        let program = self.program();
        match &self.bundle {
            Some(bundle) => format!("{program} import {} && {program}", operand(bundle)),
            None => program,
        }
    }

    /// The command that replays the whole bundle, or else what has this name in the store.
    pub(crate) fn replay(&self, name: &str) -> String {
        match &self.bundle {
            Some(bundle) => format!("fumehood replay {}", operand(bundle)),
            None => format!("{} replay {}", self.program(), last_name(name)),
        }
    }

    /// The commands that send a stored evaluation on and replay it, or that replay its bundle.
    pub(crate) fn sharing(&self, name: &str, hides: bool) -> Vec<String> {
        if self.bundle.is_some() {
            return vec![self.replay(name)];
        }
        let file = operand(&format!("{}.fume", name.split('@').next().unwrap_or(name)));
        let options = format!("{}-o {file}", if hides { "--include-hidden " } else { "" });
        let words = match name.starts_with('-') {
            true => format!("{options} {}", last_name(name)),
            false => format!("{} {options}", shell_word(name)),
        };
        vec![format!("{} export {words}", self.program()), format!("fumehood replay {file}")]
    }
}

/// A path as a shell must be given it, so that it is not taken for an option either.
pub fn operand(path: &str) -> String {
    let start = if path.starts_with('-') { "./" } else { "" };
    shell_word(&format!("{start}{path}"))
}

/// The same of a name that ends a command.
fn last_name(name: &str) -> String {
    format!("{}{}", if name.starts_with('-') { "-- " } else { "" }, shell_word(name))
}
