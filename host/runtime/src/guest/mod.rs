//! Finding a guest's bytes.

mod installed;
mod roles;
mod sections;

use std::io;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use fumehood_languages::Manifest;
use fumehood_record::sys::Stamp;
use fumehood_record::units::Size;
use fumehood_record::{Blob, BlobRef, bounded};
use quick_cache::sync::Cache;

use crate::{Error, Result, Variables};

pub use installed::Installed;
pub use roles::Roles;

macro_rules! built_in {
    ($name:literal) => {
        ($name, include_bytes!(concat!("../../builtin/", $name, ".wasm.zst")))
    };
}

/// Each built-in plugin, as `scripts/components` builds it.
///
/// As a constant, its 10 MB would be copied into each part of the build that uses it.
static BUILT_IN: &[(&str, &[u8])] = &[
    built_in!("agent"),
    built_in!("capsid"),
    built_in!("check"),
    built_in!("fetch"),
    built_in!("files"),
    built_in!("jq"),
    ("js", fumehood_programs::JS),
    built_in!("judge"),
    built_in!("lean"),
    built_in!("metamath"),
    built_in!("robot"),
    built_in!("rubric"),
    built_in!("sat"),
    built_in!("scan"),
    ("shell", fumehood_programs::SHELL),
];

/// The largest guest, in bytes.
pub(crate) const MAX_GUEST: u64 = 256 << 20;
/// The largest guest in the text format, whose parser needs many times its size.
const MAX_TEXT: usize = 16 << 20;

/// A WebAssembly binary, and the name that it was asked for by.
#[derive(Clone, Debug)]
pub struct Guest {
    pub(crate) name: String,
    pub(crate) blob: Blob,
}

impl Guest {
    /// The largest guest, in bytes.
    pub const MAX_SIZE: u64 = MAX_GUEST;

    /// Finds a built-in or installed plugin by name, or reads a `.wasm` or `.wat` file.
    pub fn open(name: impl AsRef<Path>) -> Result<Self> {
        Self::open_with(name, &Variables::of_process())
    }

    /// As [`open`](Self::open), among the installed plugins that these variables lead to.
    pub fn open_with(name: impl AsRef<Path>, variables: &Variables) -> Result<Self> {
        let path = name.as_ref();
        if let Some(built_in) = BUILT_IN.iter().find(|(name, _)| path.as_os_str() == *name) {
            return Self::unpack(built_in);
        }
        let file = Installed::file_of(path, variables);
        let bytes = bounded::file(&file, MAX_GUEST).map_err(|error| {
            if let Some(runtime) = Manifest::find(&file.to_string_lossy(), None) {
                let message = format!("{} is not installed", runtime.name);
                return Error::guest(message, format!("run `{}`", runtime.command()));
            }
            if error.kind() == io::ErrorKind::NotFound
                && let Some(meant) = meant_by(path, variables)
            {
                let message = format!("there is no plugin or file named {}", path.display());
                return Error::guest(message, format!("did you mean {meant}?"));
            }
            Error::guest(
                format!("cannot read the guest {}: {error}", path.display()),
                "name a .wasm or .wat file, or a plugin that `fumehood plugins` lists",
            )
        })?;
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        Self::from_bytes(&name, bytes)
    }

    /// A guest from its binary or its text.
    pub fn from_bytes(name: &str, bytes: Vec<u8>) -> Result<Self> {
        let binary = if bytes.starts_with(b"\0asm") { bytes } else { assemble(name, bytes)? };
        Ok(Self { name: name.to_owned(), blob: Blob::new(binary) })
    }

    /// The plugins that come with fumehood.
    pub fn built_in() -> Result<Vec<Self>> {
        BUILT_IN.iter().map(Self::unpack).collect()
    }

    /// The names of the built-in plugins, and then those of the installed ones.
    pub fn names(variables: &Variables) -> Vec<String> {
        let installed = Installed::of(variables).map(|folder| folder.names()).unwrap_or_default();
        BUILT_IN.iter().map(|(name, _)| (*name).to_owned()).chain(installed).collect()
    }

    /// The name under which this machine knows the guest with these bytes, if it is built in or
    /// installed.
    #[doc(hidden)]
    pub fn known_as(reference: BlobRef, variables: &Variables) -> Result<Option<String>> {
        let installed = || {
            let folder = Installed::of(variables).ok()?;
            let mut guests = folder.guests_sized(|size| size == reference.size);
            Some(guests.find(|guest| guest.reference() == reference)?.name)
        };
        Ok(Self::built_in_as(reference)?.or_else(installed))
    }

    /// Whether a plugin of this name comes with fumehood.
    #[doc(hidden)]
    pub fn is_built_in(name: &str) -> bool {
        BUILT_IN.iter().any(|(own, _)| *own == name)
    }

    /// The name of the built-in plugin with these bytes.
    pub(crate) fn built_in_as(reference: BlobRef) -> Result<Option<String>> {
        // This is asked for each run of a bundle, so only a plugin of that size is unpacked, and once.
        static KNOWN: [OnceLock<BlobRef>; BUILT_IN.len()] =
            [const { OnceLock::new() }; BUILT_IN.len()];
        for (built_in, known) in BUILT_IN.iter().zip(&KNOWN) {
            let size = zstd::zstd_safe::get_frame_content_size(built_in.1).ok().flatten();
            if size.is_none_or(|size| size == reference.size) {
                let own = known
                    .get()
                    .copied()
                    .map_or_else(|| Self::unpack(built_in).map(|own| own.reference()), Ok)?;
                if *known.get_or_init(|| own) == reference {
                    return Ok(Some(built_in.0.to_owned()));
                }
            }
        }
        Ok(None)
    }

    /// The name, without any folder.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The name, without any extension.
    pub(crate) fn stem(&self) -> &str {
        self.name.rsplit_once('.').map_or(&self.name, |(stem, _)| stem)
    }

    /// The binary's digest and size.
    pub fn reference(&self) -> BlobRef {
        self.blob.reference()
    }

    /// The binary.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        Ok(self.blob.to_vec()?)
    }

    fn unpack((name, packed): &(&str, &[u8])) -> Result<Self> {
        let size = zstd::zstd_safe::get_frame_content_size(packed).ok().flatten();
        let bytes = zstd::bulk::decompress(packed, size.unwrap_or(MAX_GUEST) as usize)
            .map_err(|error| Error::Host(format!("cannot unpack the built-in {name}: {error}")))?;
        Self::from_bytes(name, bytes)
    }
}

/// The guests that a runtime has opened, each with the stamp of its file.
pub(crate) struct OpenedGuests(Cache<PathBuf, (Stamp, Guest)>);

impl OpenedGuests {
    pub(crate) fn new() -> Self {
        Self(Cache::new(64))
    }

    pub(crate) fn get(&self, name: &Path, variables: &Variables) -> Result<Guest> {
        let stamp = match name.to_str() {
            Some(name) if Guest::is_built_in(name) => Some(Stamp::default()),
            _ => Stamp::of(&Installed::file_of(name, variables)).ok(),
        };
        let Some(stamp) = stamp else { return Guest::open_with(name, variables) };
        if let Some((_, guest)) = self.0.get(name).filter(|(then, _)| *then == stamp) {
            return Ok(guest);
        }
        let is_settled = stamp.is_settled();
        let guest = Guest::open_with(name, variables)?;
        if is_settled {
            self.0.insert(name.to_owned(), (stamp, guest.clone()));
        }
        Ok(guest)
    }
}

/// The plugin whose name is a slip of the keyboard away, or that offers something of this name.
fn meant_by(name: &Path, variables: &Variables) -> Option<String> {
    let name = name.to_str().filter(|name| name.len() <= 64)?.to_lowercase();
    let known = Guest::names(variables).into_iter();
    let (slips, nearest) = known.map(|own| (strsim::osa_distance(&name, &own), own)).min()?;
    (slips * 3 <= name.len()).then_some(nearest).or_else(|| offered_as(&name))
}

/// The built-in plugin that has a command of this name, or the plugin and its tool of this name.
fn offered_as(name: &str) -> Option<String> {
    Guest::built_in().ok()?.into_iter().find_map(|guest| {
        let description = guest.embedded_description().ok()??;
        if description.commands.iter().any(|command| command == name) {
            return Some(guest.name);
        }
        let tool = description.tools.iter().find(|tool| tool.name == name)?;
        Some(format!("{} {}", guest.name, tool.name))
    })
}

fn assemble(name: &str, bytes: Vec<u8>) -> Result<Vec<u8>> {
    let text = fumehood_record::text::decode(bytes).unwrap_or_default();
    if !text.trim_start().starts_with(['(', ';']) {
        return Err(Error::guest(
            format!("{name} is not WebAssembly"),
            "a guest is a .wasm file, or UTF-8 text in the .wat format; to pass a file to a tool, write KEY=@FILE",
        ));
    }
    if text.len() > MAX_TEXT {
        let message =
            format!("{name} is larger than the limit of {} for text", Size(MAX_TEXT as u64));
        return Err(Error::guest(message, "convert it to a .wasm file first"));
    }
    wat::parse_str(text).map_err(|mut error| {
        error.set_path(name);
        Error::guest(
            format!("{name} is not valid WebAssembly text: {error}"),
            "mend it at the place shown",
        )
    })
}
