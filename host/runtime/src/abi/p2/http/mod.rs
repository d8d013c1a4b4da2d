//! `wasi:http`, outgoing only. The types for serving requests link, and none can be had.

mod fields;
mod request;
mod response;
mod types;

use wasmtime::component::{Linker, Resource};

use super::{Give, Interface};
use crate::host::Host;
use fumehood_machine::HttpHandle;
use fumehood_machine::{Halt, Handle, Machine};

enum IncomingRequest {}
enum OutgoingResponse {}
enum ResponseOutparam {}

pub(super) fn link(linker: &mut Linker<Host>) -> wasmtime::Result<()> {
    let mut types = Interface::new(linker, "http/types")?;
    fields::link(&mut types)?;
    request::link(&mut types)?;
    response::link(&mut types)?;
    types.unobtainable::<IncomingRequest>(
        "incoming-request",
        "method path-with-query scheme authority headers consume",
    )?;
    types.unobtainable::<OutgoingResponse>(
        "outgoing-response",
        "status-code set-status-code headers body",
    )?;
    types.unobtainable::<ResponseOutparam>("response-outparam", "send-informational")?;
    for name in ["[constructor]outgoing-response", "[static]response-outparam.set"] {
        types.0.func_new(name, |mut store, _, _, _| Err(store.data_mut().stop(Halt::Abi)))?;
    }
    Interface::new(linker, "http/outgoing-handler")?.func("handle", request::handle)
}

fn http<'h, T>(machine: &'h mut Machine, this: &Resource<T>) -> Result<&'h mut HttpHandle, Halt> {
    match machine.process.handles.get(this.rep()) {
        Some(Handle::Http(handle)) => Ok(handle),
        _ => Err(Halt::Abi),
    }
}

fn give<T: 'static>(machine: &mut Machine, handle: HttpHandle) -> Result<Resource<T>, Halt> {
    let resource = machine.give(Handle::Http(handle))?;
    reweigh(machine, &resource).map(|()| resource)
}

/// Counts the headers that a handle holds toward the quota of handles.
fn reweigh<T>(machine: &mut Machine, this: &Resource<T>) -> Result<(), Halt> {
    let bytes = match http(machine, this)? {
        HttpHandle::Fields { entries, .. } | HttpHandle::Response { headers: entries, .. } => {
            fields::size(entries)
        }
        HttpHandle::Request(head) => request::size(head),
        _ => 0,
    };
    machine.process.handles.weigh(this.rep(), bytes / 64)
}

/// Takes what can be had only once, such as a body. Returns its request's number.
fn take_once<T>(machine: &mut Machine, this: &Resource<T>) -> Result<Result<usize, ()>, Halt> {
    let (request, taken) = match http(machine, this)? {
        HttpHandle::Request(head) => (head.request, &mut head.taken),
        HttpHandle::OutgoingBody { request, taken }
        | HttpHandle::Future { request, taken }
        | HttpHandle::Response { request, taken, .. }
        | HttpHandle::IncomingBody { request, taken } => (*request, taken),
        HttpHandle::Trailers { taken } => (0, taken),
        _ => return Err(Halt::Abi),
    };
    Ok(if std::mem::replace(taken, true) { Err(()) } else { Ok(request) })
}

/// Makes a handle from what can be had only once.
fn derive<T, U: 'static>(
    machine: &mut Machine,
    this: &Resource<T>,
    make: impl FnOnce(usize) -> Handle,
) -> Result<Result<Resource<U>, ()>, Halt> {
    match take_once(machine, this)? {
        Ok(request) => machine.give(make(request)).map(Ok),
        Err(()) => Ok(Err(())),
    }
}
