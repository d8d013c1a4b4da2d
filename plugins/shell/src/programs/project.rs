//! The console scripts of the Python project around the working folder, which counts as installed.

use std::path::Path;

use fumehood_sdk::fs;

use super::granted::is_program;
use super::launch::Launch;
use crate::files;

/// The files that may list scripts, each with the section that does.
const LISTS: [(&str, &str); 2] =
    [("pyproject.toml", "[project.scripts]"), ("setup.cfg", "[options.entry_points]")];

/// A Python that runs the script of this name, if the project has one.
pub(crate) fn console_script(folder: &Path, name: &str, args: &[String]) -> Option<Launch> {
    if !is_program("python3") {
        return None;
    }
    let folders = folder.ancestors().filter_map(Path::to_str).filter(|folder| *folder != "/");
    let target = folders.flat_map(|folder| LISTS.map(|list| (folder, list))).find_map(
        |(folder, (file, section))| {
            let path = Some(files::join(folder, file)).filter(|path| files::is_mounted(path))?;
            target_in(&fs::read_to_string(path).ok()?, section, name)
        },
    )?;
    let (module, function) = target.split_once(':')?;
    let code =
        format!("import sys, {module}; sys.argv[0] = {name:?}; sys.exit({module}.{function}())");
    Some(Launch::new("python3", &[&["-P".to_owned(), "-c".to_owned(), code], args].concat()))
}

/// The `module:function` of a line such as `name = "module:function [extra]"` in a section.
fn target_in(text: &str, section: &str, name: &str) -> Option<String> {
    let lines = text.lines().skip_while(|line| !line.trim_start().starts_with(section)).skip(1);
    lines.take_while(|line| !line.starts_with('[')).find_map(|line| {
        let line = line.split(['#', '[']).next()?.replace([' ', '\t', '"', '\''], "");
        let (key, target) = line.trim_start_matches("console_scripts=").split_once('=')?;
        (key == name).then(|| target.to_owned())
    })
}
