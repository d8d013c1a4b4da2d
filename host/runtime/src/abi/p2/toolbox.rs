//! `fumehood:plugin/toolbox`.

use wasmtime::component::Linker;

use super::Interface;
use crate::host::Host;

pub(super) fn link(linker: &mut Linker<Host>) -> wasmtime::Result<()> {
    let mut toolbox = Interface(linker.instance("fumehood:plugin/toolbox@0.1.0")?);
    toolbox.func("list", |machine, ()| machine.list_tools())?;
    toolbox.func("call", |machine, (request,): (String,)| machine.call_tool(&request))
}
