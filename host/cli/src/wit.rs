//! The plugin contract and the WASI packages that it uses, for toolchains that read WIT from files.

use std::path::Path;
use std::{fs, io};

macro_rules! embed {
    ($($path:literal),* $(,)?) => {
        &[$(($path, include_str!(concat!("../wit/", $path)))),*]
    };
}

const FILES: &[(&str, &str)] = embed![
    "README.md",
    "deps/cli.wit",
    "deps/clocks.wit",
    "deps/filesystem.wit",
    "deps/http.wit",
    "deps/io.wit",
    "deps/random.wit",
    "deps/sockets.wit",
    "plugin.wit",
];

/// Writes `plugin.wit` and `deps/` into a folder, which is made if need be.
pub(crate) fn write(folder: &Path) -> io::Result<()> {
    fs::create_dir_all(folder.join("deps"))?;
    FILES.iter().try_for_each(|(path, text)| fs::write(folder.join(path), text))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_file_is_left_out() {
        let names = |folder: &Path| {
            let entries =
                ["", "deps"].iter().flat_map(|sub| fs::read_dir(folder.join(sub)).unwrap());
            let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name()).collect();
            names.sort();
            names
        };
        let folder = tempfile::tempdir().unwrap();
        write(folder.path()).unwrap();
        assert_eq!(names(folder.path()), names(&Path::new(env!("CARGO_MANIFEST_DIR")).join("wit")));
    }
}
