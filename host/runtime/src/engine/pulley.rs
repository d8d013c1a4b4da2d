//! The golden bundles under wasmtime's interpreter, which stands in for another architecture.

use std::path::Path;
use std::sync::Arc;

use fumehood_machine::Profile;
use fumehood_record::{
    Blob, BlobRef, Budget, Bundle, Outcome, Receipt, Record, Result, RunId, Source,
};

use super::{Engine, Target};
use crate::{Ceiling, FuelCheck, Options, Replayed, Runtime};

/// The golden bundles that are quick to compile and to interpret.
const BUNDLES: [&str; 6] = ["runs", "processes", "workspace", "evaluation", "files", "causes"];

/// A bundle whose receipts all name this engine, so that their fuel is compared.
struct OfThisEngine(Bundle);

impl Source for OfThisEngine {
    fn record(&self, run: RunId) -> Result<Record> {
        self.0.record(run)
    }

    fn receipts(&self, run: RunId) -> Result<Vec<Receipt>> {
        let mut receipt = self.0.receipt(run)?;
        receipt.engine = Runtime::engine();
        Ok(vec![receipt])
    }

    fn blob(&self, blob: BlobRef) -> Result<Blob> {
        self.0.blob(blob)
    }
}

#[test]
fn golden_bundles_replay_under_pulley() {
    let runtime = Runtime::new(Options::default());
    let golden = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures/golden");
    let folders = golden.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let mut compared = 0;
    for folder in folders.filter(|path| path.is_dir()) {
        for name in BUNDLES {
            let path = folder.join(name).with_extension("fume");
            if !path.exists() {
                continue;
            }
            let bundle =
                Arc::new(OfThisEngine(Bundle::open(&path, Bundle::DEFAULT_LIMIT).unwrap()));
            for &run in bundle.0.runs() {
                let profile =
                    Profile::numbered(bundle.record(run).unwrap().request.profile).unwrap();
                let stack = bundle.receipt(run).unwrap().budget.stack;
                for stack in [Budget::default().stack, stack, stack * 4] {
                    let interpreter =
                        || Arc::new(Engine::unpooled(Target::Pulley, profile, stack).unwrap());
                    runtime
                        .engines
                        .lock()
                        .unwrap()
                        .entry((profile, stack))
                        .or_insert_with(interpreter);
                }
                let source = Arc::clone(&bundle) as _;
                let replay = runtime.replay(source, run, Ceiling::default(), Arc::new(())).unwrap();
                let wanted = match replay.run.record.result.outcome {
                    Outcome::Timeout | Outcome::Cancelled => Replayed::IdenticalUntilStop,
                    Outcome::StackOverflow if !profile.has_own_meter => {
                        Replayed::IdenticalUntilStop
                    }
                    _ => Replayed::Identical,
                };
                assert_eq!(replay.status, wanted, "{name} {run}: {:?}", replay.difference);
                if profile.has_own_meter && wanted == Replayed::Identical {
                    assert_eq!(replay.fuel, FuelCheck::Compared, "{name} {run}");
                }
                compared += usize::from(replay.fuel == FuelCheck::Compared);
            }
        }
    }
    assert!(runtime.engines.lock().unwrap().values().all(|engine| engine.wasmtime.is_pulley()));
    assert!(compared > 400);
}
