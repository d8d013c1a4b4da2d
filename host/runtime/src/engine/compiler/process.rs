//! What the compiler's own process does.

use std::io::{self, Read, Write};
use std::time::Duration;

use fumehood_machine::Profile;
use fumehood_record::Budget;
use fumehood_record::sys;

use super::super::inspect::Form;
use super::{INVALID, JOB, Job, OUT_OF_MEMORY, OUT_OF_TIME, UNLINKABLE, imports};

/// How often the process looks at what it has used.
const WATCH_INTERVAL: Duration = Duration::from_millis(5);
/// Each thread holds a function at a time, so more of them would need more memory.
const MAX_THREADS: usize = 16;
const THREAD_STACK: usize = 16 << 20;

/// Makes this process the compiler, for the one guest that its parent gives it.
pub fn serve() -> ! {
    std::panic::set_hook(Box::new(|panic| {
        eprintln!("{:.1000}", panic.to_string());
        std::process::abort();
    }));
    match compile() {
        Ok(()) => exit(0, ""),
        Err(error) => exit(1, &format!("{error:#}")),
    }
}

fn compile() -> wasmtime::Result<()> {
    sys::forbid_core_dumps()?;
    let job: Job = serde_json::from_str(&std::env::var(JOB)?)?;
    std::thread::Builder::new().spawn(move || enforce_limits(job))?;
    let mut guest = vec![0; job.size as usize];
    io::stdin().read_exact(&mut guest)?;

    let profile =
        Profile::numbered(job.profile).ok_or_else(|| wasmtime::format_err!("no such profile"))?;
    let engine = wasmtime::Engine::new(&job.target.config(profile, Budget::default().stack))?;
    let threads = std::thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS);
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).stack_size(THREAD_STACK);
    let compiled = pool.build()?.install(|| {
        if let Err(error) = imports::check(&engine, profile, &guest) {
            exit(UNLINKABLE, &format!("{error:#}"));
        }
        match Form::of(&guest) {
            _ if profile.has_own_meter => fumehood_meter::precompile(&engine, &guest)
                .map_err(|error| wasmtime::format_err!("it {error}")),
            Form::Component => engine.precompile_component(&guest),
            Form::Module => engine.precompile_module(&guest),
        }
    });
    let code = compiled.unwrap_or_else(|error| exit(INVALID, &format!("{error:#}")));
    let mut stdout = io::stdout();
    stdout.write_all(&code)?;
    Ok(stdout.flush()?)
}

/// Ends the process once it passes a limit, or its parent is gone.
///
/// The kernel's own limits on memory count reserved addresses, of which allocators take gigabytes.
fn enforce_limits(job: Job) -> ! {
    let parent = sys::parent_id();
    loop {
        let Some(memory) = memory_stats::memory_stats() else {
            exit(1, "it cannot measure its own memory");
        };
        if memory.physical_mem as u64 > job.memory() {
            exit(OUT_OF_MEMORY, "");
        }
        if sys::processor_time() >= job.time() {
            exit(OUT_OF_TIME, "");
        }
        if sys::parent_id() != parent {
            exit(1, "");
        }
        std::thread::sleep(WATCH_INTERVAL);
    }
}

/// Ends the process. The reason is cut to what a pipe holds, since the parent reads it last.
fn exit(status: i32, reason: &str) -> ! {
    let _ = write!(io::stderr(), "{reason:.2000}");
    sys::exit_now(status)
}
