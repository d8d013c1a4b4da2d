//! This process, and the ones that it starts.

#![expect(unsafe_code, reason = "asks the loader where code is, and exits without handlers")]

use std::ffi::c_void;
use std::io;
use std::mem::MaybeUninit;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::Duration;

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use rustix::time::{ClockId, clock_gettime};

pub use std::os::unix::process::parent_id;

/// An error of the operating system's, as libraries built on rustix give it.
pub type OsError = rustix::io::Errno;

/// The user that this process acts as.
pub fn user_id() -> u32 {
    rustix::process::geteuid().as_raw()
}

/// The limit on this process's addresses, in bytes, if it has one.
pub fn address_limit() -> Option<u64> {
    getrlimit(Resource::As).current
}

/// Keeps a crash of this process from leaving a core file.
pub fn forbid_core_dumps() -> io::Result<()> {
    Ok(setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) })?)
}

/// Lowers the limit on this process's writable memory, in bytes. A lower limit stays.
pub fn limit_memory(bytes: u64) {
    let current = getrlimit(Resource::Data).current.map_or(bytes, |old| old.min(bytes));
    let _ = setrlimit(Resource::Data, Rlimit { current: Some(current), maximum: Some(current) });
}

/// The processor time that this process has used, in whole seconds.
pub fn processor_time() -> Duration {
    Duration::from_secs(clock_gettime(ClockId::ProcessCPUTime).tv_sec as u64)
}

/// Whether a process aborted, or touched memory that it does not have.
pub fn crashed(status: ExitStatus) -> bool {
    matches!(status.signal(), Some(libc::SIGABRT | libc::SIGSEGV))
}

/// Ends this process at once, with no exit handlers, which other threads might be in the way of.
pub fn exit_now(status: i32) -> ! {
    // SAFETY: it takes no pointers.
    unsafe { libc::_exit(status) }
}

/// Whether a static is part of the program that was started, and not of a library that it loaded.
pub fn is_in_executable<T>(own: &'static T) -> bool {
    image_of(std::ptr::from_ref(own).cast()) == image_of(address_in_executable())
}

/// Where the file that holds an address is mapped. None in a static executable.
fn image_of(address: *const c_void) -> Option<*mut c_void> {
    let mut info = MaybeUninit::<libc::Dl_info>::uninit();
    // SAFETY: `dladdr` takes any address, and has filled `info` if it returns other than 0.
    unsafe { (libc::dladdr(address, info.as_mut_ptr()) != 0).then(|| info.assume_init().dli_fbase) }
}

#[cfg(not(target_vendor = "apple"))]
fn address_in_executable() -> *const c_void {
    // SAFETY: it takes no pointers.
    unsafe { libc::getauxval(libc::AT_PHDR) as *const c_void }
}

#[cfg(target_vendor = "apple")]
fn address_in_executable() -> *const c_void {
    unsafe extern "C" {
        safe fn _dyld_get_image_header(index: u32) -> *const c_void;
    }
    _dyld_get_image_header(0)
}
