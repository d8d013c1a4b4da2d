//! The assembling step of `cc`: LLVM with its headers and libraries, and the driver that starts it.

use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use fumehood_languages::{CC_DRIVER, CC_FILES};
use fumehood_record::{Outcome, Source, Store};
use fumehood_runtime::{Guest, Mount};

use crate::assembly::{Assembled, Member, Parts};
use crate::environment::Environment;
use crate::error::{Context, Error, Result};
use crate::{archive, embedded, files};

/// The standards for which `bits/stdc++.h` is precompiled.
const PRECOMPILED: [&str; 2] = ["gnu++17", "gnu++20"];

pub(super) fn assemble(env: &Environment<'_>, parts: &Parts<'_>) -> Result<Assembled> {
    let package = parts.unpacked.join("package/gen");
    let usr = parts.work.join("usr");
    let sysroot = usr.join("cc");
    File::open(package.join("llvm-resources.tar"))
        .and_then(|tar| archive::untar(BufReader::new(tar), |_| true, &sysroot))
        .context("cannot unpack the compiler's headers")?;
    embedded::unpack(&CC_FILES, &usr)?;

    let binary = files::read(&package.join("llvm.core.wasm"))?;
    let mut llvm = Member::new(Guest::from_bytes("llvm", binary)?);
    llvm.folders.insert("/usr/cc".to_owned(), sysroot.clone());
    env.progress.note("compiling clang for this machine, which takes a few minutes the first time");
    env.runtime.prepare(&llvm.guest, &*env.progress.watch())?;

    let store = Store::open(&parts.work.join("store"))?;
    let clang = Clang { env, llvm: &llvm, store: &store, into: &sysroot.join("driver") };
    clang.make("folder.o", "c", &["-c", "/usr/cc/driver/folder.c"])?;
    clang.make("overflow.o", "c", &["-c", "/usr/cc/driver/overflow.c"])?;
    clang.make("exceptions.o", "c++", &["-c", "/usr/cc/driver/exceptions.cpp"])?;
    for standard in PRECOMPILED {
        let options = [
            &format!("-std={standard}"),
            "-fpch-instantiate-templates",
            "-Xclang",
            "-fno-pch-timestamp",
            "-xc++-header",
            "/usr/cc/driver/precompiled.h",
        ];
        clang.make(&format!("{standard}.pch"), "c++", &options)?;
    }

    let driver = zstd::decode_all(CC_DRIVER).context("cannot unpack the compiler's driver")?;
    let driver = Member::new(Guest::from_bytes(&parts.manifest.name, driver)?);
    env.runtime.prepare(&driver.guest, &*env.progress.watch())?;
    Ok(Assembled { members: vec![llvm, driver], ..Assembled::default() })
}

/// The compiler, run in the sandbox to make its own files.
struct Clang<'a> {
    env: &'a Environment<'a>,
    llvm: &'a Member,
    store: &'a Store,
    /// The host folder that gets what it makes.
    into: &'a Path,
}

impl Clang<'_> {
    /// Makes one file, with the options that the driver gives to a source of this language.
    fn make(&self, name: &str, language: &str, options: &[&str]) -> Result<()> {
        let config = format!("--config=/usr/cc/driver/{language}.cfg");
        let output = format!("/out/{name}");
        let args = [&["clang", &config, "-O2", "-o", &output], options].concat();
        let mut call = self.llvm.call();
        call.args = args.into_iter().map(String::from).collect();
        call.mounts.push(Mount::scratch("/out"));

        let run = self.env.runtime.run(self.store, call, self.env.progress.watch())?;
        let made = run.record.result.changes.get(&output).and_then(|change| change.content());
        match (run.record.result.outcome, made) {
            (Outcome::Ok, Some(made)) => {
                files::replace(&self.into.join(name), &self.store.blob(made)?.to_vec()?)
            }
            (Outcome::Cancelled, _) => Err(Error::Cancelled),
            _ => {
                let why = run.error().unwrap_or_default();
                Err(Error::Host(format!("clang cannot make {name}: {why}\n{}", run.stderr)))
            }
        }
    }
}
