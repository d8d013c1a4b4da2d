//! The closed sets of words that a record uses. Messages are rendered from them on display.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Defines an enum whose variants are encoded, and shown, by an explicit code.
macro_rules! codes {
    ($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident = $code:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
        pub enum $name {
            $($(#[$variant_doc])* #[serde(rename = $code)] $variant,)*
        }

        impl $name {
            /// Every code.
            pub const CODES: &[&str] = &[$($code),*];

            /// Its code, as in a record.
            pub fn code(self) -> &'static str {
                match self {
                    $(Self::$variant => $code,)*
                }
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(self.code())
            }
        }
    };
}

codes! {
    /// What a guest may do with a mount.
    Access {
        /// Read the host's files.
        ReadOnly = "read-only",
        /// Read the host's files, and change a private copy.
        Overlay = "overlay",
        /// Write to a folder that starts empty.
        Scratch = "scratch",
    }
}

codes! {
    /// What a name in a folder is.
    Kind {
        /// A regular file.
        File = "file",
        /// A folder.
        Dir = "dir",
        /// A symbolic link.
        Symlink = "symlink",
        /// A device, pipe or socket.
        Other = "other",
    }
}

codes! {
    /// How a run ended.
    #[non_exhaustive]
    Outcome {
        /// The tool returned, or the command exited 0.
        Ok = "ok",
        /// The tool returned an error, or the command exited non-zero.
        Error = "error",
        /// It used up its fuel.
        OutOfFuel = "out-of-fuel",
        /// It died after it was refused memory.
        OutOfMemory = "out-of-memory",
        /// It passed its deadline.
        Timeout = "timeout",
        /// It passed a quota.
        Quota = "quota",
        /// It used up its stack.
        StackOverflow = "stack-overflow",
        /// It crashed.
        Trap = "trap",
        /// Its caller stopped it.
        Cancelled = "cancelled",
    }
}

codes! {
    /// Which trap, quota or error ended a run.
    #[non_exhaustive]
    Cause {
        /// Trap: an `unreachable` instruction, as after a panic or an abort.
        Unreachable = "unreachable",
        /// Trap: an access outside a memory or a table.
        OutOfBounds = "out-of-bounds",
        /// Trap: a division by zero, or a conversion that overflows.
        Arithmetic = "arithmetic",
        /// Trap: a call through a null or mistyped function pointer.
        BadCall = "bad-call",
        /// Trap: a breach of the rules for calling the host or being called by it.
        Abi = "abi",
        /// Trap: an exception that nothing caught.
        Exception = "exception",
        /// Trap: a call of an import that no host provides. The result's message names it.
        MissingImport = "missing-import",
        /// Trap: every process waits for another.
        Deadlock = "deadlock",
        /// Quota: processes.
        Processes = "processes",
        /// Quota: stdout, stderr and the result.
        Output = "output",
        /// Quota: what one call between guest and host carries.
        Transfer = "transfer",
        /// Quota: bytes captured.
        Read = "read",
        /// Quota: bytes in writable trees.
        Scratch = "scratch",
        /// Quota: files, folders and links made.
        Nodes = "nodes",
        /// Quota: open handles.
        Handles = "handles",
        /// Quota: observations and events.
        Record = "record",
        /// Quota: random bytes.
        Random = "random",
        /// Quota: host operations.
        Operations = "operations",
        /// Quota: HTTP requests, and their bodies.
        Http = "http",
        /// Out of fuel: instantiation passed its own allowance.
        Instantiation = "instantiation",
        /// Error: the tool's result is not valid JSON.
        BadOutput = "bad-output",
        /// Error: the verifier's result is not a verdict.
        BadVerdict = "bad-verdict",
    }
}

codes! {
    /// A verifier's answer.
    Decision {
        /// The submission is right.
        Pass = "pass",
        /// The submission is wrong.
        Fail = "fail",
        /// The verifier cannot tell.
        Undecided = "undecided",
    }
}

codes! {
    /// What a guest tried.
    #[non_exhaustive]
    Action {
        /// To open a file or a folder.
        Open = "open",
        /// To list a folder.
        List = "list",
        /// To look at a path without opening it. Kept only when denied.
        Look = "look",
        /// To make, alter, move or remove a path. Kept only when denied.
        Change = "change",
        /// To grow a memory or a table. Kept only when denied.
        Grow = "grow",
        /// To use a socket, a name lookup or HTTP.
        Connect = "connect",
        /// To call another tool.
        Call = "call",
    }
}

codes! {
    /// The rule that refused a guest.
    #[non_exhaustive]
    Denial {
        /// The path is under no mount.
        NotMounted = "not-mounted",
        /// The mount is read-only.
        ReadOnly = "read-only",
        /// The path, or a link on it, leads out of its mount.
        Escape = "escape",
        /// The path is a device, pipe or socket.
        Special = "special",
        /// It would pass the memory limit.
        Memory = "memory",
        /// Sockets are never granted.
        Socket = "socket",
        /// HTTP to that origin, with that method, was not granted.
        Http = "http",
        /// The origin's name resolves to a private address.
        Private = "private",
        /// The fixtures have no response to that request.
        NoFixture = "no-fixture",
        /// The tool was not granted, or no more calls are.
        Tool = "tool",
    }
}
