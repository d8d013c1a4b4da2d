//! Reading a command line of the kind that GCC takes.

use fumehood_sdk::{Context, Result, bail, ensure, fs, process};

/// The options that may have their value in the next argument, and are joined to it here.
const JOINED: [&str; 7] = ["-o", "-x", "-l", "-L", "-I", "-D", "-U"];
/// The options that have their value in the next argument, and keep it there.
const SEPARATE: [&str; 10] = [
    "-include",
    "-imacros",
    "-isystem",
    "-iquote",
    "-idirafter",
    "-MF",
    "-MT",
    "-MQ",
    "-Xclang",
    "-mllvm",
];
/// The options that mean nothing for one static Wasm file.
const IGNORED: [&str; 14] = [
    "-pipe",
    "-pthread",
    "-pie",
    "-no-pie",
    "-rdynamic",
    "-s",
    "-fPIC",
    "-fpic",
    "-fPIE",
    "-fpie",
    "-m64",
    "-fexceptions",
    "-fopenmp",
    "-Wno-format",
];
/// The same, by how they start.
const IGNORED_STARTS: [&str; 11] = [
    "-static",
    "-march=",
    "-mtune=",
    "-mavx",
    "-msse",
    "-mbmi",
    "-mfma",
    "-mpopcnt",
    "-flto",
    "-fstack-protector",
    "-fdiagnostics-color",
];

/// Where the work ends, from the earliest to the latest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Stage {
    Preprocess,
    Check,
    Assembly,
    Object,
    #[default]
    Link,
}

#[derive(Debug, PartialEq)]
pub(crate) enum Input {
    /// A file, or `-` for stdin, with its language as `-x` names it.
    Source { path: String, language: String },
    /// An argument for the linker, such as an object or a library.
    Linked(String),
}

/// What a command line asks for.
#[derive(Debug, Default)]
pub(crate) struct Job {
    pub(crate) stage: Stage,
    pub(crate) inputs: Vec<Input>,
    pub(crate) output: Option<String>,
    /// The value of `-std`.
    pub(crate) standard: Option<String>,
    /// The options that go to clang as they are.
    pub(crate) options: Vec<String>,
    /// Whether the program needs the C++ library.
    pub(crate) is_cxx: bool,
    /// Whether `-m32` says that the code expects `long` to have 32 bits.
    pub(crate) expects_32_bits: bool,
    /// Whether `-w` turns warnings off.
    pub(crate) is_quiet: bool,
    /// Whether `-g` asks to keep the names of functions.
    pub(crate) keeps_names: bool,
    /// Whether it has an option such as `--version`.
    pub(crate) asks_about_compiler: bool,
}

impl Job {
    /// Reads the arguments of `cc`, or of `c++`, which takes a `.c` file for C++.
    pub(crate) fn parse(as_cxx: bool, args: &[String]) -> Result<Self> {
        let mut job = Self { is_cxx: as_cxx, ..Self::default() };
        let mut chosen_language = None;
        let mut args = args.iter();
        while let Some(arg) = args.next() {
            let mut value = || args.next().with_context(|| format!("{arg} needs a value"));
            let arg = if JOINED.contains(&arg.as_str()) {
                format!("{arg}{}", value()?)
            } else {
                arg.clone()
            };
            if SEPARATE.contains(&arg.as_str()) {
                job.options.extend([arg, value()?.clone()]);
            } else if arg == "-Xlinker" {
                job.inputs.push(Input::Linked(value()?.clone()));
            } else if let Some(language) = arg.strip_prefix("-x") {
                chosen_language = Some(language.to_owned()).filter(|name| name != "none");
            } else if arg.starts_with('-') && arg != "-" {
                job.add_option(arg)?;
            } else {
                job.add_file(&arg, chosen_language.as_deref(), as_cxx)?;
            }
        }
        if let Some(output) = &job.output {
            let plain = |path: &str| path.trim_start_matches("./").to_owned();
            let is_input = job.sources().any(|path| path != "-" && plain(path) == plain(output));
            ensure!(!is_input, "the output {output} is also an input file");
            let is_one = job.stage == Stage::Link || job.sources().count() <= 1;
            ensure!(is_one, "-o names one file, and there would be several; leave it out");
        }
        Ok(job)
    }

    fn add_file(&mut self, path: &str, chosen: Option<&str>, as_cxx: bool) -> Result<()> {
        let by_name = match path.rsplit_once('.').map_or("", |(_, extension)| extension) {
            "c" | "i" if !as_cxx => Some("c"),
            "h" if !as_cxx => Some("c-header"),
            "c" | "i" | "ii" | "cc" | "cp" | "cpp" | "cxx" | "c++" | "C" | "CPP" => Some("c++"),
            "h" | "hh" | "hpp" | "hxx" => Some("c++-header"),
            "s" | "S" => Some("assembler-with-cpp"),
            _ if path == "-" => Some(if as_cxx { "c++" } else { "c" }),
            _ => None,
        };
        let path = anchored(path);
        let input = match chosen.or(by_name) {
            None => Input::Linked(path),
            Some(language) => {
                self.is_cxx |= language == "c++";
                Input::Source { path, language: language.to_owned() }
            }
        };
        self.inputs.push(input);
        Ok(())
    }

    fn add_option(&mut self, option: String) -> Result<()> {
        let starts = |start: &&str| option.starts_with(start);
        match option.as_str() {
            "-c" => self.stage = self.stage.min(Stage::Object),
            "-S" => self.stage = self.stage.min(Stage::Assembly),
            "-fsyntax-only" => self.stage = self.stage.min(Stage::Check),
            "-E" => self.stage = Stage::Preprocess,
            "-M" | "-MM" => {
                self.stage = Stage::Preprocess;
                self.options.push(option);
            }
            "-m32" => self.expects_32_bits = true,
            "-w" => self.is_quiet = true,
            "-lstdc++" | "-lc++" => self.is_cxx = true,
            "-shared" => {
                bail!("shared libraries are not supported; link the objects into the program")
            }
            _ if starts(&"-fsanitize=") => {
                bail!("sanitizers are not supported; leave out {option}")
            }
            _ if IGNORED.contains(&option.as_str()) || IGNORED_STARTS.iter().any(starts) => {}
            _ if starts(&"-g") => self.keeps_names = true,
            _ if starts(&"-o") => self.output = Some(anchored(&option[2..])),
            _ if starts(&"-I") => self.options.push(format!("-I{}", anchored(&option[2..]))),
            _ if starts(&"-L") => {
                self.inputs.push(Input::Linked(format!("-L{}", anchored(&option[2..]))))
            }
            _ if starts(&"-l") => self.inputs.push(Input::Linked(option)),
            _ if starts(&"-Wl,") => {
                self.inputs
                    .extend(option.split(',').skip(1).map(|word| Input::Linked(word.into())));
            }
            _ if ["-std=", "--std="].iter().any(starts) => {
                self.standard = option.split_once('=').map(|(_, name)| name.to_owned());
            }
            _ => {
                self.asks_about_compiler |=
                    ["-v", "--version", "--help", "-dump", "-print"].iter().any(starts);
                self.options.push(option);
            }
        }
        Ok(())
    }

    fn sources(&self) -> impl Iterator<Item = &String> {
        self.inputs.iter().filter_map(|input| match input {
            Input::Source { path, .. } => Some(path),
            Input::Linked(_) => None,
        })
    }

    /// Whether it makes a program of one source file and the standard libraries.
    pub(crate) fn has_one_unit(&self) -> bool {
        let brings_code = |input: &&Input| match input {
            Input::Source { .. } => true,
            Input::Linked(argument) => {
                argument.starts_with("-L") || argument.ends_with(".o") || argument.ends_with(".a")
            }
        };
        self.stage == Stage::Link && self.inputs.iter().filter(brings_code).count() == 1
    }

    /// The file that a source becomes if nothing is linked.
    pub(crate) fn output_of(&self, source: &str) -> Option<String> {
        let stem = stem(source);
        self.output.clone().or(match self.stage {
            Stage::Object => Some(format!("{stem}.o")),
            Stage::Assembly => Some(format!("{stem}.s")),
            _ => None,
        })
    }
}

/// A file's name, without its folder and its extension.
pub(crate) fn stem(path: &str) -> &str {
    let name = path.rsplit('/').next().unwrap_or(path);
    name.rsplit_once('.').map_or(name, |(stem, _)| stem)
}

/// A variable of this process.
pub(crate) fn variable(name: &str) -> Option<String> {
    process::vars().into_iter().find_map(|(key, value)| (key == name).then_some(value))
}

/// Whether the root has this name. It is listed, since looking for a name there would be a denial.
pub(crate) fn is_in_root(name: &str) -> bool {
    fs::read_dir("/").unwrap_or_default().iter().any(|entry| entry.name == name)
}

/// A path that clang cannot mistake. It would take `tmp/a.c` for `/tmp/a.c`, since /tmp exists.
pub(crate) fn anchored(path: &str) -> String {
    let first = path.trim_start_matches("./").split('/').next().unwrap_or_default();
    let is_doubtful = first == ".." || is_in_root(first);
    match variable("PWD").filter(|_| is_doubtful) {
        Some(folder) => format!("{folder}/{path}"),
        None => path.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(line: &str) -> Result<Job> {
        Job::parse(false, &line.split(' ').map(String::from).collect::<Vec<_>>())
    }

    #[test]
    fn a_usual_command_line_is_taken_apart() {
        let job =
            parse("-O2 -static -std=c++17 -D N=1 -o out a.c -x c++ - -x none b.o -l m").unwrap();
        let source = |path: &str, language: &str| Input::Source {
            path: path.into(),
            language: language.into(),
        };
        let linked = |argument: &str| Input::Linked(argument.into());
        assert_eq!(
            job.inputs,
            [source("a.c", "c"), source("-", "c++"), linked("b.o"), linked("-lm")]
        );
        assert_eq!(job.options, ["-O2", "-DN=1"]);
        assert_eq!(job.output.as_deref(), Some("out"));
        assert_eq!(job.standard.as_deref(), Some("c++17"));
        assert!(job.is_cxx && !job.has_one_unit());
        assert!(parse("a.c -lm").unwrap().has_one_unit());
    }

    #[test]
    fn a_mistake_is_named() {
        for (line, why) in [
            ("a.c -o", "-o needs a value"),
            ("a.c -o a.c", "is also an input"),
            ("a.c -o ./a.c", "is also an input"),
            ("-c a.c b.c -o a.o", "there would be several"),
        ] {
            assert!(parse(line).unwrap_err().to_string().contains(why), "{line}");
        }
    }
}
