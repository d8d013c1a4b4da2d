//! A plugin's description in a custom section of its binary, where it can be read without compiling.

use std::ops::Range;

use fumehood_record::Blob;
use wasm_encoder::{CustomSection, Section as _};
use wasmparser::{BinaryReader, Parser};

use super::Guest;
use crate::description::MAX_DESCRIPTION;
use crate::{Description, Error, Result};

const NAME: &str = "fumehood:description";
const CUSTOM: u8 = 0;
const PREAMBLE: usize = 8;

/// Where the section is in a binary.
struct Section {
    whole: Range<u64>,
    text: Range<u64>,
}

impl Guest {
    /// The same plugin with this description in it, in place of any that it had. From then on that
    /// is what describes it, and its `describe` is not called.
    #[doc(hidden)]
    pub fn with_description(&self, description: &Description) -> Result<Self> {
        let mut bytes = self.without_description()?.to_bytes()?;
        let data = description.to_text().into_bytes().into();
        CustomSection { name: NAME.into(), data }.append_to(&mut bytes);
        Self::from_bytes(&self.name, bytes)
    }

    fn without_description(&self) -> Result<Self> {
        let Some(Section { whole, .. }) = find(&self.blob)? else {
            return Ok(self.clone());
        };
        let mut bytes = self.to_bytes()?;
        bytes.drain(whole.start as usize..whole.end as usize);
        Self::from_bytes(&self.name, bytes)
    }

    pub(crate) fn has_description(&self) -> Result<bool> {
        Ok(find(&self.blob)?.is_some())
    }

    /// The description that is embedded in it, if one is.
    pub(crate) fn embedded_description(&self) -> Result<Option<Description>> {
        let Some(Section { text, .. }) = find(&self.blob)? else {
            return Ok(None);
        };
        let mut bytes = vec![0; (text.end - text.start).min(MAX_DESCRIPTION + 1) as usize];
        self.blob.read_at(text.start, &mut bytes)?;
        Description::parse(&String::from_utf8_lossy(&bytes)).map(Some).map_err(|why| {
            let message = format!("the description in {} cannot be read: {why}", self.name);
            Error::guest(message, "build it again with `fumehood build`")
        })
    }
}

/// Walks a component's outermost sections. Whatever is malformed is left for the compiler to refuse.
fn find(blob: &Blob) -> Result<Option<Section>> {
    let mut head = [0; 7 + NAME.len()];
    blob.read_at(0, &mut head)?;
    if !Parser::is_component(&head) {
        return Ok(None);
    }
    let mut start = PREAMBLE as u64;
    // No toolchain makes this many, and each costs a read.
    for _ in 0..100_000 {
        let length = blob.read_at(start, &mut head)?;
        let mut reader = BinaryReader::new(&head[..length], 0);
        let (Ok(id), Ok(size)) = (reader.read_u8(), reader.read_var_u32()) else { break };
        let end = start + reader.current_position() as u64 + u64::from(size);
        if end > blob.reference().size {
            break;
        }
        let is_it = id == CUSTOM && reader.read_string().is_ok_and(|name| name == NAME);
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
