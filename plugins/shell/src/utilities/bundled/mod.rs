//! bashkit's utilities that read files or stdin. Each runs in a shell of its own, which gets exactly its
//! input, as text or as bytes.

mod files;
mod operands;

use std::collections::BTreeMap;
use std::sync::Arc;

use bashkit::ExecOptions;

use crate::call::{Call, Result, at};
use crate::limits;
use crate::programs::RUN_ARGUMENTS;
use crate::streams::escape;
use files::Operands;
use operands::Usage;
pub(super) use operands::names;

/// How much of an endless device a utility gets, since it reads all of its input first.
const SAMPLE: usize = 1 << 20;

pub(super) async fn run(call: &mut Call<'_>) -> Result<u8> {
    let usage = Usage::of(call.name).ok_or("it is not one of bashkit's utilities")?;
    let mut args = call.args.to_vec();
    let places = usage.files_in(call);
    let reads_stdin = usage.reads_stdin(call, &places);
    let mut files = Operands::new(usage.is_text);
    let mut is_cut = false;
    for &place in places.iter().rev() {
        let operand = &call.args[place];
        if operand.starts_with("/dev/") && operand != "/dev/stdin" {
            let content = sample(call, operand, &mut is_cut).await?;
            args[place] = files.add(operand, content);
        } else if operand == "-" && matches!(call.name, "comm" | "join") {
            args[place] = files.add("/dev/stdin", call.read(operand).await?);
        }
    }
    if usage.skips_missing {
        let mut removed = 0;
        for &place in &places {
            let operand = &call.args[place];
            let is_stream = operand == "-" || operand.starts_with("/dev/");
            if !is_stream && let Err(error) = crate::files::check_file(&call.path(operand)) {
                call.fail(at(operand)(error)).await?;
                args.remove(place - removed);
                removed += 1;
            }
        }
        if removed > 0 && removed == places.len() {
            return Ok(1);
        }
        // `tail` names each file if it was given several.
        if removed > 0 && call.name == "tail" {
            args.insert(0, "-v".to_owned());
        }
    }
    let stdin = if reads_stdin { sample(call, "-", &mut is_cut).await? } else { Vec::new() };
    let mut options = ExecOptions::new().arg0(call.name).positional(args);
    if reads_stdin && (call.name != "rg" || !stdin.is_empty()) {
        options = options.stdin(files.for_bashkit(stdin));
    }
    let mut variables: BTreeMap<String, String> = call.shell.env.clone().into_iter().collect();
    variables.insert("PWD".to_owned(), call.path("."));
    let name = call.name.to_owned();
    let files = Arc::new(files);
    let mut bash =
        limits::builder(files.bridge(), &variables).builtin_filter(move |one| one == name).build();
    let result =
        bash.exec_with_options(RUN_ARGUMENTS, options).await.map_err(|error| error.to_string())?;
    call.print(files.for_caller(result.stdout.as_bytes()));
    let complaints = result.stderr.text_lossy().replace(&format!("{}: line 1: ", call.name), "");
    call.report(escape::decode(complaints.as_bytes())).await?;
    let has_length = call.args.iter().any(|arg| arg.starts_with("-N") || arg.starts_with("-n"));
    if is_cut && !(has_length && matches!(call.name, "od" | "hexdump")) {
        return Err(
            "it stopped after 1 MiB of an endless input; put `head -c SIZE |` before it".into()
        );
    }
    Ok(result.exit_code as u8)
}

/// All of an input, or the start of an endless one.
async fn sample(call: &Call<'_>, operand: &str, is_cut: &mut bool) -> Result<Vec<u8>> {
    let mut input = call.open(operand).await.map_err(at(operand))?;
    if !input.is_endless() {
        return Ok(input.all().await?);
    }
    *is_cut = true;
    let mut bytes = Vec::new();
    while bytes.len() < SAMPLE {
        bytes.extend(input.chunk().await?.unwrap_or_default());
    }
    Ok(bytes)
}
