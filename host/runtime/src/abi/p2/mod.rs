//! WASI 0.2, as a translation onto the machine.
//!
//! The functions are defined here rather than by wasmtime-wasi, whose files are the host's and whose
//! timers follow real time. Its binding types are used as they are. The linker matches any 0.2.x
//! import to these by semver.

mod cli;
mod clocks;
mod filesystem;
mod http;
mod io;
mod network;
mod system;
mod toolbox;

use wasmtime::component::{
    ComponentNamedList, Lift, Linker, LinkerInstance, Lower, Resource, ResourceType,
};

use crate::host::{Host, serve, serve_waiting};
use fumehood_machine::{Halt, Handle, Machine, Profile};

const VERSION: &str = "0.2.12";

/// The name under which an imported interface is defined, if it is defined at all.
pub(super) fn provided_as(import: &str) -> String {
    match import.split_once('@') {
        Some((name, version)) if name.starts_with("wasi:") && version.starts_with("0.2.") => {
            format!("{name}@{VERSION}")
        }
        Some((name, version)) if name.starts_with("fumehood:") && version.starts_with("0.1.") => {
            format!("{name}@0.1.0")
        }
        _ => import.to_owned(),
    }
}

pub(crate) fn link(linker: &mut Linker<Host>, profile: Profile) -> wasmtime::Result<()> {
    if profile.has_system {
        system::link(linker)?;
    }
    io::link(linker)?;
    cli::link(linker)?;
    clocks::link(linker)?;
    filesystem::link(linker)?;
    http::link(linker)?;
    toolbox::link(linker)?;
    network::link(linker)
}

/// One WASI interface, as it is being defined.
struct Interface<'a>(LinkerInstance<'a, Host>);

impl<'a> Interface<'a> {
    fn new(linker: &'a mut Linker<Host>, name: &str) -> wasmtime::Result<Self> {
        linker.instance(&format!("wasi:{name}@{VERSION}")).map(Self)
    }

    /// Defines a function that returns a value.
    fn func<P, R>(&mut self, name: &str, body: impl Body<P, R>) -> wasmtime::Result<()>
    where
        P: ComponentNamedList + Lift + 'static,
        R: Lower + 'static,
    {
        (self.0).func_wrap(name, move |store, params: P| {
            serve(store, None, |machine, _| body(machine, params)).map(|result| (result,))
        })
    }

    /// Defines a function that returns nothing.
    fn procedure<P>(&mut self, name: &str, body: impl Body<P, ()>) -> wasmtime::Result<()>
    where
        P: ComponentNamedList + Lift + 'static,
    {
        (self.0).func_wrap(name, move |store, params: P| {
            serve(store, None, |machine, _| body(machine, params))
        })
    }

    /// Defines a function that may wait, and returns a tuple of its results. It is called again after
    /// each wait.
    fn waiting<P, R>(
        &mut self,
        name: &str,
        body: fn(&mut Machine, &P) -> Result<R, Halt>,
    ) -> wasmtime::Result<()>
    where
        P: ComponentNamedList + Lift + 'static,
        R: ComponentNamedList + Lower + 'static,
    {
        self.0.func_wrap_async(name, move |store, params: P| {
            Box::new(serve_waiting(store, None, move |machine, _| body(machine, &params)))
        })
    }

    /// Defines a resource whose representation is the number of a handle.
    fn resource<T: 'static>(&mut self, name: &str) -> wasmtime::Result<()> {
        (self.0).resource(name, ResourceType::host::<T>(), |store, index| {
            serve(store, None, |machine, _| {
                machine.close_handle(index);
                Ok(())
            })
        })
    }
}

trait Body<P, R>: Fn(&mut Machine, P) -> Result<R, Halt> + Send + Sync + 'static {}

impl<P, R, F> Body<P, R> for F where
    F: Fn(&mut Machine, P) -> Result<R, Halt> + Send + Sync + 'static
{
}

/// Opens a handle as a resource that the guest owns.
trait Give {
    fn give<T: 'static>(&mut self, handle: Handle) -> Result<Resource<T>, Halt>;
}

impl Give for Machine {
    fn give<T: 'static>(&mut self, handle: Handle) -> Result<Resource<T>, Halt> {
        self.open_handle(handle).map(Resource::new_own)
    }
}
