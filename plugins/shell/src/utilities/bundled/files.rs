//! The files of a utility that runs in a shell of its own.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use crate::files::{Bridge, Commands, Watcher};
use crate::streams::escape;

/// What a device's path starts with in that shell, which would take `/dev/fd/63` for one of its own.
const GIVEN: &str = "/dev/_";

pub(super) struct Operands {
    is_text: bool,
    /// The content of each operand that is a device, by the path that stands for it.
    devices: BTreeMap<String, Vec<u8>>,
}

impl Operands {
    pub(super) fn new(is_text: bool) -> Self {
        Self { is_text, devices: BTreeMap::new() }
    }

    /// Adds a device's content, and returns the path that has it.
    pub(super) fn add(&mut self, device: &str, content: Vec<u8>) -> String {
        let path = device.replacen("/dev/", GIVEN, 1);
        self.devices.insert(path.clone(), self.for_bashkit(content));
        path
    }

    pub(super) fn for_bashkit(&self, bytes: Vec<u8>) -> Vec<u8> {
        if self.is_text { escape::encoded(bytes) } else { bytes }
    }

    /// A utility's output, with its true bytes and the true names of devices.
    pub(super) fn for_caller(&self, output: &[u8]) -> Vec<u8> {
        match str::from_utf8(output) {
            Ok(text) if !self.devices.is_empty() => {
                self.for_host(text.replace(GIVEN, "/dev/").as_bytes()).into()
            }
            _ => self.for_host(output).into(),
        }
    }

    pub(super) fn bridge(self: &Arc<Self>) -> Arc<Bridge> {
        Arc::new(Bridge { commands: Arc::clone(self) as _, watcher: Arc::clone(self) as _ })
    }
}

impl Commands for Operands {
    fn names(&self) -> Vec<String> {
        Vec::new()
    }

    fn script(&self, _: &str) -> Option<String> {
        None
    }
}

impl Watcher for Operands {
    fn follows_link(&self, _: &str) -> bool {
        true
    }

    fn device(&self, path: &str) -> Option<Vec<u8>> {
        self.devices.get(path).cloned()
    }

    fn adapt(&self, _: &str, content: Vec<u8>) -> Vec<u8> {
        self.for_bashkit(content)
    }

    fn for_host<'a>(&self, content: &'a [u8]) -> Cow<'a, [u8]> {
        if self.is_text { escape::decode(content) } else { content.into() }
    }
}
