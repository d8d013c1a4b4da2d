//! What a front end hands to this crate.

use std::path::PathBuf;
use std::sync::{Arc, mpsc};
use std::time::Duration;

use fumehood_runtime::{Installed, Runtime, Watch};

use crate::error::{Context, Error, Result, refuse};

/// How often a wait looks up to see whether it is still wanted.
pub(crate) const POLL_INTERVAL: Duration = Duration::from_millis(20);

/// Follows a build, a test or an install.
pub trait Progress {
    /// Names the work in hand.
    fn doing(&self, _work: &'static str) {}
    /// Says how many of the bytes of the work in hand are done.
    fn advanced(&self, _done: u64, _total: u64) {}
    /// Gives a line for the user, such as a compiler's.
    fn note(&self, _line: &str) {}
    /// Whether to give up a download or a toolchain's program.
    fn cancelled(&self) -> bool;
    /// What follows a guest that is about to be compiled or run.
    fn watch(&self) -> Arc<dyn Watch>;
}

pub struct Environment<'a> {
    pub runtime: Runtime,
    /// The folder under which build tools are installed on first use.
    pub cache: Option<PathBuf>,
    pub progress: &'a dyn Progress,
}

impl Environment<'_> {
    /// The installed guests.
    pub(crate) fn installed(&self) -> Result<Installed> {
        Installed::of(self.runtime.variables())
    }

    /// The absolute folder of the build tools.
    pub(crate) fn tools_folder(&self) -> Result<PathBuf> {
        let cache = self.cache.as_ref().ok_or_else(|| {
            let message = "there is no home folder to keep build tools in";
            refuse(message, "name a folder with FUMEHOOD_CACHE")
        })?;
        std::path::absolute(cache.join("tools")).context("cannot find the cache")
    }

    /// Waits for work that blocks and changes nothing. If that is cancelled, it ends by itself.
    pub(crate) fn wait_for<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.wait_showing(work, || {})
    }

    /// The same, and calls `show` now and then meanwhile.
    pub(crate) fn wait_showing<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> Result<T> + Send + 'static,
        show: impl Fn(),
    ) -> Result<T> {
        let (sender, receiver) = mpsc::channel();
        std::thread::spawn(move || drop(sender.send(work())));
        while !self.progress.cancelled() {
            match receiver.recv_timeout(POLL_INTERVAL) {
                Err(mpsc::RecvTimeoutError::Timeout) => show(),
                done => return done.context("the download failed")?,
            }
        }
        Err(Error::Cancelled)
    }
}
