//! The custom sections of a guest's binary that the host reads without compiling it: its description,
//! and the list of its own files.

use std::ops::Range;

use fumehood_record::units::Size;
use fumehood_record::{Blob, BlobId};
use wasm_encoder::{CustomSection, Section as _};
use wasmparser::BinaryReader;

use super::Guest;
use crate::description::MAX_DESCRIPTION;
use crate::{Description, Error, InstalledFiles, Result};

const DESCRIPTION: &str = "fumehood:description";
const FILES: &str = "fumehood:files";
/// The largest list of files, in bytes.
const MAX_FILES: u64 = 32 << 20;
const CUSTOM: u8 = 0;
const PREAMBLE: u64 = 8;

/// Where a section is in a binary.
struct Section {
    whole: Range<u64>,
    text: Range<u64>,
}

impl Guest {
    /// The same plugin with this description in it, in place of any that it had. From then on that
    /// is what describes it, and its `describe` is not called.
    #[doc(hidden)]
    pub fn with_description(&self, description: &Description) -> Result<Self> {
        self.with_section(DESCRIPTION, description.to_text().into_bytes())
    }

    /// The same guest with this list of files in it, so that its digest covers them.
    pub(crate) fn with_files(&self, files: &InstalledFiles) -> Result<Self> {
        self.with_section(FILES, serde_json::to_vec(files).expect("it is plain data"))
    }

    pub(crate) fn has_description(&self) -> Result<bool> {
        Ok(find(&self.blob, DESCRIPTION)?.is_some())
    }

    /// The description that is embedded in it, if one is.
    pub(crate) fn embedded_description(&self) -> Result<Option<Description>> {
        let Some(bytes) = self.section(DESCRIPTION, MAX_DESCRIPTION)? else { return Ok(None) };
        Description::parse(&String::from_utf8_lossy(&bytes)).map(Some).map_err(|why| {
            let message = format!("the description in {} cannot be read: {why}", self.name);
            Error::guest(message, "build it again with `fumehood build`")
        })
    }

    /// The files that come with it, if any do.
    #[doc(hidden)]
    pub fn files(&self) -> Result<Option<InstalledFiles>> {
        let Some(bytes) = self.section(FILES, MAX_FILES)? else { return Ok(None) };
        let files = match bytes.len() as u64 {
            ..=MAX_FILES => InstalledFiles::parse(&bytes),
            _ => Err(format!("it is larger than the limit of {}", Size(MAX_FILES))),
        };
        files.map(Some).map_err(|why| {
            let message = format!("the list of files in {} cannot be read: {why}", self.name);
            Error::guest(message, "install it again")
        })
    }

    /// The digest of all but its list of files, so that a change of those compiles nothing.
    pub(crate) fn code_digest(&self) -> Result<BlobId> {
        match find(&self.blob, FILES)? {
            None => Ok(self.reference().digest),
            Some(_) => Ok(BlobId::of(&self.without_section(FILES)?)),
        }
    }

    /// A section's bytes, as far as one more than `most`.
    fn section(&self, name: &str, most: u64) -> Result<Option<Vec<u8>>> {
        let Some(Section { text, .. }) = find(&self.blob, name)? else { return Ok(None) };
        let mut bytes = vec![0; (text.end - text.start).min(most + 1) as usize];
        self.blob.read_at(text.start, &mut bytes)?;
        Ok(Some(bytes))
    }

    fn with_section(&self, name: &str, data: Vec<u8>) -> Result<Self> {
        let mut bytes = self.without_section(name)?;
        CustomSection { name: name.into(), data: data.into() }.append_to(&mut bytes);
        Self::from_bytes(&self.name, bytes)
    }

    fn without_section(&self, name: &str) -> Result<Vec<u8>> {
        let mut bytes = self.to_bytes()?;
        if let Some(Section { whole, .. }) = find(&self.blob, name)? {
            bytes.drain(whole.start as usize..whole.end as usize);
        }
        Ok(bytes)
    }
}

/// Walks a binary's outermost sections. Whatever is malformed is left for the compiler to refuse.
fn find(blob: &Blob, name: &str) -> Result<Option<Section>> {
    let mut head = [0; 7 + DESCRIPTION.len()];
    let mut start = PREAMBLE;
    // No toolchain makes this many, and each costs a read.
    for _ in 0..100_000 {
        let length = blob.read_at(start, &mut head)?;
        let mut reader = BinaryReader::new(&head[..length], 0);
        let (Ok(id), Ok(size)) = (reader.read_u8(), reader.read_var_u32()) else { break };
        let end = start + reader.current_position() as u64 + u64::from(size);
        if end > blob.reference().size {
            break;
        }
        let is_it = id == CUSTOM && reader.read_string().is_ok_and(|found| found == name);
        let text = start + reader.current_position() as u64;
        if is_it && text <= end {
            return Ok(Some(Section { whole: start..end, text: text..end }));
        }
        start = end;
    }
    Ok(None)
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::{Call, Options, Runtime};

    #[test]
    fn a_description_is_replaced_and_read_without_compiling() {
        let named = |name: &str| {
            let text =
                format!(r#"{{"name":"{name}","tools":[{{"name":"t","input_schema":{{}}}}]}}"#);
            Description::parse(&text).unwrap()
        };
        // It exports no tools, so only the section can describe it.
        let text = r#"(component (core module $m (func (export "t")))
            (core instance $i (instantiate $m)) (func (export "t") (canon lift (core func $i "t"))))"#;
        let bare = Guest::from_bytes("bare", text.into()).unwrap();
        let first = bare.with_description(&named(&"long".repeat(100))).unwrap();
        let second = first.with_description(&named("second")).unwrap();
        assert_eq!(
            second.reference(),
            bare.with_description(&named("second")).unwrap().reference()
        );

        let runtime = Runtime::new(Options::default());
        assert_eq!(runtime.describe(&second, Arc::new(())).unwrap().name, "second");
        let folder = tempfile::tempdir().unwrap();
        let store = fumehood_record::Store::open(folder.path()).unwrap();
        let error = runtime.run(&store, Call::new(second), Arc::new(())).unwrap_err();
        assert!(error.to_string().contains("is not a plugin"), "{error}");
    }
}
