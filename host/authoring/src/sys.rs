//! The calls that differ from one operating system to the next.

use std::fs::Permissions;
pub(crate) use std::os::unix::fs::symlink;

/// The permissions that an ordinary new file asks for.
pub(crate) fn usual_permissions() -> Permissions {
    std::os::unix::fs::PermissionsExt::from_mode(0o666)
}
