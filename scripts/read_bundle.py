"""Check a bundle's container and encoding, and print its run ids. Written from docs/internals/format.md."""

import sys
from pathlib import Path
from typing import Any

import msgpack
import zstandard
from blake3 import blake3

# The keys of each fixed map, by its place: `x*` is an item of `x`, and `a|b` is a choice.
SCHEMA = """run: observed request result; limits: memory output read scratch; mounts*: access kind;
request: args? clock env? folders? guest http? input? limits mounts? profile seed tool? toolbox?;
observed: calls? exchanges? executable? files? listings? lookups? paid? programs? stdin?
stdin_ended? tools? unloadable?; files*: found; paid*: fuel setup;
calls*: run|refused; exchanges*: answer body? headers? method url; answer: response;
listings*: found; response: body headers status; lookups*: file|symlink; changes*: file|symlink;
file: content from?; result: cause? changes? events? executable? exit_code? message? operations
outcome output? stderr? stdout? transcript verdict?;
events*: action count denial? failed? target?;
budget: fuel stack timeout_us; omission: blobs command release;
collection: documents? kind name runs; documents*: content kind;
receipt: backtrace? budget engine fuel fuel_exact? guest labels? peak_memory run started_us wall_us
"""
FIELDS = {at[:-1]: names for at, *names in map(str.split, SCHEMA.split(";"))}
FOLLOWERS = {"^": "R", "R": "E", "E": "ERCOB", "C": "COB", "O": "OB", "B": "B"}
MALFORMED = ValueError, TypeError, LookupError, AttributeError, RecursionError


def need(ok: object, problem: str) -> None:
    if not ok:
        raise ValueError(problem)


def canonical(v: Any, at: str, refs: set[tuple[bytes, int]]) -> Any:
    """Return `v` with its keys checked and sorted, and add its blob references to `refs`."""
    if isinstance(v, list):
        return [canonical(item, at + "*", refs) for item in v]
    if not isinstance(v, dict):
        is_flag = v is True or (v is False and at == "executable*")
        need(is_flag or type(v) in (str, bytes) or (type(v) is int and v >= 0), f"bad {at} type")
        return v
    if names := FIELDS.get(at):
        due = [
            n.rstrip("?") for n in names if n[-1] != "?" or v.get(n[:-1], "") not in ("", [], {})
        ]
        ok = len(v) == len(due) and all(v.keys() & n.split("|") for n in due)
        need(ok, f"unknown, missing or empty field in {at}")
    elif isinstance(v.get("digest"), bytes):
        need(len(v) == 2 and type(v.get("size")) is int, "bad blob reference")
        if at != "folders*":
            refs.add((v["digest"], v["size"]))
    return {k: canonical(v[k], k if names else at + "*", refs) for k in sorted(v, key=str.encode)}


def read(file: bytes) -> list[bytes]:
    need(file[:12] in (b"fumehood\0\0\0\1", b"fumehood\0\0\0\2"), "not a bundle of format 1 or 2")
    need(blake3(file[:-32]).digest() == file[-32:], "wrong trailer")
    size, stream, data, at = int.from_bytes(file[12:20]), file[20:-32], bytearray(), 0
    need(size <= 2 << 30, "declares more than 2 GiB")
    zstd = zstandard.ZstdDecompressor(max_window_size=128 << 20)
    frame = zstd.decompressobj()
    while at < len(stream) and len(data) <= size:  # In small steps, to stop near the declared size.
        frame = zstd.decompressobj() if frame.eof else frame
        data += frame.decompress(step := stream[at : at + 256])
        at += len(step) - len(frame.unused_data)
    need(frame.eof and len(data) == size, "the stream is cut short or not of the declared size")
    runs, awaited = list[bytes](), set[bytes]()
    refs, blobs, last, at = set[tuple[bytes, int]](), set[tuple[bytes, int]](), "^", 0
    while at < size:
        kind, digest = chr(data[at]), bytes(data[at + 1 : at + 33])
        length = int.from_bytes(data[at + 33 : at + 41])
        body, at = data[at + 41 : at + 41 + length], at + 41 + length
        need(at <= size, "an entry is cut short")
        need(kind in FOLLOWERS[last], "unknown or misplaced entry")
        if (last := kind) == "B":
            need(blake3(body).digest() == digest, "wrong blob digest")
            need((digest, length) not in blobs, "a blob comes twice")
            blobs.add((digest, length))
            continue
        if kind == "O":
            left_out = set[tuple[bytes, int]]()
            again = msgpack.packb(canonical(msgpack.unpackb(body), "omission", left_out))
            need(again == body and blake3(body).digest() == digest, "wrong omission")
            need(not left_out & blobs, "a blob is left out twice")
            blobs |= left_out
            continue
        what = {"R": "run", "E": "receipt", "C": "collection"}[kind]
        again = msgpack.packb(value := canonical(msgpack.unpackb(body), what, refs))
        need(again == body, f"{what} is not canonically encoded")
        hashed = blake3(again, derive_key_context=f"fumehood 1 {what}").digest()
        need(hashed == digest, f"wrong {what} digest")
        if kind == "R":
            need(digest not in runs and length <= 128 << 20, "a record is repeated or too large")
            runs.append(digest)
            found = [
                path for path, it in value["observed"].get("files", {}).items() if "found" in it
            ]
            for folder, owner in value["request"].get("folders", {}).items():
                if any(path.startswith(folder + "/") for path in found):
                    refs.add((owner["digest"], owner["size"]))
            awaited |= {c["run"] for c in value["observed"].get("calls", []) if "run" in c}
        elif kind == "C":
            need(set(value["runs"]) <= set(runs), "a collection names a run that is missing")
        else:
            need(value["run"] == runs[-1], "a receipt is of another run")
    need(last in "ECOB" and awaited <= set(runs), "a record, a receipt or a child run is missing")
    need(blobs == refs, "the blobs are not exactly those referred to")
    return runs


if __name__ == "__main__":
    try:
        need(len(sys.argv) == 2, "usage: read_bundle.py BUNDLE")
        print(*(run.hex() for run in read(Path(sys.argv[1]).read_bytes())), sep="\n")
    except (OSError, zstandard.ZstdError, *MALFORMED) as error:
        sys.exit(f"read_bundle: {str(error) or type(error).__name__}")
