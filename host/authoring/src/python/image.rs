//! Makes a module start from a snapshot of its memory.

use wasm_encoder::{ConstExpr, DataSection, MemorySection, MemoryType, Module, RawSection};
use wasmparser::{Parser, Payload};

use super::outline::Result;

const PAGE: usize = 64 << 10;

/// The same module, whose memory starts as `image` in place of its own data.
pub(crate) fn with_memory(module: &[u8], image: &[u8]) -> Result<Vec<u8>> {
    if image.is_empty() || !image.len().is_multiple_of(PAGE) {
        Err(format!("a snapshot of {} bytes is not a whole number of pages", image.len()))?;
    }
    let mut edited = Module::new();
    for payload in Parser::new(0).parse_all(module) {
        match payload? {
            Payload::MemorySection(_) => {
                edited.section(MemorySection::new().memory(MemoryType {
                    minimum: (image.len() / PAGE) as u64,
                    maximum: None,
                    memory64: false,
                    shared: false,
                    page_size_log2: None,
                }));
            }
            Payload::DataSection(_) => {
                // One segment without gaps is what the engine maps copy-on-write, however large it is.
                let start = image.iter().position(|byte| *byte != 0).unwrap_or(0);
                let end = image.iter().rposition(|byte| *byte != 0).map_or(0, |last| last + 1);
                let address = ConstExpr::i32_const(i32::try_from(start)?);
                let data = image[start..end].iter().copied();
                edited.section(DataSection::new().active(0, &address, data));
            }
            other => {
                if let Some((id, range)) = other.as_section() {
                    edited.section(&RawSection { id, data: &module[range] });
                }
            }
        }
    }
    Ok(edited.finish())
}
