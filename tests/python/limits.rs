//! Python at the sandbox's limits, and at what it does not support.

use std::net::TcpListener;

use serde_json::json;

use super::Sandbox;

#[test]
fn memoised_recursion_goes_ten_thousand_deep() {
    let Some(sandbox) = Sandbox::new() else { return };
    let code = "import functools

def memoise(function):
    known = {}
    def wrapper(*args):
        if args not in known:
            known[args] = function(*args)
        return known[args]
    return wrapper

for decorate in functools.cache, functools.lru_cache(100), memoise:
    plain = decorate(lambda n: n and 1 + plain(n - 1))
    best = decorate(lambda n: n and 1 + max(best(m) for m in [n - 1]))
    print(plain(10_000), best(10_000))";
    sandbox.run(code).prints(&"10000 10000\n".repeat(3));
}

#[test]
fn runaway_recursion_is_a_short_error() {
    let Some(sandbox) = Sandbox::new() else { return };
    for code in [
        "def f(): g()\ndef g(): f()\nf()",
        "import functools\n@functools.cache\ndef f(n): f(n + 1)\nf(0)",
        "import functools, sys; sys.setrecursionlimit(10**9)\n@functools.cache\ndef f(n): f(n + 1)\nf(0)",
        "class A:\n  def __getattr__(self, name): return self.other\nA().x",
        "class A:\n  def __repr__(self): return f'{self!r}'\nprint(A())",
    ] {
        let ran = sandbox.run(code).ends("error").has("error", "RecursionError");
        let ran =
            ran.has("stderr", "in <module>").has("stderr", "frames in the middle are not shown");
        assert!(ran.text("stderr").len() < 10_000);
    }
}

#[test]
fn a_long_chain_of_objects_is_freed() {
    let Some(sandbox) = Sandbox::new() else { return };
    let code = "class Node:
    def __init__(self, next): self.next = next
head = None
for _ in range(500_000): head = Node([head])
head = None
print('freed')";
    sandbox.run(code).prints("freed\n");
}

#[test]
fn output_so_far_survives_every_limit() {
    let Some(sandbox) = Sandbox::new() else { return };
    let stopped = |rest: &str, options: &[&str], outcome: &str| {
        let code = format!("print('so far', end='')\n{rest}");
        sandbox.call(&json!({"code": code}), options).ends(outcome).has("stdout", "so far")
    };
    stopped("while True: pass", &["--fuel", "100M"], "out-of-fuel").has("error", "--fuel");
    stopped("while True: print('x' * 99)", &["--max-output", "64KiB"], "quota");
    stopped("import os; os.abort()", &[], "trap");
    for bomb in ["a = []\nwhile True: a.append([0] * 99)", "a = 'x'\nwhile True: a += a"] {
        let ran = stopped(bomb, &["--memory", "128MiB"], "out-of-memory").has("error", "--memory");
        // Where small objects have taken every byte, Python has no room to note the line.
        let line = if bomb.contains("append") { "" } else { "line 3, in <module>" };
        ran.has("stderr", line).has("stderr", "MemoryError");
    }
}

#[test]
fn a_long_write_is_not_cut() {
    let Some(sandbox) = Sandbox::new() else { return };
    assert_eq!(sandbox.run("print('x' * 3_000_000)").ends("ok").text("stdout").len(), 3_000_001);
}

#[test]
fn what_the_sandbox_lacks_is_not_blamed_on_the_code() {
    let Some(sandbox) = Sandbox::new() else { return };
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = server.local_addr().unwrap();
    let fetch = |scheme| format!("import urllib.request as r; r.urlopen('{scheme}://{address}')");
    for (code, what) in [
        ("import torch", "native extensions"),
        ("import bz2; bz2.compress(b'')", "native extensions"),
        ("import ctypes", "native extensions"),
        ("import os; os.fork()", "multiprocessing"),
        ("import multiprocessing; multiprocessing.Pool(2)", "multiprocessing"),
        ("import concurrent.futures as f; f.ProcessPoolExecutor()", "multiprocessing"),
        ("import hashlib; hashlib.pbkdf2_hmac", "native extensions"),
        ("import os; os.mkfifo('a')", "named pipes"),
        ("import socket; socket.socket()", "sockets"),
        (&fetch("http"), "sockets"),
        (&fetch("https"), "sockets"),
    ] {
        let ran = sandbox.run(code).ends("error").has("error", "not a fault of the code");
        let ran = ran.has("stderr", &format!("{what} are unsupported in this sandbox"));
        assert!(ran.text("error").starts_with("unsupported: "), "{code}");
        assert!(!ran.text("stderr").contains("<sandbox"), "{}", ran.text("stderr"));
    }
    sandbox.run("import tarfile; tarfile.open('a.xz', 'w:xz')").has("error", "unsupported: ");
    let own = sandbox.run("try: import numpy\nexcept ImportError: 1 / 0").ends("error");
    assert_eq!(own.text("error"), "ZeroDivisionError: division by zero");
    sandbox.run("import numpy").ends("error").has("error", "fumehood install python --scientific");
    sandbox.run("import networkx").ends("error").has("error", "fumehood install python --with");
}
