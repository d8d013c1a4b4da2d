//! Signals and the standard streams, which differ from one operating system to the next.

use std::fs::File;
use std::io;
use std::os::fd::AsFd;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use rustix::io::Errno;
use rustix::process::Signal;
use tokio::signal::unix::{SignalKind, signal};

/// `timeout` and shells signal both a process and its group, which is one request and not two.
const ECHO: Duration = Duration::from_millis(500);

/// Has Ctrl-C and SIGTERM set a flag, so that a run can stop and be recorded. A second ends the process.
pub(crate) fn listen(interrupted: Arc<AtomicBool>) {
    if let Err(error) = start(interrupted) {
        tracing::warn!(%error, "an interrupted run will not be recorded");
    }
}

fn start(interrupted: Arc<AtomicBool>) -> io::Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build()?;
    let (mut interrupt, mut terminate) = {
        let _inside = runtime.enter();
        // With a handler in place, a write past `ulimit -f` fails like any other full disk.
        drop(signal(SignalKind::from_raw(Signal::XFSZ.as_raw()))?);
        (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?)
    };
    let listen = async move {
        let mut first = None;
        loop {
            tokio::select! {
                _ = interrupt.recv() => {}
                _ = terminate.recv() => {}
            }
            interrupted.store(true, Ordering::Relaxed);
            if first.get_or_insert_with(std::time::Instant::now).elapsed() > ECHO {
                std::process::exit(crate::INTERRUPTED.into());
            }
        }
    };
    std::thread::Builder::new().name("signals".into()).spawn(move || runtime.block_on(listen))?;
    Ok(())
}

/// Writes past std's buffer and lock, which a stuck thread would hold for ever.
pub(crate) fn write_all(to: impl AsFd, mut bytes: &[u8]) -> io::Result<()> {
    while !bytes.is_empty() {
        match rustix::io::write(&to, bytes) {
            Ok(written) => bytes = &bytes[written..],
            Err(Errno::INTR) => {}
            Err(Errno::AGAIN) => std::thread::sleep(Duration::from_millis(1)),
            Err(error) => return Err(error.into()),
        }
    }
    Ok(())
}

/// Stdin as a file, whose size is known if it was redirected from one.
pub(crate) fn stdin_file() -> io::Result<File> {
    io::stdin().as_fd().try_clone_to_owned().map(File::from)
}

/// Whether bytes are waiting in a pipe or a file on stdin.
pub(crate) fn has_unread_stdin() -> bool {
    let stdin = io::stdin();
    !rustix::termios::isatty(&stdin)
        && rustix::io::ioctl_fionread(&stdin).is_ok_and(|count| count > 0)
}
