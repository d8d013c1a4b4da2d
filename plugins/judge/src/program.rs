//! A whole program in Python or C++, made ready once and then started for each case.

use fumehood_sdk::process::{Command, Stdio};
use fumehood_sdk::{Result, fs, json};

use crate::attempt::{Attempt, Status};
use crate::driver::{Driver, Role};
use crate::limits::Limits;
use crate::process::{self, follow};
use crate::scratch::Scratch;

const COMPILER_FLAGS: [&str; 4] = ["-O2", "-std=gnu++20", "-DONLINE_JUDGE", "-w"];
const COMPILER_FUEL: u64 = 200_000_000_000;
/// What the compiler says of code that is right elsewhere, and needs what the sandbox lacks.
const NOT_HERE: [&str; 4] = ["' file not found", "unsupported", "not supported", "x86"];

pub(crate) struct Program {
    /// A folder of its own, which holds it and its input.
    pub(crate) folder: String,
    form: Form,
}

enum Form {
    Python { driver: Driver, prelude: String, source: String, is_of_task: bool },
    Compiled,
}

impl Program {
    /// A solution, which runs after its prelude.
    pub(crate) fn python_solution(scratch: &Scratch, prelude: &str, source: &str) -> Result<Self> {
        Self::python(scratch, "solution", prelude, source)
    }

    /// A checker or an interactor, in C++ if it includes a header. `headers` is where else those are.
    pub(crate) fn of_task(
        scratch: &Scratch,
        name: &str,
        source: &str,
        headers: Option<&str>,
    ) -> Result<Result<Self, Attempt>> {
        if source.lines().any(|line| line.trim_start().starts_with("#include")) {
            return Self::compile(scratch, name, source, headers);
        }
        Self::python(scratch, name, "", source).map(Ok)
    }

    fn python(scratch: &Scratch, name: &str, prelude: &str, source: &str) -> Result<Self> {
        let form = Form::Python {
            driver: Driver::install(scratch)?,
            prelude: prelude.to_owned(),
            source: source.to_owned(),
            is_of_task: name != "solution",
        };
        Ok(Self { folder: scratch.folder(name)?, form })
    }

    /// Compiles C++, or says why it does not compile. The compiler sees no file of the task's.
    pub(crate) fn compile(
        scratch: &Scratch,
        name: &str,
        source: &str,
        headers: Option<&str>,
    ) -> Result<Result<Self, Attempt>> {
        process::require("c++", "cc")?;
        let folder = scratch.folder(name)?;
        let file = format!("{name}.cpp");
        fs::write(format!("{folder}/{file}"), source)?;
        let mut compiler = process::in_folder("c++", &folder).fuel(COMPILER_FUEL);
        if let Some(headers) = headers {
            compiler = compiler.readable(headers).args(["-I", headers]);
        }
        let compiler = compiler.args(COMPILER_FLAGS).args([&file, "-o", "program"]);
        let compiler = compiler.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped());
        let [ended] = follow([compiler.spawn()?])?;
        if ended.ending.success() {
            return Ok(Ok(Self { folder, form: Form::Compiled }));
        }
        let said = String::from_utf8_lossy(&ended.stderr);
        let error = said.lines().find(|line| line.contains("error")).unwrap_or(said.trim());
        let is_not_here = NOT_HERE.iter().any(|words| error.contains(words));
        let status = if is_not_here { Status::Unsupported } else { Status::Error };
        let why = ended.mishap().map_or_else(|| format!("{error:.300}"), |mishap| mishap.reason);
        Ok(Err(Attempt::new(status, format!("it does not compile: {why}"))))
    }

    /// The command that starts it in a working folder. `stdin` is the path
    /// of a file in its own folder.
    pub(crate) fn command(
        &self,
        args: &[String],
        stdin: Option<&str>,
        work: &str,
        limits: &Limits,
    ) -> Result<Command> {
        let command = match &self.form {
            Form::Python { driver, prelude, source, is_of_task } => {
                let path = format!("{}/job", self.folder);
                let job = json!({
                    "prelude": prelude,
                    "source": source,
                    "args": args,
                    "stdin": stdin,
                    "is_of_task": is_of_task,
                });
                fs::write(&path, job.to_string())?;
                driver.command(Role::Program, &path, work, limits).stderr(Stdio::piped())
            }
            Form::Compiled => {
                let program = format!("{}/program", self.folder);
                process::confined(&program, work, limits).args(args).stderr(Stdio::null())
            }
        };
        let command = if work == self.folder { command } else { command.readable(&self.folder) };
        Ok(match stdin {
            Some(path) => command.stdin(fs::File::open(path)?),
            None => command.stdin(Stdio::null()),
        })
    }
}
