//! Sets of headers.

use wasmtime::component::Resource;

use super::types::HeaderError;
use super::{HttpHandle, Interface, give, http};
use fumehood_machine::profile::{MAX_HEADERS, price};
use fumehood_machine::{Halt, Machine};

pub(super) enum Fields {}

/// Names are in lower case.
pub(super) type Entries = Vec<(String, Vec<u8>)>;
pub(super) type This = Resource<Fields>;

/// What a header counts for besides its name and value.
const OVERHEAD: usize = 64;
/// The client sets these itself.
const FORBIDDEN: &str = "connection expect machine http2-settings keep-alive proxy-authenticate \
    proxy-authorization proxy-connection te transfer-encoding upgrade";

pub(super) fn link(types: &mut Interface<'_>) -> wasmtime::Result<()> {
    types.resource::<Fields>("fields")?;
    types.func("[constructor]fields", |machine, ()| make(machine, Vec::new(), true))?;
    types.func("[static]fields.from-list", |machine, (entries,): (Entries,)| {
        machine.charge(price::BYTE * size(&entries) as u64);
        Ok(match checked(Vec::new(), entries) {
            Ok(entries) => Ok(make(machine, entries, true)?),
            Err(error) => Err(error),
        })
    })?;
    types.func("[method]fields.entries", |machine, (this,)| entries(machine, &this))?;
    types.func("[method]fields.clone", |machine, (this,)| {
        let entries = entries(machine, &this)?;
        make(machine, entries, true)
    })?;
    types.func("[method]fields.get", |machine, (this, name): (This, String)| {
        values(machine, &this, &name)
    })?;
    types.func("[method]fields.has", |machine, (this, name): (This, String)| {
        Ok(!values(machine, &this, &name)?.is_empty())
    })?;
    types.func("[method]fields.set", |machine, (this, name, values)| {
        change(machine, &this, name, values, true)
    })?;
    types.func("[method]fields.delete", |machine, (this, name)| {
        change(machine, &this, name, Vec::new(), true)
    })?;
    types.func("[method]fields.append", |machine, (this, name, value)| {
        change(machine, &this, name, vec![value], false)
    })
}

pub(super) fn size(entries: &Entries) -> usize {
    entries.iter().map(|(name, value)| OVERHEAD + name.len() + value.len()).sum()
}

pub(super) fn make(machine: &mut Machine, entries: Entries, mutable: bool) -> Result<This, Halt> {
    give(machine, HttpHandle::Fields { entries, mutable })
}

pub(super) fn entries(machine: &mut Machine, this: &This) -> Result<Entries, Halt> {
    let HttpHandle::Fields { entries, .. } = http(machine, this)? else {
        return Err(Halt::Abi);
    };
    let entries = entries.clone();
    machine.charge(price::BYTE * size(&entries) as u64);
    Ok(entries)
}

fn values(machine: &mut Machine, this: &This, name: &str) -> Result<Vec<Vec<u8>>, Halt> {
    machine.charge(price::BYTE * name.len() as u64);
    let named =
        entries(machine, this)?.into_iter().filter(|(other, _)| other.eq_ignore_ascii_case(name));
    Ok(named.map(|(_, value)| value).collect())
}

fn change(
    machine: &mut Machine,
    this: &This,
    name: String,
    values: Vec<Vec<u8>>,
    replace: bool,
) -> Result<Result<(), HeaderError>, Halt> {
    let mut kept = entries(machine, this)?;
    machine.charge(
        price::BYTE
            * (name.len() + values.iter().map(|value| OVERHEAD + value.len()).sum::<usize>())
                as u64,
    );
    kept.retain(|(other, _)| !(replace && other.eq_ignore_ascii_case(&name)));
    let changed = checked(kept, values.into_iter().map(|value| (name.clone(), value)));
    let HttpHandle::Fields { entries, mutable: true } = http(machine, this)? else {
        return Ok(Err(HeaderError::Immutable));
    };
    let result = changed.map(|changed| *entries = changed);
    super::reweigh(machine, this).map(|()| result)
}

/// Adds headers to a set, if each is well formed and the set stays within its limit.
fn checked(
    mut entries: Entries,
    more: impl IntoIterator<Item = (String, Vec<u8>)>,
) -> Result<Entries, HeaderError> {
    let mut total = size(&entries);
    for (name, value) in more {
        total += OVERHEAD + name.len() + value.len();
        let is_token =
            |byte: u8| byte.is_ascii_alphanumeric() || b"!#$%&'*+-.^_`|~".contains(&byte);
        let is_text = |byte: &u8| *byte == b'\t' || !byte.is_ascii_control();
        if total > MAX_HEADERS
            || name.is_empty()
            || !name.bytes().all(is_token)
            || !value.iter().all(is_text)
        {
            return Err(HeaderError::InvalidSyntax);
        }
        if FORBIDDEN.split_whitespace().any(|forbidden| name.eq_ignore_ascii_case(forbidden)) {
            return Err(HeaderError::Forbidden);
        }
        entries.push((name.to_ascii_lowercase(), value));
    }
    Ok(entries)
}
