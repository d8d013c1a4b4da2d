//! What a guest imports and exports, read from its binary without compiling it.

use std::collections::BTreeSet;

use fumehood_runtime::Guest;
use wasmparser::{BinaryReaderError, Parser, Payload};

use crate::error::{Result, refuse};

/// Each thing that a guest can ask for, and the imports that show it.
const POWERS: [(&str, &[&str]); 6] = [
    ("files", &["wasi:filesystem/", "wasi_snapshot_preview1/path_"]),
    ("variables", &["wasi:cli/environment", "wasi_snapshot_preview1/environ_"]),
    ("HTTP", &["wasi:http/outgoing-handler"]),
    ("tools", &["fumehood:plugin/toolbox"]),
    ("processes", &["fumehood:system/processes", "fumehood/start"]),
    ("sockets", &["wasi:sockets/", "wasi_snapshot_preview1/sock_"]),
];

#[derive(Default)]
pub struct Interfaces {
    pub(crate) is_component: bool,
    /// A component's interfaces, or a module's functions as `MODULE/NAME`.
    pub(crate) imports: BTreeSet<String>,
    pub(crate) exports: BTreeSet<String>,
}

impl Interfaces {
    pub fn of(guest: &Guest) -> Result<Self> {
        Self::read(&guest.to_bytes()?).map_err(|error| {
            let message = format!("{} is not valid WebAssembly: {error}", guest.name());
            refuse(message, "check that the file is whole")
        })
    }

    fn read(bytes: &[u8]) -> Result<Self, BinaryReaderError> {
        let mut found = Self { is_component: Parser::is_component(bytes), ..Self::default() };
        let mut depth = 0;
        for payload in Parser::new(0).parse_all(bytes) {
            match payload? {
                Payload::Version { .. } => depth += 1,
                Payload::End(_) => depth -= 1,
                _ if depth > 1 => {}
                Payload::ImportSection(imports) => {
                    for import in imports.into_imports() {
                        let import = import?;
                        found.imports.insert(format!("{}/{}", import.module, import.name));
                    }
                }
                Payload::ComponentImportSection(imports) => {
                    for import in imports {
                        found.imports.insert(import?.name.name.to_owned());
                    }
                }
                Payload::ComponentExportSection(exports) => {
                    for export in exports {
                        found.exports.insert(export?.name.name.to_owned());
                    }
                }
                _ => {}
            }
        }
        Ok(found)
    }

    /// What its imports could reach.
    pub(crate) fn powers(&self) -> Vec<&'static str> {
        let is_imported = |prefix: &&str| self.imports.iter().any(|name| name.starts_with(prefix));
        let asked = POWERS.iter().filter(|(_, prefixes)| prefixes.iter().any(is_imported));
        asked.map(|&(power, _)| power).collect()
    }
}
