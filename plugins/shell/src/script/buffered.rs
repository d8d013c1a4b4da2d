//! A command of ours as a builtin, whose output bashkit may redirect only after it has ended.

use bashkit::{Builtin, BuiltinContext, BuiltinRegistry, ExecResult, async_trait};

use crate::call::Handler;
use crate::streams;

pub(super) struct Buffered {
    name: String,
    handler: Handler,
    /// Whether it reads and writes pipes piece by piece, as long as that is right.
    may_stream: bool,
}

impl Buffered {
    pub(super) fn always(name: &str, handler: Handler) -> Self {
        Self { name: name.to_owned(), handler, may_stream: false }
    }

    /// bashkit applies what `exec` has redirected wrongly to output that comes piece by piece.
    pub(super) fn after_exec(name: &str, handler: Handler) -> Self {
        Self { may_stream: true, ..Self::always(name, handler) }
    }
}

#[async_trait]
impl Builtin for Buffered {
    fn streams_io(&self) -> bool {
        self.may_stream && !streams::is_redirected()
    }

    async fn execute(&self, context: BuiltinContext<'_>) -> bashkit::Result<ExecResult> {
        // A registry is bashkit's only way to make a builtin of a command.
        let registry = BuiltinRegistry::new();
        registry.insert_command(&self.name, self.handler);
        registry.lookup(&self.name).expect("it was just inserted").execute(context).await
    }
}
