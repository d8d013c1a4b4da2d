//! The operations on the guest's file tree. The tree is filled from the world as the guest touches
//! it, and every change stays in it: nothing here opens a host file.
//!
//! Paths follow Linux's rules, within the folder that they are relative to.

mod changes;
mod content;
mod fill;
mod modify;
mod read;
mod resolve;
mod sight;
mod system;

use fumehood_format::Action;

use crate::file::{Fault, NodeId, Result};
use crate::machine::Machine;
use crate::profile::MAX_PATH;
use crate::transcript::{Encode, PathOperation, Step};

pub use changes::Changes;

impl Machine {
    /// Puts a finished operation in the transcript, and in the events if it belongs there.
    fn account<T: Encode>(
        &mut self,
        operation: PathOperation<'_>,
        base: NodeId,
        path: &str,
        result: Result<T>,
    ) -> Result<T> {
        let action = match operation {
            PathOperation::Open(_) => Action::Open,
            PathOperation::List => Action::List,
            PathOperation::Find { .. } | PathOperation::ReadLink | PathOperation::IsExecutable => {
                Action::Look
            }
            _ => Action::Change,
        };
        let denial = match &result {
            Err(Fault::Denied(denial)) => Some(*denial),
            _ => None,
        };
        let result = match result {
            Ok(value) => Ok(value),
            Err(fault) => Err(fault.errno()?),
        };
        let path = &path[..path.floor_char_boundary(MAX_PATH)];
        self.recorder.note(Step::Path { operation, base, path, result: &result });
        if denial.is_some() || matches!(action, Action::Open | Action::List) {
            let target = self.describe_path(base, path);
            self.recorder.event(action, denial, result.is_err(), target);
        }
        result.map_err(Fault::Errno)
    }
}
