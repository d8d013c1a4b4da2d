//! `wasi:sockets`: it links, since language runtimes import it unused, and then refuses.

use wasmtime::component::{Linker, Resource};
use wasmtime_wasi::p2::bindings::sockets::network::{ErrorCode, IpAddressFamily};

use super::{Give, Interface};
use crate::host::Host;
use fumehood_machine::{Halt, Handle, Machine};

enum Network {}
enum Addresses {}
enum TcpSocket {}
enum UdpSocket {}
enum Incoming {}
enum Outgoing {}

const SOCKET: &str = "start-bind finish-bind local-address remote-address address-family subscribe \
    receive-buffer-size set-receive-buffer-size send-buffer-size set-send-buffer-size";
const TCP: &str = "start-connect finish-connect start-listen finish-listen accept is-listening \
    set-listen-backlog-size keep-alive-enabled set-keep-alive-enabled keep-alive-idle-time \
    set-keep-alive-idle-time keep-alive-interval set-keep-alive-interval keep-alive-count \
    set-keep-alive-count hop-limit set-hop-limit shutdown";
const UDP: &str = "stream unicast-hop-limit set-unicast-hop-limit";

pub(super) fn link(linker: &mut Linker<Host>) -> wasmtime::Result<()> {
    Interface::new(linker, "sockets/network")?.resource::<Network>("network")?;
    Interface::new(linker, "sockets/instance-network")?
        .func("instance-network", |machine, ()| machine.give::<Network>(Handle::Token))?;

    let mut names = Interface::new(linker, "sockets/ip-name-lookup")?;
    names.unobtainable::<Addresses>("resolve-address-stream", "resolve-next-address subscribe")?;
    names.func("resolve-addresses", |machine, (_, name): (Resource<Network>, String)| {
        refuse::<Addresses>(machine, &name)
    })?;

    Interface::new(linker, "sockets/tcp")?
        .unobtainable::<TcpSocket>("tcp-socket", &format!("{SOCKET} {TCP}"))?;
    Interface::new(linker, "sockets/tcp-create-socket")?
        .func("create-tcp-socket", |machine, _: (IpAddressFamily,)| {
            refuse::<TcpSocket>(machine, "tcp")
        })?;

    let mut udp = Interface::new(linker, "sockets/udp")?;
    udp.unobtainable::<UdpSocket>("udp-socket", &format!("{SOCKET} {UDP}"))?;
    udp.unobtainable::<Incoming>("incoming-datagram-stream", "receive subscribe")?;
    udp.unobtainable::<Outgoing>("outgoing-datagram-stream", "check-send send subscribe")?;
    Interface::new(linker, "sockets/udp-create-socket")?
        .func("create-udp-socket", |machine, _: (IpAddressFamily,)| {
            refuse::<UdpSocket>(machine, "udp")
        })
}

fn refuse<T>(machine: &mut Machine, target: &str) -> Result<Result<Resource<T>, ErrorCode>, Halt> {
    machine.refuse_socket(target);
    Ok(Err(ErrorCode::AccessDenied))
}

impl Interface<'_> {
    /// Defines a resource that no guest is ever given, so that its methods cannot be called.
    pub(super) fn unobtainable<T: 'static>(
        &mut self,
        name: &str,
        methods: &str,
    ) -> wasmtime::Result<()> {
        self.resource::<T>(name)?;
        methods.split_whitespace().try_for_each(|method| {
            (self.0).func_new(&format!("[method]{name}.{method}"), |mut store, _, _, _| {
                Err(store.data_mut().stop(Halt::Abi))
            })
        })
    }
}
