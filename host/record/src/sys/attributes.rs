//! Extended attributes, among which Linux keeps a file's access control list.

use std::collections::BTreeMap;
use std::fs::File;
use std::io;

use rustix::fs::{XattrFlags, fgetxattr, flistxattr, fremovexattr, fsetxattr};

/// The most that Linux allows in a list of names, or in one value.
const MAX_BYTES: usize = 64 << 10;
const ACCESS_LIST: &[u8] = b"system.posix_acl_access";
const DEFAULT_LIST: &[u8] = b"system.posix_acl_default";
/// The attributes that vouch for the old content, or give it privileges.
const OF_OLD_CONTENT: [&[u8]; 3] = [b"security.capability", b"security.ima", b"security.evm"];

/// A file's or a folder's extended attributes, by name.
pub type Attributes = BTreeMap<Vec<u8>, Vec<u8>>;

/// The attributes that should pass to a file which takes this one's place. Only the access control
/// list must, since without it the same mode may let other people in.
pub fn read_attributes(file: &File) -> io::Result<Attributes> {
    let mut attributes = Attributes::new();
    let mut names = vec![0_u8; MAX_BYTES];
    let Ok(length) = flistxattr(file, &mut names[..]) else { return Ok(attributes) };
    let mut value = vec![0_u8; MAX_BYTES];
    let names = names[..length].split(|byte| *byte == 0);
    for name in names.filter(|name| !name.is_empty() && !OF_OLD_CONTENT.contains(name)) {
        match fgetxattr(file, name, &mut value[..]) {
            Ok(length) => drop(attributes.insert(name.to_vec(), value[..length].to_vec())),
            Err(error) if name == ACCESS_LIST => return Err(error.into()),
            Err(_) => {}
        }
    }
    Ok(attributes)
}

/// Gives a new file or folder these attributes.
pub fn write_attributes(file: &File, attributes: &Attributes) -> io::Result<()> {
    // It has inherited its folder's default list, which the old one may not have had.
    let _ = fremovexattr(file, ACCESS_LIST);
    let _ = fremovexattr(file, DEFAULT_LIST);
    let set = |name: &[u8], value: &[u8]| fsetxattr(file, name, value, XattrFlags::empty());
    for (name, value) in attributes.iter().filter(|(name, _)| *name != ACCESS_LIST) {
        let _ = set(name, value);
    }
    // The list comes last, since it may take away the right to set the others.
    Ok(attributes.get(ACCESS_LIST).map_or(Ok(()), |list| set(ACCESS_LIST, list))?)
}
