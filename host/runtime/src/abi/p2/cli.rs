//! `wasi:cli` and `wasi:random`.

use wasmtime::component::{Linker, Resource};

use super::io::{InputStream, OutputStream};
use super::{Give, Interface};
use crate::host::Host;
use fumehood_machine::Channel;
use fumehood_machine::profile::price;
use fumehood_machine::{Halt, Handle, Machine, Stdio};

enum TerminalInput {}
enum TerminalOutput {}

pub(super) fn link(linker: &mut Linker<Host>) -> wasmtime::Result<()> {
    let mut environment = Interface::new(linker, "cli/environment")?;
    environment.func("get-arguments", |machine, ()| {
        charge_for(machine, machine.process.args.iter().map(String::len).collect());
        Ok(machine.process.args.clone())
    })?;
    environment.func("get-environment", |machine, ()| {
        charge_for(
            machine,
            machine.process.env.iter().map(|(key, value)| key.len() + value.len()).collect(),
        );
        Ok(machine.process.env.clone())
    })?;
    environment
        .func("initial-cwd", |machine, ()| Ok(machine.working_folder().map(String::from)))?;

    let mut exit = Interface::new(linker, "cli/exit")?;
    exit.procedure("exit", |_, (status,): (Result<(), ()>,)| {
        Err(Halt::Exit(status.is_err().into()))
    })?;
    exit.procedure("exit-with-code", |_, (code,): (u8,)| Err(Halt::Exit(code.into())))?;

    Interface::new(linker, "cli/stdin")?.func("get-stdin", |machine, ()| {
        machine.give::<InputStream>(Handle::Input(machine.process.stdio.stdin))
    })?;
    Interface::new(linker, "cli/terminal-input")?.resource::<TerminalInput>("terminal-input")?;
    Interface::new(linker, "cli/terminal-output")?.resource::<TerminalOutput>("terminal-output")?;
    Interface::new(linker, "cli/terminal-stdin")?
        .func("get-terminal-stdin", |_, ()| Ok(None::<Resource<TerminalInput>>))?;
    for (name, channel) in [("stdout", Channel::Stdout), ("stderr", Channel::Stderr)] {
        Interface::new(linker, &format!("cli/{name}"))?.func(
            &format!("get-{name}"),
            move |machine, ()| {
                let Stdio { stdout, stderr, .. } = machine.process.stdio;
                let sink = if channel == Channel::Stdout { stdout } else { stderr };
                machine.give::<OutputStream>(Handle::Output(sink))
            },
        )?;
        Interface::new(linker, &format!("cli/terminal-{name}"))?
            .func(&format!("get-terminal-{name}"), |_, ()| Ok(None::<Resource<TerminalOutput>>))?;
    }

    for (name, get) in [("random", "get-random"), ("insecure", "get-insecure-random")] {
        let mut random = Interface::new(linker, &format!("random/{name}"))?;
        random.func(&format!("{get}-u64"), |machine, ()| random_u64(machine))?;
        random.func(&format!("{get}-bytes"), |machine, (length,): (u64,)| {
            let mut bytes = vec![0; machine.may_draw(length)?];
            machine.fill_random(&mut bytes).map(|()| bytes)
        })?;
    }
    Interface::new(linker, "random/insecure-seed")?
        .func("insecure-seed", |machine, ()| Ok((random_u64(machine)?, random_u64(machine)?)))
}

fn charge_for(machine: &mut Machine, lengths: Vec<usize>) {
    for length in lengths {
        machine.charge(price::ITEM + price::BYTE * length as u64);
    }
}

fn random_u64(machine: &mut Machine) -> Result<u64, Halt> {
    let mut bytes = [0; 8];
    machine.fill_random(&mut bytes).map(|()| u64::from_le_bytes(bytes))
}
