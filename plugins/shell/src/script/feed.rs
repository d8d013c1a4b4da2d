//! Shares a stream, and gives bashkit's `read` and `mapfile` as much of it as they take.

use bashkit::{Builtin, BuiltinContext, ExecResult, ExecutionPlan, SubCommand, async_trait};

use super::rewrite::{DESCRIPTOR, FED};
use crate::call::{Call, Result};
use crate::options::Options;
use crate::streams::{Stdin, escape};

const READ_OPTIONS: &str = "a= d= e i= n= N= p= r s t= u=";
const MAPFILE_OPTIONS: &str = "d= n= O= s= t u= C= c=";

pub(super) async fn share(call: &mut Call<'_>) -> Result<u8> {
    if call.args.len() > 1 && !call.stdin.is_shared() {
        call.stdin.note_file();
    }
    call.print(call.stdin.share().to_string());
    Ok(call.args.first().and_then(|status| status.parse().ok()).unwrap_or(0))
}

/// How much of a stream is wanted.
struct Amount {
    records: usize,
    /// What ends a record.
    end: Option<u8>,
    characters: usize,
    has_escapes: bool,
}

pub(super) struct Feed;

#[async_trait]
impl Builtin for Feed {
    async fn execute(&self, _: BuiltinContext<'_>) -> bashkit::Result<ExecResult> {
        Ok(ExecResult::err("give the command to feed\n", 2))
    }

    async fn execution_plan(
        &self,
        context: &BuiltinContext<'_>,
    ) -> bashkit::Result<Option<ExecutionPlan>> {
        let Some((name, args)) = context.args.split_first() else { return Ok(None) };
        let mut command = SubCommand {
            name: name.clone(),
            args: args.to_vec(),
            stdin: context.stdin.cloned(),
            assignments: Vec::new(),
        };
        let known = if name == "read" { READ_OPTIONS } else { MAPFILE_OPTIONS };
        // bashkit reports a mistake in the options.
        if let Ok(options) = Options::parse_until(args, known, 1)
            && let Some(stream) = stream_of(&options, context)
        {
            let bytes = Amount::of(name, &options).take(&stream).await?;
            command.stdin = Some(escape::encode(&bytes).into_owned().into());
            command.args = without_descriptor(options, known);
        }
        command.args.push(FED.to_owned());
        Ok(Some(ExecutionPlan::Batch { commands: vec![command] }))
    }
}

fn stream_of(options: &Options, context: &BuiltinContext<'_>) -> Option<Stdin> {
    match options.value("u") {
        None | Some("0") => Stdin::named_by(context.stdin?.as_bytes()),
        Some(descriptor) => {
            Stdin::numbered(context.variables.get(&format!("{DESCRIPTOR}{descriptor}"))?)
        }
    }
}

fn without_descriptor(options: Options, known: &str) -> Vec<String> {
    let mut args = Vec::new();
    for (key, value) in options.given.into_iter().filter(|(key, _)| *key != "u") {
        args.push(format!("-{key}"));
        args.extend(known.contains(&format!("{key}=")).then_some(value));
    }
    args.extend(options.operands);
    args
}

impl Amount {
    fn of(name: &str, options: &Options) -> Self {
        let number = |key| options.value(key).and_then(|text| text.parse::<usize>().ok());
        let end = options.value("d").map_or(b'\n', |text| text.bytes().next().unwrap_or(0));
        if name != "read" {
            let count = number("n").filter(|count| *count > 0).unwrap_or(usize::MAX);
            let records = count.saturating_add(number("s").unwrap_or(0));
            return Self { records, end: Some(end), characters: usize::MAX, has_escapes: false };
        }
        Self {
            records: usize::from(number("t") != Some(0)),
            end: (!options.has("N")).then_some(end),
            characters: number("N").or(number("n")).unwrap_or(usize::MAX),
            has_escapes: !options.has("r"),
        }
    }

    /// Takes a byte at a time, as bash does, since another process may read the rest.
    async fn take(mut self, stream: &Stdin) -> bashkit::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        let mut is_escaped = false;
        let takes_all = self.records == usize::MAX;
        while takes_all && let Some(chunk) = stream.chunk().await? {
            bytes.extend(chunk);
        }
        while self.records > 0 && self.characters > 0 && !takes_all {
            let Some(&[byte]) = stream.take(1).await?.as_deref() else { break };
            bytes.push(byte);
            let was_escaped = std::mem::take(&mut is_escaped);
            match byte {
                b'\n' if was_escaped => {}
                b'\\' if self.has_escapes && !was_escaped => is_escaped = true,
                _ if Some(byte) == self.end && !was_escaped => self.records -= 1,
                _ if byte.is_ascii() || escape::whole_length(&bytes) == bytes.len() => {
                    self.characters -= 1
                }
                _ => {}
            }
        }
        Ok(bytes)
    }
}
