//! Why a guest is refused.

use wasm_encoder::reencode;
use wasmparser::BinaryReaderError;

/// Why a guest cannot be metered. Each message goes on from the guest's name.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The guest is malformed, or uses a feature outside [`crate::FEATURES`].
    #[error("is not valid WebAssembly: {0}")]
    Invalid(String),
    /// The guest imports or exports a name that the meter adds.
    #[error("uses the name `{0}`, which is reserved for the meter")]
    Reserved(String),
    /// The guest is so near a limit that the meter's additions would pass it.
    #[error("is too large to be metered: {0}")]
    TooLarge(String),
    /// The compiler failed on the rewritten guest.
    #[error("cannot be compiled: {0}")]
    Compile(String),
}

impl From<BinaryReaderError> for Error {
    fn from(error: BinaryReaderError) -> Self {
        Self::Invalid(error.to_string())
    }
}

impl From<reencode::Error<Error>> for Error {
    fn from(error: reencode::Error<Error>) -> Self {
        match error {
            reencode::Error::UserError(error) => error,
            other => Self::Invalid(other.to_string()),
        }
    }
}
