//! The names that a file gives to chains, residues and assemblies.

use fumehood_sdk::{Result, ensure};

/// Refuses a name that could not be written back as one mmCIF value.
pub(crate) fn check_name(text: &[u8], what: &str, most: usize) -> Result<()> {
    ensure!(text.len() <= most, "the {what} {} is longer than {most} characters", shown(text));
    let printable = text.iter().all(|byte| (b' '..=b'~').contains(byte));
    let quotable = !text.windows(2).any(|pair| pair == b"\" ");
    ensure!(printable && quotable, "the {what} {} has a character that no name may", shown(text));
    Ok(())
}

/// The start of some text from a file, quoted for a message.
pub(crate) fn shown(text: &[u8]) -> String {
    format!("{:?}", String::from_utf8_lossy(&text[..text.len().min(40)]))
}
