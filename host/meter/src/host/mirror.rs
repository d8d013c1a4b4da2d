//! Makes several pages one memory.
//!
//! Components cannot share a linear memory, so in a guest that is composed of several, each has a
//! page of its own. The host maps one file over them all. Other guests never come here.

#![expect(unsafe_code, reason = "it maps memory")]

use std::fs::File;
use std::io;

use rustix::mm::{MapFlags, ProtFlags, mmap, mmap_anonymous};
use rustix::param::page_size;

const WRITABLE: ProtFlags = ProtFlags::READ.union(ProtFlags::WRITE);

pub(super) struct Mirror {
    file: File,
    /// The addresses at which the file is mapped.
    pages: Vec<usize>,
}

impl Mirror {
    /// Makes `next` the same memory as `first`. What they held may be lost.
    ///
    /// # Safety
    ///
    /// Each must be the start of a linear memory that is no larger than a page of the operating
    /// system, has no image, cannot grow, and outlives the mirror.
    pub(super) unsafe fn join(
        mirror: &mut Option<Self>,
        first: usize,
        next: usize,
    ) -> io::Result<()> {
        let mirror = match mirror {
            Some(mirror) => mirror,
            None => mirror.insert(Self { file: nameless_file()?, pages: Vec::new() }),
        };
        for address in [first, next] {
            if !mirror.pages.contains(&address) {
                mirror.pages.push(address);
                let flags = MapFlags::SHARED | MapFlags::FIXED;
                let place = std::ptr::with_exposed_provenance_mut(address);
                // SAFETY: wasmtime maps each linear memory in whole pages, so this one holds nothing
                // else. It stays as readable and writable as it was.
                unsafe { mmap(place, page_size(), WRITABLE, flags, &mirror.file, 0) }?;
            }
        }
        Ok(())
    }
}

impl Drop for Mirror {
    fn drop(&mut self) {
        for &address in &self.pages {
            let flags = MapFlags::PRIVATE | MapFlags::FIXED;
            let place = std::ptr::with_exposed_provenance_mut(address);
            // SAFETY: the memory is still alive, as `join` requires, and gets back the kind of
            // mapping that wasmtime gave it.
            if unsafe { mmap_anonymous(place, page_size(), WRITABLE, flags) }.is_err() {
                // A pool would hand the shared pages to different guests.
                std::process::abort();
            }
        }
    }
}

fn nameless_file() -> io::Result<File> {
    #[cfg(target_os = "linux")]
    let file = File::from(rustix::fs::memfd_create("counters", rustix::fs::MemfdFlags::CLOEXEC)?);
    #[cfg(not(target_os = "linux"))]
    let file = tempfile::tempfile()?;
    file.set_len(page_size() as u64)?;
    Ok(file)
}
