//! Completes runtimes/python/component.wat around an interpreter and its memory.

use std::collections::BTreeMap;
use std::fmt::Write;

use wasm_encoder::{Component, RawSection};
use wasmparser::{Chunk, Import, Parser, Payload};

use super::image::with_memory;
use super::outline::{Outline, Result};

/// Where the text leaves room for the interpreter's instance.
const MARK: &str = "(; THE INSTANCE $interpreter ;)";

/// The component of this text, whose first module has `memory` and whose second is `interpreter`.
pub(super) fn wrap(text: &str, interpreter: &[u8], memory: &[u8]) -> Result<Vec<u8>> {
    let instance = instantiate(&Outline::of(interpreter)?.imports)?;
    let frame = wat::parse_str(text.replace(MARK, &instance))?;

    let mut component = Component::new();
    let mut modules = 0;
    let mut parser = Parser::new(0);
    let mut rest = frame.as_slice();
    while !rest.is_empty() {
        let Chunk::Parsed { consumed, payload } = parser.parse(rest, true)? else { break };
        rest = &rest[consumed..];
        let Some((id, range)) = payload.as_section() else { continue };
        let mut data = frame[range].to_vec();
        if let Payload::ModuleSection { .. } = payload {
            // This parser leaves a module's own bytes to another.
            rest = &rest[data.len()..];
            modules += 1;
            data = match modules {
                1 => with_memory(&data, memory)?,
                2 => interpreter.to_vec(),
                _ => data,
            };
        }
        component.section(&RawSection { id, data: &data });
    }
    Ok(component.finish())
}

/// The text that lowers each of the interpreter's imports, and instantiates it with them.
fn instantiate(imports: &[Import<'_>]) -> Result<String> {
    let mut text = String::new();
    let mut arguments = BTreeMap::<&str, String>::new();
    for (number, Import { module, name, .. }) in imports.iter().enumerate() {
        let interface = module.split('@').next().unwrap_or_default();
        let lowered = match name.strip_prefix("[resource-drop]") {
            Some(resource) => format!("resource.drop (type ${interface} {resource:?})"),
            None => {
                format!("lower (func ${interface} {name:?}) (memory $memory) (realloc $realloc)")
            }
        };
        writeln!(text, "(core func $import{number} (canon {lowered}))")?;
        write!(arguments.entry(module).or_default(), "(export {name:?} (func $import{number}))")?;
    }
    text +=
        r#"(core instance $interpreter (instantiate $interpreter (with "heap" (instance $heap))"#;
    for (module, exports) in arguments {
        writeln!(text, "(with {module:?} (instance {exports}))")?;
    }
    Ok(text + "))")
}
