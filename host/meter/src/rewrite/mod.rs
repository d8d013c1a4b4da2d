//! From a guest's bytes to those of one that meters itself.

mod atomics;
mod body;
mod code;
mod component;
mod heap;
mod module;
mod nans;
mod outline;
mod preamble;
mod survey;
mod tally;

use wasmparser::{Parser, Validator, WasmFeatures};

use crate::error::Error;
pub(crate) use module::Frame;
use module::Page;

/// The features that a guest may use.
///
/// `GC_TYPES` admits the reference types that need a heap, which here are `exnref` and `externref`.
pub const FEATURES: WasmFeatures = WasmFeatures::WASM2
    .union(WasmFeatures::GC_TYPES)
    .union(WasmFeatures::EXCEPTIONS)
    .union(WasmFeatures::TAIL_CALL)
    .union(WasmFeatures::EXTENDED_CONST)
    .union(WasmFeatures::MULTI_MEMORY)
    .union(WasmFeatures::RELAXED_SIMD)
    .union(WasmFeatures::COMPONENT_MODEL);

/// The features that a rewritten guest uses.
pub(crate) const REWRITTEN_FEATURES: WasmFeatures = FEATURES.union(WasmFeatures::CUSTOM_PAGE_SIZES);

pub(crate) struct Rewritten {
    pub(crate) wasm: Vec<u8>,
    /// The frames of each module's functions, with the modules in the order of their bytes.
    pub(crate) frames: Vec<Vec<Frame>>,
}

/// Validates a core module or a component, and returns one that meters itself.
///
/// Functions keep their indices and names. Other custom sections are left out.
pub fn rewrite(wasm: &[u8]) -> Result<Vec<u8>, Error> {
    Ok(rewrite_with_frames(wasm)?.wasm)
}

pub(crate) fn rewrite_with_frames(wasm: &[u8]) -> Result<Rewritten, Error> {
    match rewrite_plain(wasm) {
        Err(Error::Invalid(_)) if let Some(plain) = atomics::lowered(wasm, FEATURES) => {
            rewrite_plain(&plain)
        }
        rewritten => rewritten,
    }
}

/// Rewrites a guest that has no atomic instructions.
fn rewrite_plain(wasm: &[u8]) -> Result<Rewritten, Error> {
    let mut survey = survey::survey(wasm, FEATURES)?;
    let rewritten = if Parser::is_component(wasm) {
        let (wasm, frames) = component::rewrite(wasm, survey)?;
        Rewritten { wasm, frames }
    } else {
        let metered = module::rewrite(wasm, &mut survey, Page::Exported)?;
        Rewritten { wasm: metered.module.finish(), frames: vec![metered.frames] }
    };
    within_limits(&rewritten.wasm).map_err(|error| Error::TooLarge(error.message().to_owned()))?;
    Ok(rewritten)
}

/// Validates all but the instructions, to find any count or size that the additions took too far.
fn within_limits(wasm: &[u8]) -> wasmparser::Result<()> {
    let mut validator = Validator::new_with_features(REWRITTEN_FEATURES);
    Parser::new(0).parse_all(wasm).try_for_each(|payload| validator.payload(&payload?).map(drop))
}
