//! The guests that are used where the user names none.

use std::sync::LazyLock;

use serde::Deserialize;

/// Each default guest's name, as `builtin/roles.toml` gives and explains it.
#[doc(hidden)]
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Roles {
    pub listed: Vec<String>,
    pub online: Vec<String>,
    pub shell: String,
    pub checker: String,
    pub task_tools: String,
    pub agent_loop: String,
}

#[doc(hidden)]
impl Roles {
    pub fn get() -> &'static Self {
        static ROLES: LazyLock<Roles> = LazyLock::new(|| {
            toml::from_str(include_str!("../../builtin/roles.toml")).expect("the file is valid")
        });
        &ROLES
    }
}
