//! The bytes of each step, as Python's `msgpack` encodes the forms in `docs/internals/transcript.md`.

use fumehood_format::{BlobRef, Kind, Response, RunId};

use super::*;
use crate::file::Errno;

/// `D` stands for a digest whose every byte is 7.
#[test]
#[rustfmt::skip]
fn each_step_has_its_bytes() {
    let (node, digest, done) = (NodeId(1), BlobId([7; 32]), Ok::<(), Errno>(()));
    let stat = Stat { kind: Kind::Dir, inode: 1, links: 2, size: 3, accessed: 4, modified: 5, changed: 6 };
    let options = OpenOptions {
        follow: true, create: false, exclusive: false, truncate: true, directory: false, read: true, write: false,
    };
    let headers = vec![("k".to_owned(), vec![b'v', 200])];
    let body = BlobRef { digest, size: 1 };
    let response = HttpAnswer::Response(Response { body, headers: vec![("k".into(), "v".into())], status: 200 });
    let (run, refused) = (Called::Run(RunId([7; 32])), Called::Refused("no".into()));
    for (step, wanted) in [
        (Step::Done(300), "cd012c"),
        (Step::Clock { now: 1000 }, "92a5636c6f636bcd03e8"),
        (Step::Wait { now: 5, ready: &[0, 2] }, "93a47761697405920002"),
        (Step::Random { seed: u64::MAX, length: 8 }, "93a672616e646f6dcfffffffffffffffff08"),
        (Step::Refused { bytes: 65536 }, "92a772656675736564ce00010000"),
        (Step::Stdin { length: 3 }, "92a5737464696e03"),
        (Step::Output { channel: Channel::Stderr, digest }, "92a6737464657272D"),
        (Step::Read { node, digest: None, offset: 0, length: 4 }, "95a47265616401c00004"),
        (Step::Write { node, offset: 2, digest }, "94a577726974650102D"),
        (Step::Stat(stat), "92a47374617497a3646972010203040506"),
        (Step::NewName { folder: node, name: "b" }, "9201a162"),
        (Step::Path { operation: PathOperation::Open(options), base: node, path: "a", result: &Ok::<_, Errno>(node) }, "9492a46f70656e97c3c2c2c3c2c3c201a16181a24f6b01"),
        (Step::Path { operation: PathOperation::Find { follow: true }, base: node, path: "a", result: &Err::<(), _>(Errno::NoEntry) }, "9492a466696e64c301a16181a3457272a86e6f2d656e747279"),
        (Step::Path { operation: PathOperation::ReadLink, base: node, path: "a", result: &Ok::<_, Errno>("b") }, "94a9726561642d6c696e6b01a16181a24f6ba162"),
        (Step::Path { operation: PathOperation::List, base: node, path: "a", result: &Ok::<_, Errno>([("b", node)]) }, "94a46c69737401a16181a24f6b9192a16201"),
        (Step::Path { operation: PathOperation::SetSize(9), base: node, path: "a", result: &done }, "9492a87365742d73697a650901a16181a24f6bc0"),
        (Step::Path { operation: PathOperation::SetTimes([NewTime::Keep, NewTime::At(1)]), base: node, path: "a", result: &done }, "9492a97365742d74696d657392a46b65657081a261740101a16181a24f6bc0"),
        (Step::Path { operation: PathOperation::Symlink("b"), base: node, path: "a", result: &done }, "9492a773796d6c696e6ba16201a16181a24f6bc0"),
        (Step::Path { operation: PathOperation::CreateDir, base: node, path: "a", result: &done }, "94aa6372656174652d64697201a16181a24f6bc0"),
        (Step::Path { operation: PathOperation::Link, base: node, path: "a", result: &done }, "94a46c696e6b01a16181a24f6bc0"),
        (Step::Path { operation: PathOperation::Rename, base: node, path: "a", result: &done }, "94a672656e616d6501a16181a24f6bc0"),
        (Step::Path { operation: PathOperation::RemoveFile, base: node, path: "a", result: &done }, "94ab72656d6f76652d66696c6501a16181a24f6bc0"),
        (Step::Path { operation: PathOperation::RemoveDir, base: node, path: "a", result: &done }, "94aa72656d6f76652d64697201a16181a24f6bc0"),
        (Step::Socket { target: "tcp" }, "92a6736f636b6574a3746370"),
        (Step::Request { number: 0, method: "GET", url: "u", headers: &headers, granted: true }, "96a77265717565737400a3474554a1759192a16b9276ccc8c3"),
        (Step::Send { number: 0, body: digest }, "93a473656e6400D"),
        (Step::Answer(&response), "81a8726573706f6e73659392D019192a16ba176ccc8"),
        (Step::Answer(&HttpAnswer::NoFixture), "aa6e6f2d66697874757265"),
        (Step::Response { number: 0, offset: 1, length: 2 }, "94a8726573706f6e7365000102"),
        (Step::Tools, "a5746f6f6c73"),
        (Step::Call { request: digest }, "92a463616c6cD"),
        (Step::Called(&run), "81a372756eD"),
        (Step::Called(&refused), "81a772656675736564a26e6f"),
        (Step::Start { request: digest, program: digest }, "93a57374617274DD"),
        (Step::End { process: 1, outcome: "trap", exit_code: 134 }, "94a3656e6401a474726170cc86"),
        (Step::PipeRead { pipe: 0, length: 2 }, "93a9706970652d726561640002"),
        (Step::PipeWrite { pipe: 0, digest }, "93aa706970652d777269746500D"),
        (Step::Path { operation: PathOperation::IsExecutable, base: node, path: "a", result: &Ok::<_, Errno>(true) }, "94ad69732d65786563757461626c6501a16181a24f6bc3"),
        (Step::Path { operation: PathOperation::SetExecutable(true), base: node, path: "a", result: &done }, "9492ae7365742d65786563757461626c65c301a16181a24f6bc0"),
    ] {
        let mut bytes = Vec::new();
        step.encode(&mut bytes);
        let hex: String = bytes.iter().map(|byte| format!("{byte:02x}")).collect();
        assert_eq!(hex, wanted.replace('D', &format!("c420{digest}")));
    }
}
