//! The check of a guest's imports, which comes before any of its code is compiled.

use wasm_encoder::{RawSection, Section};
use wasmparser::{Parser, Payload};
use wasmtime::component::Component;
use wasmtime::{Engine, Module};

use super::super::inspect::Form;
use super::super::linkers::Linkers;
use fumehood_machine::Profile;

/// The magic number, the version and the layer.
const HEADER: usize = 8;

/// Links a copy of the guest that has only its imports. If that copy is not valid, the compiler
/// will say what is wrong with the guest itself.
pub(super) fn check(engine: &Engine, profile: Profile, guest: &[u8]) -> wasmtime::Result<()> {
    let Some(stub) = imports_alone(guest) else { return Ok(()) };
    match Form::of(guest) {
        Form::Component if let Ok(stub) = Component::from_binary(engine, &stub) => {
            Linkers::new(engine, profile).component(&stub).map(drop)
        }
        Form::Module if let Ok(stub) = Module::from_binary(engine, &stub) => {
            Linkers::new(engine, profile).module(&stub).map(drop)
        }
        _ => Ok(()),
    }
}

/// A guest's imports, and the types that they name, up to where it first makes anything of them.
fn imports_alone(guest: &[u8]) -> Option<Vec<u8>> {
    let mut stub = guest.get(..HEADER)?.to_vec();
    let mut depth = 0;
    for payload in Parser::new(0).parse_all(guest) {
        let payload = payload.ok()?;
        match payload {
            Payload::Version { .. } => depth += 1,
            Payload::End(_) => depth -= 1,
            _ if depth > 1 => {}
            Payload::CustomSection(_) | Payload::ModuleSection { .. } => {}
            Payload::TypeSection(_)
            | Payload::ImportSection(_)
            | Payload::CoreTypeSection(_)
            | Payload::ComponentTypeSection(_)
            | Payload::ComponentAliasSection(_)
            | Payload::ComponentImportSection(_) => {
                let (id, range) = payload.as_section()?;
                RawSection { id, data: guest.get(range)? }.append_to(&mut stub);
            }
            _ => break,
        }
    }
    Some(stub)
}
