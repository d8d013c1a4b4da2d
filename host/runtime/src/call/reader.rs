//! From a [`CallSpec`] to a [`Call`].

use std::io::Cursor;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use fumehood_record::{Budget, Bundle, Limits};
use quick_cache::sync::Cache;

use super::Call;
use crate::spec::{CallSpec, Instant, amount};
use crate::{Error, Fixtures, Guest, GuestKind, Overrides, Result, Runtime, Toolbox};

/// How many toolboxes, and how many bundles of fixtures, a reader keeps.
const KEPT: usize = 16;

/// Turns specs into calls. It reads each toolbox and each bundle of fixtures once.
pub struct CallReader {
    runtime: Runtime,
    toolboxes: Cache<PathBuf, Toolbox>,
    fixtures: Cache<PathBuf, Fixtures>,
    overrides: Overrides,
}

impl CallReader {
    /// A reader that finds guests as this runtime does.
    pub fn new(runtime: Runtime) -> Self {
        let overrides = Overrides::default();
        Self { runtime, toolboxes: Cache::new(KEPT), fixtures: Cache::new(KEPT), overrides }
    }

    /// The same, where each call has the limits that the user gave, unless its spec gives others.
    pub fn overriding(self, overrides: Overrides) -> Self {
        Self { overrides, ..self }
    }

    /// The call that a spec states. It has these limits unless the spec gives others. A tool that
    /// has a [budget of its own](Call::own_budget) gets that in place of the default one.
    pub fn call(&self, spec: CallSpec, limits: Limits, budget: Budget) -> Result<Call> {
        let unnamed = || Error::call("the call names no guest", "name a plugin, or a .wasm file");
        let guest = self.runtime.guest_at(spec.guest.as_deref().ok_or_else(unnamed)?)?;
        let mut call = Call { limits, budget, ..Call::new(guest) };
        if budget == Budget::default() && Guest::is_built_in(call.guest.name()) {
            let description = self.runtime.describe(&call.guest, Arc::new(()))?;
            let tool = description.tool(call.guest.name(), spec.tool.as_deref()).ok();
            call.budget =
                tool.and_then(|tool| Call::own_budget(&call.guest, tool)).unwrap_or(budget);
        }
        self.overrides.apply(&mut call.limits, &mut call.budget);
        self.grant(&spec, &mut call)?;
        if let Some(stdin) = &spec.stdin {
            if self.runtime.describe(&call.guest, Arc::new(()))?.kind != GuestKind::Command {
                let message =
                    format!("{} has tools, and only a command reads `stdin`", call.guest.name());
                return Err(Error::call(message, "pass it in `input`, or as one of `files`"));
            }
            call.stdin = Some(Box::new(Cursor::new(stdin.decode("stdin")?)));
        }
        call.tool = spec.tool;
        call.input = spec.input.map(|input| Box::<str>::from(input).into());
        call.args = spec.args.unwrap_or_default();
        call.labels = spec.labels.unwrap_or_default();
        call.reuse = spec.reuse.unwrap_or_default();
        Ok(call)
    }

    /// Gives a call the grants, the limits, the seed and the clock of a spec.
    pub fn grant(&self, spec: &CallSpec, call: &mut Call) -> Result<()> {
        let variables = self.runtime.variables();
        call.grant(spec.grants(None, variables)?);
        call.seed = spec.seed.unwrap_or(call.seed);
        call.clock = amount("clock", &spec.clock)?.map_or(call.clock, |Instant(clock)| clock);
        if let Some(path) = &spec.fixtures {
            let open = || Fixtures::new(Bundle::open(path, Bundle::DEFAULT_LIMIT)?);
            call.fixtures = Some(self.fixtures.get_or_insert_with(path, open)?);
        }
        if let Some(path) = &spec.toolbox {
            call.toolbox =
                self.toolboxes.get_or_insert_with(path, || Toolbox::open_with(path, variables))?;
        }
        for name in &spec.allow_tool.0 {
            call.toolbox.add(self.runtime.guest_at(Path::new(name))?)?;
        }
        Ok(())
    }
}
