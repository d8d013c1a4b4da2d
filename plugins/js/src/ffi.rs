//! The border with the C in `c/`: the call of the engine, and its calls back.

#![expect(unsafe_code, reason = "the engine is C")]

use std::alloc::{GlobalAlloc, Layout};
use std::cell::RefCell;
use std::ffi::{CStr, c_char};
use std::slice;

use fumehood_sdk::{clock, random};

use crate::system::{Exit, Reply, System};

thread_local! {
    static SYSTEM: RefCell<Option<System>> = const { RefCell::new(None) };
    /// The content of the last reply, which C reads in place.
    static CONTENT: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
}

unsafe extern "C" {
    safe fn run_engine() -> *const c_char;
    safe fn aligned_alloc(alignment: usize, size: usize) -> *mut u8;
    fn free(block: *mut u8);
}

/// Runs the engine until its program exits.
pub(crate) fn run(system: System) -> Exit {
    SYSTEM.set(Some(system));
    let why = run_engine();
    let mut system = SYSTEM.take().expect("it was set above");
    // SAFETY: the engine returns a C string, and never frees it.
    let exit = system.exit.take().unwrap_or_else(|| system.fail(unsafe { CStr::from_ptr(why) }));
    // Closing each handle would only cost fuel.
    std::mem::forget(system);
    exit
}

/// C's allocator, so that there is one heap.
struct Malloc;

#[global_allocator]
static ALLOCATOR: Malloc = Malloc;

// SAFETY: `aligned_alloc` gives a block of that size and alignment, or null.
unsafe impl GlobalAlloc for Malloc {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        aligned_alloc(layout.align(), layout.size())
    }

    unsafe fn dealloc(&self, block: *mut u8, _: Layout) {
        // SAFETY: the block is one of `alloc`'s.
        unsafe { free(block) }
    }
}

#[repr(C)]
struct Bytes {
    start: *const u8,
    length: usize,
}

/// A reply as `c/native.c` declares it.
#[repr(C)]
struct RawReply {
    kind: Kind,
    content: Bytes,
}

#[repr(C)]
enum Kind {
    Json,
    Bytes,
    Text,
    Failure,
    Exited,
}

#[unsafe(no_mangle)]
unsafe extern "C" fn host_call(
    request: *const u8,
    length: usize,
    payload: &Bytes,
    out: *mut RawReply,
) {
    // SAFETY: C passes a string and its length.
    let request = unsafe { slice::from_raw_parts(request, length) };
    let payload = match payload.length {
        0 => &[],
        // SAFETY: these are an array's bytes, and no JavaScript runs during the call.
        length => unsafe { slice::from_raw_parts(payload.start, length) },
    };
    CONTENT.take();
    let reply = SYSTEM.with_borrow_mut(|system| {
        system.as_mut().expect("the engine runs only in `run`").call(request, payload)
    });
    let (kind, mut content) = match reply {
        Ok(Reply::Json(value)) => (Kind::Json, value.to_string().into_bytes()),
        Ok(Reply::Bytes(bytes)) => (Kind::Bytes, bytes),
        Ok(Reply::Text(text)) => (Kind::Text, text.into_bytes()),
        Ok(Reply::Exited) => (Kind::Exited, Vec::new()),
        Err(code) => (Kind::Failure, code.0.into()),
    };
    let length = content.len();
    // The engine's parser needs a zero after its text.
    if let Kind::Json = kind {
        content.push(0);
    }
    // SAFETY: C passes room for a reply. The content stays where it is until the next call.
    unsafe { out.write(RawReply { kind, content: Bytes { start: content.as_ptr(), length } }) };
    CONTENT.set(content);
}

/// The bytecode of a built-in module.
fn library(id: &str) -> Option<&'static [u8]> {
    include!(concat!(env!("OUT_DIR"), "/library.rs"))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn host_library(id: *const c_char, out: *mut Bytes) -> bool {
    // SAFETY: C passes a C string.
    let id = unsafe { CStr::from_ptr(id) };
    let Some(bytecode) = id.to_str().ok().and_then(library) else { return false };
    // SAFETY: C passes room for the answer.
    unsafe { out.write(Bytes { start: bytecode.as_ptr(), length: bytecode.len() }) };
    true
}

#[unsafe(no_mangle)]
extern "C" fn host_microseconds() -> i64 {
    clock::now().as_micros() as i64
}

#[unsafe(no_mangle)]
unsafe extern "C" fn host_random(bytes: *mut u8, length: usize) {
    // SAFETY: C passes a buffer and its length.
    random::fill(unsafe { slice::from_raw_parts_mut(bytes, length) });
}

/// Defines functions of C's library by FreeBSD's methods, from which V8's come. musl has newer
/// ones, whose last digit differs far more often.
macro_rules! as_in_v8 {
    ($($name:ident),+) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name(x: f64) -> f64 {
            libm::$name(x)
        }
    )+};
}

as_in_v8!(exp, log, log2);
