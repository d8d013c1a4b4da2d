//! `wasi:filesystem`.

use fumehood_record::Kind;
use wasmtime::component::{ComponentNamedList, Lift, Linker, Lower, Resource};
use wasmtime_wasi::p2::bindings::sync::filesystem::types::{
    Advice, DescriptorFlags, DescriptorStat, DescriptorType, DirectoryEntry, ErrorCode,
    MetadataHashValue, NewTimestamp, OpenFlags, PathFlags,
};

use super::clocks::{datetime, nanoseconds};
use super::io::{InputStream, OutputStream, errno};
use super::{Give, Interface};
use crate::host::Host;
use fumehood_machine::file::{self, Errno, NewTime, NodeId, OpenOptions, Opened, Stat};
use fumehood_machine::profile::price;
use fumehood_machine::{Halt, Handle, Machine, Sink, Stream};

pub(super) enum Descriptor {}
enum Entries {}

pub(super) type Fd = Resource<Descriptor>;

pub(super) fn link(linker: &mut Linker<Host>) -> wasmtime::Result<()> {
    let mut types = Interface::new(linker, "filesystem/types")?;
    types.resource::<Descriptor>("descriptor")?;
    types.resource::<Entries>("directory-entry-stream")?;
    link_contents(&mut types)?;
    link_metadata(&mut types)?;
    link_paths(&mut types)?;
    types.func("filesystem-error-code", |machine, (error,)| {
        Ok(Some(code(errno(machine, &error)?)))
    })?;
    let next = "[method]directory-entry-stream.read-directory-entry";
    types.func(next, |machine, (entries,): (Resource<Entries>,)| {
        let Some(Handle::Listing(entries)) = machine.process.handles.get(entries.rep()) else {
            return Err(Halt::Abi);
        };
        Ok(Ok::<_, ErrorCode>(
            entries.next().map(|entry| DirectoryEntry {
                type_: descriptor_type(entry.kind),
                name: entry.name,
            }),
        ))
    })?;

    Interface::new(linker, "filesystem/preopens")?.func("get-directories", |machine, ()| {
        let mut preopens: Vec<(Fd, String)> = Vec::new();
        for (name, node) in machine.preopens() {
            machine.charge(price::ITEM + price::BYTE * name.len() as u64);
            let handle = Handle::Descriptor(Opened::preopen(node, String::new()));
            preopens.push((machine.give(handle)?, name));
        }
        Ok(preopens)
    })
}

fn link_contents(types: &mut Interface<'_>) -> wasmtime::Result<()> {
    types.method("read-via-stream", |machine, (fd, offset): (Fd, u64)| {
        // Only here is a folder named as the trouble, as in wasmtime-wasi.
        if node(machine, &fd).is_ok_and(|node| machine.tree.kind(node) == Kind::Dir) {
            return Err(Errno::IsDirectory.into());
        }
        let node = file(machine, &fd, |opened| opened.read)?;
        Ok(machine.give::<InputStream>(Handle::Input(Stream::File { node, offset }))?)
    })?;
    types.method("write-via-stream", |machine, (fd, offset): (Fd, u64)| {
        sink(machine, &fd, Some(offset))
    })?;
    types.method("append-via-stream", |machine, (fd,): (Fd,)| sink(machine, &fd, None))?;
    types.method("read", |machine, (fd, most, offset): (Fd, u64, u64)| {
        let node = file(machine, &fd, |opened| opened.read)?;
        let bytes = machine.read_to_vec(node, offset, most)?;
        let ended = bytes.is_empty() && most > 0;
        Ok((bytes, ended))
    })?;
    types.method("write", |machine, (fd, bytes, offset): (Fd, Vec<u8>, u64)| {
        let node = file(machine, &fd, |opened| opened.write)?;
        machine.write(node, Some(offset), &bytes).map(|_| bytes.len() as u64)
    })?;
    types.method("set-size", |machine, (fd, size): (Fd, u64)| {
        let (node, write) = (file(machine, &fd, |_| true)?, opened(machine, &fd)?.write);
        machine.set_size(node, size, write)
    })?;
    types.method("advise", |machine, (fd, ..): (Fd, u64, u64, Advice)| {
        file(machine, &fd, |_| true).map(drop)
    })?;
    types.method("sync", |_, _: (Fd,)| Ok(()))?;
    types.method("sync-data", |_, _: (Fd,)| Ok(()))?;
    types.method("read-directory", |machine, (fd,): (Fd,)| {
        let node = node(machine, &fd)?;
        let entries = machine.read_dir(node)?;
        Ok(machine.give::<Entries>(Handle::Listing(entries.into_iter()))?)
    })
}

fn link_metadata(types: &mut Interface<'_>) -> wasmtime::Result<()> {
    let stat =
        |machine: &mut Machine, (fd,): (Fd,)| node(machine, &fd).map(|node| machine.stat(node));
    let stat_at = |machine: &mut Machine, (fd, flags, path): (Fd, PathFlags, String)| {
        let base = node(machine, &fd)?;
        machine.stat_at(base, &path, follows(flags))
    };
    types.method("stat", move |machine, params| Ok(descriptor_stat(stat(machine, params)?)))?;
    types
        .method("stat-at", move |machine, params| stat_at(machine, params).map(descriptor_stat))?;
    types.method("metadata-hash", move |machine, params| Ok(identity(stat(machine, params)?)))?;
    types.method("metadata-hash-at", move |machine, params| {
        stat_at(machine, params).map(identity)
    })?;
    types.method("get-type", move |machine, params| {
        Ok(descriptor_type(stat(machine, params)?.kind))
    })?;
    types.method("get-flags", |machine, (fd,): (Fd,)| {
        let &mut Opened { node, read, write, .. } = opened(machine, &fd)?;
        let mutate = machine.tree.kind(node) == Kind::Dir && machine.can_write(node);
        let flags = [
            (read, DescriptorFlags::READ),
            (write, DescriptorFlags::WRITE),
            (mutate, DescriptorFlags::MUTATE_DIRECTORY),
        ];
        let set = flags.into_iter().filter(|(set, _)| *set);
        Ok(set.fold(DescriptorFlags::empty(), |all, (_, flag)| all | flag))
    })?;
    types.func("[method]descriptor.is-same-object", |machine, (a, b): (Fd, Fd)| {
        Ok(node(machine, &a)? == node(machine, &b)?)
    })?;
    types.method("set-times", |machine, (fd, accessed, modified)| {
        let node = node(machine, &fd)?;
        machine.set_times(node, None, [new_time(accessed)?, new_time(modified)?])
    })?;
    types.method(
        "set-times-at",
        |machine, (fd, flags, path, accessed, modified): (_, _, String, _, _)| {
            let (base, times) = (node(machine, &fd)?, [new_time(accessed)?, new_time(modified)?]);
            machine.set_times(base, Some((&path, follows(flags))), times)
        },
    )
}

fn link_paths(types: &mut Interface<'_>) -> wasmtime::Result<()> {
    type Open = (Fd, PathFlags, String, OpenFlags, DescriptorFlags);
    types.method("open-at", |machine, (fd, path_flags, path, how, access): Open| {
        let options = OpenOptions {
            follow: follows(path_flags),
            create: how.contains(OpenFlags::CREATE),
            exclusive: how.contains(OpenFlags::EXCLUSIVE),
            truncate: how.contains(OpenFlags::TRUNCATE),
            directory: how.contains(OpenFlags::DIRECTORY),
            read: access.contains(DescriptorFlags::READ),
            write: access.contains(DescriptorFlags::WRITE),
        };
        let base = node(machine, &fd)?;
        let opened = machine.open(base, &path, options)?;
        Ok(machine.give::<Descriptor>(Handle::Descriptor(opened))?)
    })?;
    types.at("readlink-at", Machine::read_link)?;
    types.at("create-directory-at", Machine::create_dir)?;
    types.at("remove-directory-at", Machine::remove_dir)?;
    types.at("unlink-file-at", Machine::remove_file)?;
    types.method("symlink-at", |machine, (fd, target, path): (Fd, String, String)| {
        let base = node(machine, &fd)?;
        machine.symlink(&target, base, &path)
    })?;
    types.method("rename-at", |machine, (fd, old, new_fd, new): (Fd, String, Fd, String)| {
        let (base, new_base) = (node(machine, &fd)?, node(machine, &new_fd)?);
        machine.rename(base, &old, (new_base, &new))
    })?;
    types.method(
        "link-at",
        |machine, (fd, flags, old, new_fd, new): (Fd, _, String, Fd, String)| {
            let (base, new_base) = (node(machine, &fd)?, node(machine, &new_fd)?);
            machine.link((base, &old, follows(flags)), new_base, &new)
        },
    )
}

impl Interface<'_> {
    /// Defines a method of `descriptor` that can fail with an error code.
    fn method<P, R>(
        &mut self,
        name: &str,
        body: impl Fn(&mut Machine, P) -> file::Result<R> + Send + Sync + 'static,
    ) -> wasmtime::Result<()>
    where
        P: ComponentNamedList + Lift + 'static,
        R: Lower + 'static,
    {
        self.func(&format!("[method]descriptor.{name}"), move |machine, params| {
            match body(machine, params) {
                Ok(value) => Ok(Ok(value)),
                Err(fault) => Ok(Err(code(fault.errno()?))),
            }
        })
    }

    /// Defines one that takes only a path.
    fn at<R: Lower + 'static>(
        &mut self,
        name: &str,
        body: fn(&mut Machine, NodeId, &str) -> file::Result<R>,
    ) -> wasmtime::Result<()> {
        self.method(name, move |machine, (fd, path): (Fd, String)| {
            let base = node(machine, &fd)?;
            body(machine, base, &path)
        })
    }
}

fn opened<'h>(machine: &'h mut Machine, fd: &Fd) -> Result<&'h mut Opened, Halt> {
    match machine.process.handles.get(fd.rep()) {
        Some(Handle::Descriptor(opened)) => Ok(opened),
        _ => Err(Halt::Abi),
    }
}

pub(super) fn node(machine: &mut Machine, fd: &Fd) -> Result<NodeId, Halt> {
    Ok(opened(machine, fd)?.node)
}

/// The node of a descriptor that is a file, opened as `allowed` wants.
fn file(machine: &mut Machine, fd: &Fd, allowed: fn(&Opened) -> bool) -> file::Result<NodeId> {
    let opened = opened(machine, fd)?;
    let (node, allowed) = (opened.node, allowed(opened));
    match machine.tree.kind(node) {
        Kind::File if allowed => Ok(node),
        _ => Err(Errno::BadDescriptor.into()),
    }
}

fn sink(
    machine: &mut Machine,
    fd: &Fd,
    offset: Option<u64>,
) -> file::Result<Resource<OutputStream>> {
    let node = file(machine, fd, |opened| opened.write)?;
    Ok(machine.give(Handle::Output(Sink::File { node, offset }))?)
}

fn follows(flags: PathFlags) -> bool {
    flags.contains(PathFlags::SYMLINK_FOLLOW)
}

fn new_time(time: NewTimestamp) -> Result<NewTime, Errno> {
    Ok(match time {
        NewTimestamp::NoChange => NewTime::Keep,
        NewTimestamp::Now => NewTime::Now,
        NewTimestamp::Timestamp(time) => NewTime::At(nanoseconds(time).ok_or(Errno::Invalid)?),
    })
}

fn identity(stat: Stat) -> MetadataHashValue {
    MetadataHashValue { lower: stat.inode, upper: 0 }
}

fn descriptor_stat(stat: Stat) -> DescriptorStat {
    DescriptorStat {
        type_: descriptor_type(stat.kind),
        link_count: stat.links,
        size: stat.size,
        data_access_timestamp: Some(datetime(stat.accessed)),
        data_modification_timestamp: Some(datetime(stat.modified)),
        status_change_timestamp: Some(datetime(stat.changed)),
    }
}

fn descriptor_type(kind: Kind) -> DescriptorType {
    match kind {
        Kind::File => DescriptorType::RegularFile,
        Kind::Dir => DescriptorType::Directory,
        Kind::Symlink => DescriptorType::SymbolicLink,
        Kind::Other => DescriptorType::Unknown,
    }
}

pub(super) fn code(errno: Errno) -> ErrorCode {
    match errno {
        Errno::Access => ErrorCode::Access,
        Errno::BadDescriptor | Errno::NotSocket => ErrorCode::BadDescriptor,
        Errno::Busy => ErrorCode::Busy,
        Errno::CrossDevice => ErrorCode::CrossDevice,
        Errno::Exist => ErrorCode::Exist,
        Errno::IllegalByteSequence => ErrorCode::IllegalByteSequence,
        Errno::Invalid => ErrorCode::Invalid,
        Errno::InvalidSeek => ErrorCode::InvalidSeek,
        Errno::IsDirectory => ErrorCode::IsDirectory,
        Errno::Loop => ErrorCode::Loop,
        Errno::NameTooLong => ErrorCode::NameTooLong,
        Errno::NoEntry => ErrorCode::NoEntry,
        Errno::NoMemory => ErrorCode::InsufficientMemory,
        Errno::NotAProgram => ErrorCode::Invalid,
        Errno::Pipe => ErrorCode::Pipe,
        Errno::NotDirectory => ErrorCode::NotDirectory,
        Errno::NotEmpty => ErrorCode::NotEmpty,
        Errno::NotPermitted => ErrorCode::NotPermitted,
        Errno::ReadOnly => ErrorCode::ReadOnly,
        Errno::Unsupported => ErrorCode::Unsupported,
    }
}
