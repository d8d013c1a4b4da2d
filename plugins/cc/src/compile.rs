//! Compiling one source file.

use fumehood_sdk::process::Stdio;
use fumehood_sdk::{Result, bail, fs};

use crate::arguments::{Job, Stage};
use crate::llvm::{self, OWN};
use crate::source::{Opening, Source};
use crate::{formats, widen};

const DEFAULT_CXX: &str = "gnu++20";
/// The checks that every program gets, in the types that unchecked.txt leaves to them.
const CHECKS: &str = "-fsanitize=signed-integer-overflow,unsigned-integer-overflow";
/// The further checks for a program whose `long` has only 32 bits.
const CHECKS_OF_LONG: &str = "-fsanitize=shift-exponent,implicit-integer-truncation";
/// How long clang may compute a constant at first. It tries that for each element of a global such as
/// `vector<int> next[1000000]`, for many seconds, unless the array is longer than this.
const FEW_STEPS: &str = "-fconstexpr-steps=20000";
/// The same for a program that needs more. It is GCC's limit.
const MANY_STEPS: &str = "-fconstexpr-steps=33554432";
/// What clang says when two things have one name.
const CLASHES: [&str; 3] = ["note: previous ", " is ambiguous", "note: expanded from macro"];

/// One way to compile a source.
#[derive(Clone, Copy)]
struct Attempt<'a> {
    job: &'a Job,
    source: &'a Source,
    output: Option<&'a str>,
    /// What is compiled in place of the source's own text.
    rewritten: Option<&'a [u8]>,
    /// The precompiled header to start from.
    header: Option<&'a str>,
    /// Whether the library's headers include no others that they can do without.
    is_sparing: bool,
    /// Whether it uses `long`, and that has 32 bits.
    has_narrow_long: bool,
    /// The option that limits the computing of constants.
    steps: &'static str,
}

/// What clang made of an attempt.
struct Compiled {
    succeeded: bool,
    diagnostics: String,
}

/// Compiles a source, and shows the diagnostics. It tries the best way first: with 64 bits for `long`,
/// and with shortcuts such as the precompiled header. Each can break a valid program, which then goes without.
pub(crate) fn compile(job: &Job, source: &Source, output: Option<&str>) -> Result<bool> {
    let mut attempt = Attempt {
        job,
        source,
        output,
        rewritten: None,
        header: None,
        is_sparing: false,
        has_narrow_long: false,
        steps: FEW_STEPS,
    };
    if job.stage == Stage::Preprocess || !matches!(&*source.language, "c" | "c++") {
        return attempt.run(&[])?.show(job);
    }
    let opening = source.opening();
    let header = precompiled_header(job, source).filter(|_| opening != Opening::Other);
    attempt.header = header.as_deref();

    let folders: Vec<&str> = job.options.iter().filter_map(|one| one.strip_prefix("-I")).collect();
    let first_long = |file: &Source| {
        let offset = widen::widen(&file.text).first_use.filter(|_| !job.expects_32_bits)?;
        Some(format!("{}:{}", file.name(), file.line_of(offset)))
    };
    let long_in_headers = source.own_headers(&folders).iter().find_map(first_long);
    // Other units would still take `long` for 32 bits.
    let may_widen = job.has_one_unit() && !job.expects_32_bits && long_in_headers.is_none();
    let widened = widen::widen(&source.text);
    let mut failed_wide = None;
    if may_widen && widened.text != source.text && !widened.has_stray_format {
        let wide = Attempt { rewritten: Some(&widened.text), ..attempt }.run_fully(opening)?;
        if wide.is_sound() {
            return wide.show(job);
        }
        failed_wide = Some(wide).filter(|wide| !wide.succeeded);
    }

    let narrow_long = first_long(source).or(long_in_headers);
    attempt.has_narrow_long = narrow_long.is_some();
    let compiled = attempt.run_fully(opening)?;
    if !compiled.succeeded {
        // Errors that only one of the two has are not the user's.
        let wide = failed_wide.filter(|wide| wide.errors() < compiled.errors());
        return wide.unwrap_or(compiled).show(job);
    }
    if !compiled.is_sound() {
        llvm::say(&compiled.diagnostics);
        output.map(fs::remove_file);
        bail!(
            "a format and its argument differ in width, which gives wrong numbers here; make them agree"
        );
    }
    if let Some(place) = narrow_long {
        llvm::say(&format!(
            "{place}: warning: long has 32 bits in this program, not 64; use long long, or add -m32 if 32 are enough\n"
        ));
    }
    compiled.show(job)
}

/// The precompiled `bits/stdc++.h`, if there is one for this standard and no option rules it out.
fn precompiled_header(job: &Job, source: &Source) -> Option<String> {
    let is_harmless = |option: &String| {
        ["-O", "-W", "-I", "-D", "-pedantic", "-fmax-errors", "-ferror-limit"]
            .iter()
            .any(|start| option.starts_with(start))
            && !["-Ofast", "-D_LIBCPP"].iter().any(|start| option.starts_with(start))
    };
    let year = match job.standard.as_deref().unwrap_or(DEFAULT_CXX).split_once("++")?.1 {
        "17" | "1z" => "17",
        "20" | "2a" => "20",
        _ => return None,
    };
    let fits = source.language == "c++" && job.options.iter().all(is_harmless);
    fits.then(|| format!("{OWN}/gnu++{year}.pch"))
}

impl Attempt<'_> {
    /// Compiles, and again without a shortcut if the errors may come from that.
    fn run_fully(self, opening: Opening) -> Result<Compiled> {
        let compiled = self.run_with_casts()?;
        let says = |text| !compiled.succeeded && compiled.diagnostics.contains(text);
        if self.steps == FEW_STEPS && (says("step limit") || says("-fconstexpr-steps")) {
            return Attempt { steps: MANY_STEPS, ..self }.run_fully(opening);
        }
        // One of the program's names may clash with one from a header that it did not ask for.
        let may_clash = says("/usr/cc/include/") && CLASHES.into_iter().any(says);
        if may_clash && opening == Opening::Library && !self.is_sparing {
            let sparing = Attempt { header: None, is_sparing: true, ..self }.run_fully(opening)?;
            return Ok(if sparing.errors() < compiled.errors() { sparing } else { compiled });
        }
        Ok(compiled)
    }

    /// Compiles, and again with casts if that makes arguments fit their formats.
    fn run_with_casts(&self) -> Result<Compiled> {
        let compiled = self.run(&[])?;
        if !compiled.succeeded || compiled.is_sound() {
            return Ok(compiled);
        }
        let text = self.rewritten.unwrap_or(&self.source.text);
        let located = Attempt { rewritten: Some(text), ..*self }.run(&formats::LOCATE)?;
        let text = formats::with_casts(text, self.source.name(), &located.diagnostics);
        let again = Attempt { rewritten: Some(&text), ..*self }.run(&[])?;
        Ok(if again.is_sound() { again } else { compiled })
    }

    fn run(&self, more: &[&str]) -> Result<Compiled> {
        let Self { job, source, .. } = self;
        let clang = llvm::command("clang")
            .args(self.defaults())
            .args(&job.options)
            .args(more.iter().copied());
        let mut clang = clang.args(["-x", &source.language]).stdout(Stdio::inherit());
        if let Some(output) = self.output {
            clang = clang.args(["-o", output]);
        }
        let ended = if source.path != "-" && self.rewritten.is_none() {
            clang.arg(&source.path).output()
        } else {
            let name = source.name().replace('\\', "\\\\").replace('"', "\\\"");
            let mut text = format!("#line 1 \"{name}\"\n").into_bytes();
            text.extend(self.rewritten.unwrap_or(&source.text));
            clang.args(["-iquote", source.folder(), "-"]).output_with(&text)
        };
        let ended = ended.map_err(llvm::missing)?;
        let diagnostics = String::from_utf8_lossy(&ended.stderr).into_owned();
        let succeeded = llvm::succeeded(&ended.ending).inspect_err(|_| llvm::say(&diagnostics))?;
        Ok(Compiled { succeeded, diagnostics })
    }

    /// The options that come before the user's.
    fn defaults(&self) -> Vec<String> {
        let is_cxx = self.source.language.starts_with("c++");
        let mut options = vec![format!("--config={OWN}/{}.cfg", if is_cxx { "c++" } else { "c" })];
        options.push(String::from(match self.job.stage {
            Stage::Preprocess => "-E",
            Stage::Check => "-fsyntax-only",
            Stage::Assembly => "-S",
            Stage::Object | Stage::Link => "-c",
        }));
        options.extend(is_cxx.then(|| self.steps.to_owned()));
        options.extend(self.is_sparing.then(|| "-D_LIBCPP_REMOVE_TRANSITIVE_INCLUDES".to_owned()));
        // One command line may have files of both languages, and a standard for one of them.
        let standard = self.job.standard.as_deref().filter(|name| name.contains("++") == is_cxx);
        if let Some(standard) = standard.or(is_cxx.then_some(DEFAULT_CXX)) {
            let standard = if self.header.is_some() {
                standard.replace("c++", "gnu++")
            } else {
                standard.into()
            };
            options.push(format!("-std={standard}"));
        }
        if let Some(header) = self.header {
            // It fits by construction, and checking that would read every header in it.
            options
                .extend(["-include-pch", header, "-Xclang", "-fno-validate-pch"].map(String::from));
        }
        if self.has_narrow_long {
            options.extend([CHECKS, CHECKS_OF_LONG].map(String::from));
        } else if !self.job.expects_32_bits {
            options
                .extend([CHECKS.to_owned(), format!("-fsanitize-ignorelist={OWN}/unchecked.txt")]);
        }
        options
    }
}

impl Compiled {
    fn is_sound(&self) -> bool {
        self.succeeded && !formats::has_misfit(&self.diagnostics)
    }

    fn errors(&self) -> usize {
        self.diagnostics.matches(" error: ").count()
    }

    /// Prints the diagnostics, and says whether it succeeded.
    fn show(&self, job: &Job) -> Result<bool> {
        if !self.succeeded || !job.is_quiet {
            llvm::say(&self.diagnostics);
        }
        Ok(self.succeeded)
    }
}
