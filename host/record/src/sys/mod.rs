//! All that the host asks of Unix in particular. A port to another system starts here.

mod attributes;
mod files;
mod process;

pub use std::os::unix::ffi::{OsStrExt, OsStringExt};
pub use std::os::unix::fs::{
    DirBuilderExt, FileExt, MetadataExt, OpenOptionsExt, PermissionsExt, fchown, symlink,
};
pub use std::os::unix::process::CommandExt;

pub use attributes::*;
pub use files::*;
pub use process::*;
