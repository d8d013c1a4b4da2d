"""The programs that the overhead benchmark compares with, each installed on first use."""

import ctypes
import os
import platform
import subprocess
import sys
import time
from pathlib import Path

from timing import ROOT, TARGET

HOME = ROOT / ".tools/peers"
WASMTIME = "48.0.12"
EXTISM = "1.41.0"

# An Extism plugin that returns its input.
ECHO = b"""(module
  (import "extism:host/env" "input_offset" (func $at (result i64)))
  (import "extism:host/env" "input_length" (func $size (result i64)))
  (import "extism:host/env" "output_set" (func $reply (param i64 i64)))
  (memory (export "memory") 17)
  (func (export "echo") (result i32) (call $reply (call $at) (call $size)) (i32.const 0)))"""


def wasmtime() -> Path:
    """The program that the variable WASMTIME names, or else one that is built from its source."""
    if "WASMTIME" in os.environ:
        return Path(os.environ["WASMTIME"])
    if not (HOME / "bin/wasmtime").exists():
        features = "run,cache,cranelift,component-model,parallel-compilation"
        install = ["cargo", "install", f"wasmtime-cli@{WASMTIME}", "--no-default-features"]
        places = ["--root", str(HOME), "--target-dir", str(TARGET)]
        subprocess.run([*install, "--features", features, *places], check=True)
    return HOME / "bin/wasmtime"


def b3sum() -> Path:
    if not (HOME / "bin/b3sum").exists():
        places = ["--root", str(HOME), "--target-dir", str(TARGET)]
        subprocess.run(["cargo", "install", "b3sum", *places], check=True)
    return HOME / "bin/b3sum"


def compiled(source: Path, native: bool = False) -> Path:
    """A C program, built by the clang that `scripts/guests c` installs."""
    built = HOME / source.with_suffix("" if native else ".wasm").name
    HOME.mkdir(exist_ok=True)
    usr = ROOT / ".tools/toolchains/clang/usr"
    libraries = usr / f"lib/{platform.machine()}-linux-gnu"
    variables = os.environ | {"LD_LIBRARY_PATH": str(libraries)}
    variables["PATH"] = f"{usr}/bin:{variables['PATH']}"
    target = ["-lm"] if native else ["--target=wasm32-wasi", f"--sysroot={usr}"]
    command = [usr / "lib/llvm-19/bin/clang", "-O2", "-ffp-contract=off", source, *target]
    subprocess.run([*map(str, command), "-o", built], check=True, env=variables)
    return built


class Extism:
    """Extism's own library, through its C interface."""

    def __init__(self) -> None:
        library = HOME / "extism/extism_sys/libextism_sys.so"
        if not library.exists():
            pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target"]
            subprocess.run([*pip, str(HOME / "extism"), f"extism-sys=={EXTISM}"], check=True)
        self.c = ctypes.CDLL(str(library))
        self.c.extism_compiled_plugin_new.restype = ctypes.c_void_p
        self.c.extism_plugin_new_from_compiled.restype = ctypes.c_void_p
        self.error = ctypes.byref(ctypes.c_char_p())
        size, none = ctypes.c_uint64(len(ECHO)), ctypes.c_uint64(0)
        made = self.c.extism_compiled_plugin_new(ECHO, size, None, none, True, self.error)
        self.compiled = ctypes.c_void_p(made)

    def microseconds(self, given: bytes, calls: int) -> float:
        """What a call takes in a fresh instance."""
        started = time.perf_counter()
        for _ in range(calls):
            made = self.c.extism_plugin_new_from_compiled(self.compiled, self.error)
            plugin = ctypes.c_void_p(made)
            failed = self.c.extism_plugin_call(plugin, b"echo", given, ctypes.c_uint64(len(given)))
            if failed or self.c.extism_plugin_output_length(plugin) != len(given):
                sys.exit("Extism's call failed")
            self.c.extism_plugin_free(plugin)
        return (time.perf_counter() - started) * 1e6 / calls
