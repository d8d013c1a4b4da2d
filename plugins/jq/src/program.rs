//! Compiles a filter, and runs it.

use std::collections::BTreeMap;

use fumehood_sdk::{Context, Error, Result, Value, anyhow, bail, ensure};
use jaq_core::compile::{self, Undefined};
use jaq_core::data::HasLut;
use jaq_core::load::parse::Def;
use jaq_core::load::{self, Arena, File, Loader};
use jaq_core::native::{self, Fun, bome, unary, v};
use jaq_core::{Compiler, Ctx, DataT, Filter, Lut, RunPtr, Vars};
use jaq_json::{Val, read};
use jaq_std::input::{HasInputs, Inputs, RcIter};

use crate::print::{brief, whole};
use crate::source::{Sources, check_depth, line_and_column};
use crate::{paths, rewrite};

const MAX_FILTER: usize = 64 << 10;
const NO_MODULES: &str = "the filter cannot declare, import or include modules";
/// What would read the clock, the time zone or the environment.
const LEFT_OUT: [&str; 5] = ["now", "localtime", "strflocaltime", "env", "$ENV"];

/// Tells jaq what a running filter can reach.
struct Kind;

impl DataT for Kind {
    type V<'a> = Val;
    type Data<'a> = Data<'a>;
}

#[derive(Clone)]
struct Data<'a> {
    lut: &'a Lut<Kind>,
    inputs: Inputs<'a, Val>,
    sources: &'a Sources,
}

impl<'a> HasLut<'a, Kind> for Data<'a> {
    fn lut(&self) -> &'a Lut<Kind> {
        self.lut
    }
}

impl<'a> HasInputs<'a, Val> for Data<'a> {
    fn inputs(&self) -> Inputs<'a, Val> {
        self.inputs
    }
}

pub(crate) struct Program {
    filter: Filter<Kind>,
    variables: Vec<Val>,
}

impl Program {
    pub(crate) fn compile(code: &str, variables: &BTreeMap<String, Value>) -> Result<Self> {
        ensure!(code.len() <= MAX_FILTER, "the filter is over the limit of {MAX_FILTER} bytes");
        check_depth(code).context("the filter")?;
        let code = if code.trim().is_empty() { "." } else { code };
        let arena = Arena::default();
        let load = |definitions: Vec<Def<_>>, code| {
            let loaded = Loader::new(definitions).load(&arena, File { code, path: () });
            loaded.map_err(|errors| syntax_error(code, &errors))
        };
        // Only the loader explains a syntax error, and only the parser gives a term to rewrite.
        load(Vec::new(), code)?;
        let mut body = load::parse(code, |parser| parser.term()).context(NO_MODULES)?;
        rewrite::operators(&mut body);
        let compat = load::parse(include_str!("compat.jq"), |parser| parser.defs());
        let mut definitions: Vec<Def<&str>> =
            jaq_core::defs().chain(jaq_std::defs()).chain(jaq_json::defs()).collect();
        definitions.extend(compat.context("compat.jq does not parse")?);
        definitions.push(Def { name: "_main", args: Vec::new(), body });
        let modules = load(definitions, "_main")?;
        let names: Vec<String> =
            variables.keys().map(|name| format!("${}", name.trim_start_matches('$'))).collect();
        let filter = Compiler::default()
            .with_funs(natives())
            .with_global_vars(names.iter().map(String::as_str))
            .compile(modules)
            .map_err(|errors| name_error(&errors))?;
        let parse = |value: &Value| Ok(read::parse_single(value.to_string().as_bytes())?);
        Ok(Self { filter, variables: variables.values().map(parse).collect::<Result<_>>()? })
    }

    /// Gives each result to `take`, for as long as that returns true.
    pub(crate) fn run(
        &self,
        sources: &Sources,
        null_input: bool,
        mut take: impl FnMut(&Val) -> Result<bool>,
    ) -> Result<()> {
        let inputs = RcIter::new(sources.values().map(|value| value.map_err(|e| format!("{e:#}"))));
        let data = Data { lut: &self.filter.lut, inputs: &inputs, sources };
        let context = Ctx::<Kind>::new(data, Vars::new(self.variables.iter().cloned()));
        let null = null_input.then_some(Ok(Val::Null));
        for input in null.into_iter().chain((!null_input).then_some(&inputs).into_iter().flatten())
        {
            for result in self.filter.id.run((context.clone(), input.map_err(Error::msg)?)) {
                match result.map_err(|exception| exception.get_err()) {
                    Ok(value) if take(&value)? => {}
                    Ok(_) => return Ok(()),
                    Err(Ok(error)) => {
                        let place = sources.place().map(|place| format!(" at {place}"));
                        let cause = brief(&error.into_val());
                        bail!("the filter failed{}: {cause}", place.unwrap_or_default());
                    }
                    Err(Err(other)) => match other.get_halt() {
                        Ok(status) if status != 0 => {
                            bail!("the filter halted with status {status}")
                        }
                        _ => return Ok(()),
                    },
                }
            }
        }
        Ok(())
    }
}

fn natives() -> impl Iterator<Item = Fun<Kind>> {
    let own: [native::Filter<RunPtr<Kind>>; 4] = [
        ("_grow", v(1), |cv| unary(cv, |value, paths| paths::grow(value, &paths))),
        ("_delete", v(1), |cv| unary(cv, |value, paths| paths::delete(value, &paths))),
        ("_whole", v(0), |(_, value)| bome(Ok(whole(value)))),
        ("input_filename", v(0), |(context, _)| {
            bome(Ok(context.data().sources.file().map_or(Val::Null, |file| file.to_owned().into())))
        }),
    ];
    (jaq_core::funs().chain(jaq_std::funs()).chain(jaq_json::funs()))
        .chain(jaq_std::input::funs::<Kind>().into_iter().chain(own).map(native::run::<Kind>))
        .filter(|(name, ..)| !LEFT_OUT.contains(name))
}

fn syntax_error(code: &str, errors: &load::Errors<&str, ()>) -> Error {
    let first = errors.first().and_then(|(_, error)| match error {
        load::Error::Io(_) => None,
        load::Error::Lex(errors) => errors.first().map(|(wanted, rest)| (wanted.as_str(), *rest)),
        load::Error::Parse(errors) => errors.first().map(|(wanted, rest)| (wanted.as_str(), *rest)),
    });
    match first {
        None => Error::msg(NO_MODULES),
        Some((wanted, "")) => {
            anyhow!("the filter has a syntax error: expected {wanted} at its end")
        }
        Some((wanted, found)) => {
            let place = line_and_column(code, load::span(code, found).start);
            let found = page::clip(found, 40);
            anyhow!("the filter has a syntax error at {place}: expected {wanted}, found `{found}`")
        }
    }
}

fn name_error(errors: &compile::Errors<&str, ()>) -> Error {
    let reasons = errors.iter().flat_map(|(_, errors)| errors).map(|(name, kind)| match kind {
        _ if LEFT_OUT.contains(name) => {
            format!("{name} is left out: there is no clock or environment")
        }
        Undefined::Filter(arity) => format!("{name}/{arity} is not defined"),
        Undefined::Var => format!("{name} is not defined; give it in variables"),
        _ => format!("the {} {name} is not defined", kind.as_str()),
    });
    Error::msg(reasons.take(5).collect::<Vec<_>>().join("; "))
}
