//! The assembling step of a runtime whose packages hold a finished guest.

use std::collections::BTreeMap;

use fumehood_runtime::Guest;

use crate::assembly::{Assembled, Member, Parts};
use crate::environment::Environment;
use crate::error::{Result, refuse};

pub(super) fn assemble(
    env: &Environment<'_>,
    parts: &Parts<'_>,
    guest: &str,
    folders: &BTreeMap<String, String>,
) -> Result<Assembled> {
    let unpacked = |path: &str| {
        Some(parts.unpacked.join(path)).filter(|found| found.exists()).ok_or_else(|| {
            refuse(format!("{path} was not unpacked"), "name it in its package's `unpack`")
        })
    };
    let bytes = Guest::open(unpacked(guest)?)?.to_bytes()?;
    let mut member = Member::new(Guest::from_bytes(&parts.manifest.name, bytes)?);
    for (guest_path, path) in folders {
        member.folders.insert(guest_path.clone(), unpacked(path)?);
    }
    env.runtime.prepare(&member.guest, &*env.progress.watch())?;
    Ok(Assembled { members: vec![member], ..Assembled::default() })
}
