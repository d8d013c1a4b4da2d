//! A command whose output bashkit redirects after it has ended, as it does for its own utilities.

use std::sync::Arc;

use bashkit::{Builtin, BuiltinContext, BuiltinRegistry, ExecResult, async_trait};

use crate::call::Handler;

pub(super) struct Buffered(Arc<dyn Builtin>);

impl Buffered {
    pub(super) fn new(name: &str, handler: Handler) -> Self {
        // A registry is bashkit's only way to make a builtin of a command.
        let registry = BuiltinRegistry::new();
        registry.insert_command(name, handler);
        Self(registry.lookup(name).expect("it was just inserted"))
    }
}

#[async_trait]
impl Builtin for Buffered {
    async fn execute(&self, context: BuiltinContext<'_>) -> bashkit::Result<ExecResult> {
        self.0.execute(context).await
    }
}
