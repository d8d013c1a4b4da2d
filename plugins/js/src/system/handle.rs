//! What a descriptor's number stands for: an open file, one end of a pipe, a process or a hash.

use std::collections::VecDeque;

use fumehood_sdk::{Value, json};
use sha2::digest::DynDigest;

use super::code::{Code, Result};
use super::paths::described;
use super::wasi::files::{Descriptor, DescriptorType};
use super::wasi::poll::Pollable;
use super::wasi::processes::Process;
use super::wasi::streams::{InputStream, OutputStream, StreamError};

/// The most that one read or write carries, since each is a copy in the guest's memory.
const PIECE: usize = 1 << 20;

pub(super) enum Handle {
    File {
        file: Descriptor,
        position: u64,
        appends: bool,
    },
    Input(InputStream),
    Output(OutputStream),
    /// The rest of the tool's `stdin`.
    Text(VecDeque<u8>),
    Process(Process),
    Hash(Box<dyn DynDigest>),
}

impl Handle {
    pub(super) fn hash(algorithm: &str) -> Result<Self> {
        Ok(Self::Hash(match algorithm {
            "md5" => Box::new(md5::Md5::default()),
            "sha1" => Box::new(sha1::Sha1::default()),
            "sha224" => Box::new(sha2::Sha224::default()),
            "sha256" => Box::new(sha2::Sha256::default()),
            "sha384" => Box::new(sha2::Sha384::default()),
            "sha512" => Box::new(sha2::Sha512::default()),
            _ => return Err(Code("ENOTSUP")),
        }))
    }

    /// Waits for up to `most` bytes. None means the end. A hash gives its digest.
    pub(super) fn read(&mut self, most: usize, at: Option<u64>) -> Result<Vec<u8>> {
        match self {
            Self::File { file, position, .. } => {
                let start = at.unwrap_or(*position);
                let mut bytes = Vec::new();
                while bytes.len() < most {
                    let length = PIECE.min(most - bytes.len()) as u64;
                    let read = file.read(length, start + bytes.len() as u64);
                    let (piece, ended) = read.map_err(|error| match file.get_type() {
                        Ok(DescriptorType::Directory) => Code("EISDIR"),
                        _ => error.into(),
                    })?;
                    bytes.extend_from_slice(&piece);
                    if ended || piece.is_empty() {
                        break;
                    }
                }
                *position += if at.is_none() { bytes.len() as u64 } else { 0 };
                Ok(bytes)
            }
            Self::Input(stream) => match stream.blocking_read(most.min(PIECE) as u64) {
                Err(StreamError::Closed) => Ok(Vec::new()),
                read => Ok(read?),
            },
            Self::Text(rest) => Ok(rest.drain(..most.min(rest.len())).collect()),
            Self::Hash(hash) => Ok(hash.finalize_reset().into()),
            Self::Output(_) | Self::Process(_) => Err(Code("EBADF")),
        }
    }

    /// Writes all of the bytes, however long that takes.
    pub(super) fn write(&mut self, mut bytes: &[u8], mut at: Option<u64>) -> Result<()> {
        while !bytes.is_empty() {
            let written = self.offer(bytes, at)?;
            bytes = &bytes[written..];
            at = at.map(|at| at + written as u64);
            if written == 0 {
                self.subscribe().ok_or(Code("ENOSPC"))?.block();
            }
        }
        Ok(())
    }

    /// Writes as many of the bytes as there is room for now, and says how many.
    pub(super) fn offer(&mut self, bytes: &[u8], at: Option<u64>) -> Result<usize> {
        let piece = &bytes[..bytes.len().min(PIECE)];
        match self {
            Self::File { file, position, appends } => {
                if *appends {
                    // The first write fixes a mounted file's size, even if it writes nothing.
                    file.write(&[], 0)?;
                    *position = file.stat()?.size;
                }
                let at = at.filter(|_| !*appends);
                let written = file.write(piece, at.unwrap_or(*position))?;
                *position += if at.is_none() { written } else { 0 };
                Ok(written as usize)
            }
            Self::Output(stream) => {
                let room = stream.check_write()?.min(piece.len() as u64) as usize;
                stream.write(&piece[..room])?;
                Ok(room)
            }
            Self::Hash(hash) => {
                hash.update(bytes);
                Ok(bytes.len())
            }
            _ => Err(Code("EBADF")),
        }
    }

    /// What is ready when this is. It is None for what is always ready.
    pub(super) fn subscribe(&self) -> Option<Pollable> {
        match self {
            Self::Input(stream) => Some(stream.subscribe()),
            Self::Output(stream) => Some(stream.subscribe()),
            Self::Process(process) => Some(process.subscribe()),
            _ => None,
        }
    }

    pub(super) fn stat(&self) -> Result<Value> {
        let Self::File { file, .. } = self else { return Ok(json!({"kind": "pipe"})) };
        let mut found = described(&file.stat()?);
        found["inode"] = file.metadata_hash()?.lower.into();
        Ok(found)
    }

    pub(super) fn file(&self) -> Result<&Descriptor> {
        match self {
            Self::File { file, .. } => Ok(file),
            _ => Err(Code("EINVAL")),
        }
    }

    pub(super) fn process(&self) -> Result<&Process> {
        match self {
            Self::Process(process) => Ok(process),
            _ => Err(Code("EBADF")),
        }
    }
}
