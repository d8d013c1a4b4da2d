//! A folder to work in, with a store of its own, and the guests and data that tests share.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use serde_json::Value;
use tempfile::TempDir;

pub(crate) use crate::skipping::{left_out, optional, passed_over};

pub(crate) const BINARY: &str = env!("CARGO_BIN_EXE_fumehood");

/// A path in the checkout.
pub(crate) fn checkout(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").canonicalize().unwrap().join(path)
}

/// A folder that outlives the tests, for what is slow to build from these parts of the checkout. It is
/// emptied when they change, and no other process has it while the file is open.
pub(crate) fn kept(name: &str, sources: &[&str]) -> (PathBuf, fs::File) {
    let outer = Path::new(env!("CARGO_TARGET_TMPDIR")).join("kept").join(name);
    let (folder, stamp) = (outer.join("built"), outer.join("sources"));
    fs::create_dir_all(&folder).unwrap();
    let lock = fs::File::create(outer.join("lock")).unwrap();
    lock.lock().unwrap();
    let mut digest = blake3::Hasher::new();
    for (path, bytes) in sources.iter().flat_map(|source| files_in(&checkout(source))) {
        if !path.iter().any(|part| part == "__pycache__" || part == ".ruff_cache") {
            digest.update(&bytes);
        }
    }
    if !fs::read(&stamp).is_ok_and(|old| old == digest.finalize().as_bytes()) {
        fs::remove_dir_all(&folder).unwrap();
        fs::create_dir(&folder).unwrap();
        fs::write(stamp, digest.finalize().as_bytes()).unwrap();
    }
    (folder, lock)
}

/// The path of fixtures/guests/probe, built.
pub(crate) fn probe() -> &'static str {
    static PATH: LazyLock<String> = LazyLock::new(|| {
        let packed = fs::read(checkout("fixtures/guests/probe.wasm.zst")).unwrap();
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR"));
        let mut file = tempfile::NamedTempFile::new_in(folder).unwrap();
        zstd::stream::copy_decode(packed.as_slice(), &mut file).unwrap();
        file.persist(folder.join("probe.wasm")).unwrap();
        folder.join("probe.wasm").display().to_string()
    });
    &PATH
}

/// The arguments that run the probe on some steps, with these options.
pub(crate) fn steps(steps: &[&str], options: &[&str]) -> Vec<String> {
    let start = ["run", probe(), "steps"].map(String::from);
    let steps = steps.iter().map(|step| format!("steps={step}"));
    start.into_iter().chain(steps).chain(options.iter().map(|&option| option.into())).collect()
}

pub(crate) struct Lab {
    folder: TempDir,
}

pub(crate) struct Output {
    pub(crate) status: i32,
    pub(crate) bytes: Vec<u8>,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Lab {
    pub(crate) fn new() -> Self {
        let folder = TempDir::new().unwrap();
        fs::create_dir(folder.path().join("work")).unwrap();
        Self { folder }
    }

    /// A path in the folder that commands run in.
    pub(crate) fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.folder.path().join("work").join(name)
    }

    pub(crate) fn store(&self) -> PathBuf {
        self.folder.path().join("store")
    }

    pub(crate) fn write(&self, name: impl AsRef<Path>, contents: impl AsRef<[u8]>) -> &Self {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
        self
    }

    /// Copies a file of the checkout in, under its own name.
    pub(crate) fn fixture(&self, path: &str) -> &Self {
        let from = checkout("fixtures").join(path);
        self.write(from.file_name().unwrap(), fs::read(&from).unwrap())
    }

    /// Any program, in this lab's folder and environment. All labs share one compiled-code cache.
    pub(crate) fn program(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.path("")).env_clear().stdin(Stdio::null());
        command.env("FUMEHOOD_STORE", self.store()).env("FUMEHOOD", BINARY);
        command.env("FUMEHOOD_CACHE", Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache"));
        command.env("FUMEHOOD_PLUGINS", self.folder.path().join("plugins"));
        command.env("PATH", std::env::var_os("PATH").unwrap());
        command
    }

    pub(crate) fn command(&self, args: &[impl AsRef<OsStr>]) -> Command {
        let mut command = self.program(BINARY);
        command.args(args);
        command
    }

    pub(crate) fn fumehood(&self, args: &[impl AsRef<OsStr>]) -> Output {
        Output::of(&mut self.command(args))
    }

    /// Runs a shell script, in which `$FUMEHOOD` is the binary.
    pub(crate) fn shell(&self, script: &str) -> Output {
        Output::of(self.program("bash").args(["-c", script]))
    }

    /// The one line of JSON that a command prints with `--json`, whatever its status.
    #[track_caller]
    pub(crate) fn json(&self, args: &[impl AsRef<OsStr>]) -> Value {
        Output::of(self.command(&["--json"]).args(args)).json()
    }

    /// Exports the last run, and replays it in an empty lab. Returns how the replay compares.
    #[track_caller]
    pub(crate) fn replay_elsewhere(&self) -> String {
        let other = Self::new();
        let bundle = other.path("run.fume");
        self.fumehood(&["export", "last", "-o", bundle.to_str().unwrap()]).expect(0);
        let replay = other.fumehood(&["replay", "run.fume"]).expect(0).json();
        replay["replay"].as_str().unwrap().to_owned()
    }
}

impl Output {
    pub(crate) fn of(command: &mut Command) -> Self {
        command.output().unwrap().into()
    }

    #[track_caller]
    pub(crate) fn expect(self, status: i32) -> Self {
        assert_eq!(self.status, status, "{:.2000}\n{:.2000}", self.stdout, self.stderr);
        self
    }

    /// Asserts that stderr has some text.
    #[track_caller]
    pub(crate) fn says(self, text: &str) -> Self {
        assert!(self.stderr.contains(text), "{text:?} is not in {:.2000}", self.stderr);
        self
    }

    #[track_caller]
    pub(crate) fn json(&self) -> Value {
        match serde_json::from_str(&self.stdout) {
            Ok(value) => value,
            Err(error) => panic!("{error}: {:.2000}\n{:.2000}", self.stdout, self.stderr),
        }
    }

    pub(crate) fn json_lines(&self) -> Vec<Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}

impl From<std::process::Output> for Output {
    fn from(output: std::process::Output) -> Self {
        Self {
            status: output.status.code().unwrap_or(-1),
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
            bytes: output.stdout,
        }
    }
}

/// Every file under a folder, with its bytes, in order.
pub(crate) fn files_in(folder: &Path) -> Vec<(PathBuf, Vec<u8>)> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        match entry.file_type().unwrap() {
            kind if kind.is_dir() => files.extend(files_in(&entry.path())),
            kind if kind.is_file() => files.push((entry.path(), fs::read(entry.path()).unwrap())),
            _ => {}
        }
    }
    files.sort();
    files
}

pub(crate) fn holds(haystack: &[u8], needle: impl AsRef<[u8]>) -> bool {
    haystack.windows(needle.as_ref().len()).any(|window| window == needle.as_ref())
}
