//! The commands, a file for each. Each returns its exit status.

mod apply;
mod batch;
mod build;
mod cat;
mod compare;
mod completions;
mod describe;
mod diff;
mod eval;
mod evals;
mod export;
mod forget;
mod gc;
mod import;
mod install;
mod keygen;
mod lock;
mod merge;
mod new;
mod out;
mod plugins;
mod push;
mod replay;
mod report;
mod rescore;
mod run;
mod runs;
mod serve;
mod show;
mod sign;
mod test;
mod uninstall;
mod verify;
mod workspace;

use anyhow::Result;

use crate::context::Context;
pub use eval::command_line;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Run a guest in the sandbox, and record the run
    Run(Box<run::Args>),
    /// Run a call for each line of JSON, in parallel, and print a report for each in order
    Batch(Box<batch::Args>),
    /// Run a record again and compare, and check it against what you expect
    Replay(Box<replay::Args>),
    /// Write runs to a bundle, with all that their replay needs
    Export(export::Args),
    /// Add a bundle's runs to the store
    Import(import::Args),
    /// Check the digests and signatures of a bundle, a plugin or the store, running nothing
    Verify(verify::Args),
    /// List runs, newest first
    Runs(runs::Args),
    /// Show what a run was asked, what it saw and how it ended
    Show(show::Args),
    /// Print a file that a run read or wrote, or its input or output
    Cat(cat::Args),
    /// Say why two runs differ
    Diff(diff::Args),
    /// Show what a run changed in its overlays and, once confirmed, write that to the host
    Apply(apply::Args),
    /// Give an agent tools over MCP, on a private copy of a folder
    Serve(Box<serve::Args>),
    /// Review, apply, export or discard what an agent did
    #[command(subcommand)]
    Workspace(workspace::Command),
    /// Run an agent on tasks, and check its work
    Eval(Box<eval::Args>),
    /// List evaluations, newest first
    Evals,
    /// Score an evaluation's stored trials by its tasks' checks as they are now
    Rescore(rescore::Args),
    /// Join the shards of an evaluation
    Merge(merge::Args),
    /// Report on an evaluation or a file of trials, with intervals, failures and traces
    Report(Box<report::Args>),
    /// Compare two evaluations trial by trial, or hold one to a baseline in CI
    Compare(Box<compare::Args>),
    /// Remove runs, and the bytes that only they held
    Forget(forget::Args),
    /// Remove old runs, and bytes that no run holds
    Gc(gc::Args),
    /// Install a plugin from a file, a URL or a registry, or a language: python or cc
    Install(install::Args),
    /// Remove installed plugins
    Uninstall(uninstall::Args),
    /// Upload a plugin to an OCI registry
    Push(push::Args),
    /// Make a pair of keys, to sign plugins and bundles with
    Keygen(keygen::Args),
    /// Sign a plugin, as a file or in a registry
    Sign(sign::Args),
    /// Pin the guests of a toolbox or a task by digest, and fetch those that are elsewhere
    Lock(lock::Args),
    /// Start a verifier's project, in Rust, Python or JavaScript
    New(new::Args),
    /// Build a project into a component, with its description embedded
    Build(build::Args),
    /// Run a project's cases in the sandbox, and probe its verifiers for holes
    Test(test::Args),
    /// List the built-in and installed plugins
    Plugins,
    /// Show a guest's tools and their inputs
    Describe(describe::Args),
    /// Print a completion script for a shell
    Completions(completions::Args),
}

impl Command {
    pub(crate) fn run(self, context: &Context) -> Result<u8> {
        match self {
            Self::Run(args) => run::run(*args, context),
            Self::Batch(args) => batch::run(*args, context),
            Self::Replay(args) => replay::run(*args, context),
            Self::Export(args) => export::run(&args, context),
            Self::Import(args) => import::run(&args, context),
            Self::Verify(args) => verify::run(&args, context),
            Self::Runs(args) => runs::run(&args, context),
            Self::Show(args) => show::run(&args, context),
            Self::Cat(args) => cat::run(&args, context),
            Self::Diff(args) => diff::run(&args, context),
            Self::Apply(args) => apply::run(args, context),
            Self::Serve(args) => serve::run(*args, context),
            Self::Workspace(command) => workspace::run(command, context),
            Self::Eval(args) => eval::run(&args, context),
            Self::Evals => evals::run(context),
            Self::Rescore(args) => rescore::run(&args, context),
            Self::Merge(args) => merge::run(&args, context),
            Self::Report(args) => report::run(*args, context),
            Self::Compare(args) => compare::run(&args, context),
            Self::Forget(args) => forget::run(&args, context),
            Self::Gc(args) => gc::run(&args, context),
            Self::Install(args) => install::run(&args, context),
            Self::Uninstall(args) => uninstall::run(&args, context),
            Self::Push(args) => push::run(&args, context),
            Self::Keygen(args) => keygen::run(&args, context),
            Self::Sign(args) => sign::run(&args, context),
            Self::Lock(args) => lock::run(&args, context),
            Self::New(args) => new::run(&args, context),
            Self::Build(args) => build::run(args, context),
            Self::Test(args) => test::run(args, context),
            Self::Plugins => plugins::run(context),
            Self::Describe(args) => describe::run(&args, context),
            Self::Completions(args) => Ok(completions::run(&args, context)),
        }
    }
}
