//! The data of one process's wasmtime store: how its calls, its fuel and its growth reach the machine.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::Poll;

use fumehood_machine::{Halt, Machine};
use fumehood_meter::Counters;
use wasmtime::{AsContextMut, ResourceLimiter, StoreContextMut};

use crate::watch::StopSignal;

/// What all the processes of one run share. Only one runs at a time, so nobody waits for the machine.
pub(crate) struct Running {
    machine: Mutex<Machine>,
    pub(crate) progress: Arc<Progress>,
}

impl Running {
    pub(crate) fn new(machine: Machine, stop: StopSignal) -> Arc<Self> {
        let progress = Progress { stop, counters: Mutex::default(), reported: AtomicU64::new(0) };
        Arc::new(Self { machine: Mutex::new(machine), progress: Arc::new(progress) })
    }

    pub(crate) fn machine(&self) -> MutexGuard<'_, Machine> {
        self.machine.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Takes the machine back, once no process is left.
    pub(crate) fn into_machine(self: Arc<Self>) -> Machine {
        let running = Arc::into_inner(self).expect("every store has been dropped");
        running.machine.into_inner().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A run as another thread can follow and stop it.
pub(crate) struct Progress {
    pub(crate) stop: StopSignal,
    /// The counters of the process whose turn it is.
    counters: Mutex<Option<Counters>>,
    /// The fuel that it had left when its use was last reported.
    reported: AtomicU64,
}

impl Progress {
    /// Reports the fuel that the running process has used, and makes it trap if the run must stop.
    pub(crate) fn look_in(&self) {
        let counters = self.counters.lock().unwrap_or_else(PoisonError::into_inner).clone();
        let Some(counters) = counters else { return };
        self.report(counters.fuel().unwrap_or(0));
        if self.stop.check().is_err() {
            counters.stop();
        }
    }

    pub(crate) fn report(&self, left: u64) {
        let used = self.reported.fetch_min(left, Ordering::Relaxed).saturating_sub(left);
        if used > 0 {
            self.stop.watch.used_fuel(used);
        }
    }
}

pub(crate) struct Host {
    pub(crate) running: Arc<Running>,
    pub(crate) counters: Counters,
    /// Whether the counters hold its fuel. If not, the engine does.
    pub(crate) has_own_meter: bool,
    /// Why the host stopped the guest, if it did.
    pub(crate) halt: Option<Halt>,
    /// The bytes of exceptions that the machine has counted as its memory.
    exception_memory: u64,
}

impl Host {
    pub(crate) fn new(running: &Arc<Running>) -> Self {
        Self {
            has_own_meter: running.machine().profile.has_own_meter,
            running: Arc::clone(running),
            counters: Counters::default(),
            halt: None,
            exception_memory: 0,
        }
    }

    /// Keeps the reason, and returns the error that unwinds the guest.
    pub(crate) fn stop(&mut self, halt: Halt) -> wasmtime::Error {
        self.halt.get_or_insert(halt);
        wasmtime::Error::msg("the host stopped the guest")
    }

    /// Counts the guest's exceptions as memory, lets `change` use the machine, and then allows the
    /// exceptions whatever memory is left.
    pub(crate) fn with_memory<T>(
        &mut self,
        change: impl FnOnce(&mut Machine) -> Result<T, Halt>,
    ) -> Result<T, Halt> {
        let mut machine = self.running.machine();
        let more = (self.counters.exception_memory() - self.exception_memory).min(room(&machine));
        machine.take_memory(more)?;
        self.exception_memory += more;
        let result = change(&mut machine);
        self.counters.set_exception_limit(self.exception_memory.saturating_add(room(&machine)));
        result
    }

    /// Only an approved growth can fail, so the failure is the computer's.
    fn failed_to_grow(&mut self, error: &wasmtime::Error) -> wasmtime::Result<()> {
        Err(self.stop(Halt::Host(format!("cannot give the guest memory: {error:#}").into())))
    }
}

fn room(machine: &Machine) -> u64 {
    machine.memory_room().min(machine.room_below_ceiling())
}

/// The guest's fuel, as [`Machine::fuel`] counts it.
pub(crate) fn fuel_of(store: &StoreContextMut<'_, Host>) -> wasmtime::Result<u64> {
    let host = store.data();
    if !host.has_own_meter {
        return store.get_fuel();
    }
    Ok(host.counters.fuel().map_or(0, |left| left.saturating_add(1)))
}

fn set_fuel(store: &mut StoreContextMut<'_, Host>, fuel: u64) -> wasmtime::Result<()> {
    let host = store.data();
    if !host.has_own_meter {
        return store.set_fuel(fuel);
    }
    host.counters.set_fuel(fuel.saturating_sub(1));
    if fuel == 0 {
        let _overdrawn = host.counters.charge(1);
    }
    Ok(())
}

/// Gives a process the fuel and the memory that the machine has for it now.
pub(crate) fn begin_turn(store: &mut StoreContextMut<'_, Host>) -> wasmtime::Result<()> {
    let host = store.data_mut();
    let fuel = host.with_memory(|machine| Ok(machine.fuel)).map_err(|halt| host.stop(halt))?;
    set_fuel(store, fuel)?;
    let Host { running, counters, .. } = store.data();
    running.progress.reported.store(fuel, Ordering::Relaxed);
    *running.progress.counters.lock().unwrap_or_else(PoisonError::into_inner) =
        Some(counters.clone());
    Ok(())
}

/// Serves one call from the guest, which may read and write this memory. None if the call must wait.
fn try_to_serve<R>(
    store: &mut StoreContextMut<'_, Host>,
    memory: Option<wasmtime::Memory>,
    body: impl FnOnce(&mut Machine, &mut [u8]) -> Result<R, Halt>,
) -> wasmtime::Result<Option<R>> {
    let fuel = fuel_of(store)?;
    let (bytes, host) = match memory {
        Some(memory) => memory.data_and_store_mut(&mut *store),
        None => (&mut [][..], store.data_mut()),
    };
    let mut machine = host.running.machine();
    machine.fuel = fuel;
    let result = machine.serve(|machine| body(machine, bytes));
    let left = machine.fuel;
    drop(machine);
    host.running.progress.report(left);
    let result = match result {
        Ok(value) => Ok(Some(value)),
        Err(Halt::Blocked) => host.with_memory(|_| Ok(None)),
        Err(halt) => Err(halt),
    };
    let result = result.map_err(|halt| host.stop(halt));
    set_fuel(store, left)?;
    result
}

/// Serves a call that never waits.
pub(crate) fn serve<R>(
    mut store: impl AsContextMut<Data = Host>,
    memory: Option<wasmtime::Memory>,
    body: impl FnOnce(&mut Machine, &mut [u8]) -> Result<R, Halt>,
) -> wasmtime::Result<R> {
    let mut store = store.as_context_mut();
    let served = try_to_serve(&mut store, memory, body)?;
    served.ok_or_else(|| store.data_mut().stop(Halt::Host("a call waited that cannot".into())))
}

/// Serves a call that may wait. The process then gives up its turn, and tries again at its next.
pub(crate) async fn serve_waiting<R>(
    mut store: impl AsContextMut<Data = Host>,
    memory: Option<wasmtime::Memory>,
    mut body: impl FnMut(&mut Machine, &mut [u8]) -> Result<R, Halt>,
) -> wasmtime::Result<R> {
    loop {
        if let Some(value) = try_to_serve(&mut store.as_context_mut(), memory, &mut body)? {
            return Ok(value);
        }
        let mut has_yielded = false;
        let next_turn = |_: &mut std::task::Context<'_>| {
            if std::mem::replace(&mut has_yielded, true) { Poll::Ready(()) } else { Poll::Pending }
        };
        std::future::poll_fn(next_turn).await;
        begin_turn(&mut store.as_context_mut())?;
    }
}

impl ResourceLimiter for Host {
    fn memory_growing(
        &mut self,
        from: usize,
        to: usize,
        most: Option<usize>,
    ) -> wasmtime::Result<bool> {
        if self.has_own_meter && self.counters.is_own_growth(to) {
            return Ok(true);
        }
        self.with_memory(|machine| machine.grow_memory(from, to, most))
            .map_err(|halt| self.stop(halt))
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
        self.with_memory(|machine| machine.grow_table(from, to, most))
            .map_err(|halt| self.stop(halt))
    }

    fn table_grow_failed(&mut self, error: wasmtime::Error) -> wasmtime::Result<()> {
        self.failed_to_grow(&error)
    }
}
