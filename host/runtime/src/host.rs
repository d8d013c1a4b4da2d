//! The machine as the data of a wasmtime store: how a guest's calls and growth reach it.

use fumehood_machine::{Halt, Machine};
use wasmtime::{AsContextMut, ResourceLimiter};

use crate::watch::StopSignal;

pub(crate) struct Host {
    pub(crate) machine: Machine,
    pub(crate) stop: StopSignal,
    /// Why the host stopped the guest, if it did.
    pub(crate) halt: Option<Halt>,
}

impl Host {
    /// Keeps the reason, and returns the error that unwinds the guest.
    pub(crate) fn stop(&mut self, halt: Halt) -> wasmtime::Error {
        self.halt.get_or_insert(halt);
        wasmtime::Error::msg("the host stopped the guest")
    }

    /// Only an approved growth can fail, so the failure is the computer's.
    fn failed_to_grow(&mut self, error: &wasmtime::Error) -> wasmtime::Result<()> {
        Err(self.stop(Halt::Host(format!("cannot give the guest memory: {error:#}").into())))
    }
}

/// Serves one call from the guest, which may read and write this memory.
pub(crate) fn serve<R>(
    mut store: impl AsContextMut<Data = Host>,
    memory: Option<wasmtime::Memory>,
    body: impl FnOnce(&mut Machine, &mut [u8]) -> Result<R, Halt>,
) -> wasmtime::Result<R> {
    let mut store = store.as_context_mut();
    let fuel = store.get_fuel()?;
    let (bytes, host) = match memory {
        Some(memory) => memory.data_and_store_mut(&mut store),
        None => (&mut [][..], store.data_mut()),
    };
    host.machine.fuel = fuel;
    let result = host.machine.serve(|machine| body(machine, bytes));
    let result = result.map_err(|halt| host.stop(halt));
    let left = host.machine.fuel;
    host.stop.watch.used_fuel(fuel - left);
    store.set_fuel(left)?;
    result
}

impl ResourceLimiter for Host {
    fn memory_growing(
        &mut self,
        from: usize,
        to: usize,
        most: Option<usize>,
    ) -> wasmtime::Result<bool> {
        self.machine.grow_memory(from, to, most).map_err(|halt| self.stop(halt))
    }

    fn memory_grow_failed(&mut self, error: wasmtime::Error) -> wasmtime::Result<()> {
        self.failed_to_grow(&error)
    }

    fn table_growing(
        &mut self,
        from: usize,
        to: usize,
        most: Option<usize>,
    ) -> wasmtime::Result<bool> {
        self.machine.grow_table(from, to, most).map_err(|halt| self.stop(halt))
    }

    fn table_grow_failed(&mut self, error: wasmtime::Error) -> wasmtime::Result<()> {
        self.failed_to_grow(&error)
    }
}
