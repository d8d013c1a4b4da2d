//! The reader in `exec > >(tee log)`. It runs when the shell ends, on a file that holds the output.

use std::sync::Mutex;

use bashkit::{Builtin, BuiltinContext, ExecResult, async_trait};
use fumehood_sdk::fs;

use super::{Origin, Script};
use crate::executor::lock;
use crate::files;

static SCRIPTS: Mutex<Vec<Script>> = Mutex::new(Vec::new());

pub(super) fn take_scripts() -> Vec<Script> {
    std::mem::take(&mut lock(&SCRIPTS))
}

pub(super) struct Later;

#[async_trait]
impl Builtin for Later {
    async fn execute(&self, context: BuiltinContext<'_>) -> bashkit::Result<ExecResult> {
        let path = files::temporary_path();
        fs::write(&path, "")?;
        let text = format!("{} < {path}; rm {path}", context.args.concat());
        let mut script = Script::new(text, Origin::Other);
        // bashkit keeps the shell's options among its variables.
        let variables = context.variables.iter().filter(|(name, _)| !name.starts_with("SHOPT_"));
        let all = context.env.iter().chain(variables);
        script.variables.extend(all.map(|(name, value)| (name.clone(), value.clone())));
        lock(&SCRIPTS).push(script);
        Ok(ExecResult::ok(path))
    }
}
