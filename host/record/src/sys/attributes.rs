//! Extended attributes, among which Linux keeps a file's access control list.

use std::fs::File;
use std::io;

use rustix::fs::{XattrFlags, fgetxattr, flistxattr, fremovexattr, fsetxattr};

/// The most that Linux allows in a list of names, or in one value.
const MAX_BYTES: usize = 64 << 10;
const ACCESS_LIST: &[u8] = b"system.posix_acl_access";
/// The attributes that vouch for the old content, or give it privileges.
const OF_OLD_CONTENT: [&[u8]; 3] = [b"security.capability", b"security.ima", b"security.evm"];

/// Gives a new file the extended attributes of the file that it replaces. Only the access control
/// list must carry over, since without it the same mode may let other people in.
pub fn copy_attributes(old: &File, new: &File) -> io::Result<()> {
    let mut names = vec![0_u8; MAX_BYTES];
    let Ok(length) = flistxattr(old, &mut names[..]) else { return Ok(()) };
    // A new file inherits its folder's default list, which the old one may not have.
    let _ = fremovexattr(new, ACCESS_LIST);

    let mut value = vec![0_u8; MAX_BYTES];
    let names = names[..length].split(|byte| *byte == 0);
    for name in names.filter(|name| !name.is_empty() && !OF_OLD_CONTENT.contains(name)) {
        let copied = fgetxattr(old, name, &mut value[..])
            .and_then(|length| fsetxattr(new, name, &value[..length], XattrFlags::empty()));
        if name == ACCESS_LIST {
            copied?;
        }
    }
    Ok(())
}
