//! The golden bundles under wasmtime's interpreter, which stands in for another architecture.

use std::path::Path;
use std::sync::Arc;

use fumehood_record::{Budget, Bundle, Outcome, Source};

use super::{Engine, config};
use crate::{Ceiling, FuelCheck, Options, Replayed, Runtime};

fn interpreter(stack: u64) -> Arc<Engine> {
    let mut config = config(stack as usize);
    let wasmtime = wasmtime::Engine::new(config.target("pulley64").unwrap()).unwrap();
    assert!(wasmtime.is_pulley());
    Arc::new(Engine::around(wasmtime))
}

#[test]
fn golden_bundles_replay_under_pulley() {
    let runtime = Runtime::new(Options::default());
    let golden = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures/golden");
    let folders = golden.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let mut compared = 0;
    for folder in folders.filter(|path| path.is_dir()) {
        for name in ["runs.fume", "workspace.fume", "evaluation.fume"] {
            let bundle = Arc::new(Bundle::open(&folder.join(name), Bundle::DEFAULT_LIMIT).unwrap());
            for &run in bundle.runs() {
                let stack = bundle.receipt(run).unwrap().budget.stack;
                for stack in [Budget::default().stack, stack, stack * 4] {
                    runtime
                        .engines
                        .lock()
                        .unwrap()
                        .entry(stack)
                        .or_insert_with(|| interpreter(stack));
                }
                let source = Arc::clone(&bundle) as _;
                let replay = runtime.replay(source, run, Ceiling::default(), Arc::new(())).unwrap();
                let wanted = match replay.run.record.result.outcome {
                    Outcome::Timeout | Outcome::Cancelled | Outcome::StackOverflow => {
                        Replayed::IdenticalUntilStop
                    }
                    _ => Replayed::Identical,
                };
                assert_eq!(replay.status, wanted, "{name} {run}: {:?}", replay.difference);
                compared += usize::from(replay.fuel == FuelCheck::Compared);
            }
        }
    }
    assert!(runtime.engines.lock().unwrap().values().all(|engine| engine.wasmtime.is_pulley()));
    assert!(compared > 10);
}
