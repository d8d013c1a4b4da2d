//! `wasi:clocks`.

use wasmtime::component::Linker;
use wasmtime_wasi::p2::bindings::clocks::wall_clock::Datetime;

use super::io::Pollable;
use super::{Give, Interface};
use crate::host::Host;
use fumehood_machine::profile::CLOCK_STEP;
use fumehood_machine::{Handle, Trigger};

const SECOND: u64 = 1_000_000_000;

pub(super) fn link(linker: &mut Linker<Host>) -> wasmtime::Result<()> {
    let mut wall = Interface::new(linker, "clocks/wall-clock")?;
    wall.func("now", |machine, ()| Ok(datetime(machine.wall_now())))?;
    wall.func("resolution", |_, ()| Ok(datetime(CLOCK_STEP)))?;

    let mut monotonic = Interface::new(linker, "clocks/monotonic-clock")?;
    monotonic.func("now", |machine, ()| Ok(machine.monotonic_now()))?;
    monotonic.func("resolution", |_, ()| Ok(CLOCK_STEP))?;
    monotonic.func("subscribe-instant", |machine, (time,): (u64,)| {
        machine.give::<Pollable>(Handle::Pollable(Trigger::Time(time)))
    })?;
    monotonic.func("subscribe-duration", |machine, (duration,): (u64,)| {
        machine.give::<Pollable>(Handle::Pollable(Trigger::Time(machine.clock.after(duration))))
    })
}

pub(super) fn datetime(nanoseconds: u64) -> Datetime {
    Datetime { seconds: nanoseconds / SECOND, nanoseconds: (nanoseconds % SECOND) as u32 }
}

pub(super) fn nanoseconds(time: Datetime) -> Option<u64> {
    time.seconds.checked_mul(SECOND)?.checked_add(time.nanoseconds.into())
}
