//! wasmtime's settings, which make a guest compute the same everywhere.

use fumehood_record::sys;
use serde::{Deserialize, Serialize};
use wasmtime::{
    Config, Enabled, PoolingAllocationConfig, Strategy, WasmBacktraceDetails, WasmFeatures,
};

use super::inspect::{MAX_MEMORIES, MAX_TABLES};
use fumehood_machine::{Profile, profile};

/// The native stack beyond the guest's, for host calls made at its deepest.
const HOST_STACK: usize = 1 << 20;

/// How many slots a pool has. A slot is one stack, and a share of the memories and tables.
pub(super) const POOL_SLOTS: u32 = 128;
/// Each instance may have the meter's page and a heap for exceptions besides its own memories.
const MEMORIES_PER_SLOT: u32 = 3;
const TABLES_PER_SLOT: u32 = 8;

/// The kind of code that guests are compiled to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Target {
    /// Each memory reserves over 4 GiB of addresses, and so needs no bounds checks.
    Native,
    /// With bounds checks, for a process whose address space is limited.
    Cramped,
    /// wasmtime's interpreter, which stands in for another architecture.
    #[cfg(test)]
    Pulley,
}

impl Target {
    pub(super) fn of_this_process() -> Self {
        match sys::address_limit() {
            Some(limit) if limit < 1 << 40 => Self::Cramped,
            _ => Self::Native,
        }
    }

    /// The settings for an engine whose guests follow a profile, with up to this much stack.
    pub(super) fn config(self, profile: Profile, stack: u64) -> Config {
        let mut config = Config::new();
        config
            .strategy(Strategy::Cranelift)
            .memory_init_cow(true)
            .wasm_backtrace_max_frames(std::num::NonZeroUsize::new(20))
            .wasm_backtrace_details(WasmBacktraceDetails::Disable);
        if profile.has_own_meter {
            fumehood_meter::configure(&mut config, stack);
        } else {
            use_engines_meter(&mut config, stack);
        }
        match self {
            Self::Native => {}
            Self::Cramped => {
                config.memory_reservation(128 << 20);
                config.memory_reservation_for_growth(128 << 20);
                config.memory_guard_size(64 << 10);
                config.gc_heap_reservation(0).gc_heap_reservation_for_growth(16 << 20);
                config.gc_heap_guard_size(64 << 10);
            }
            #[cfg(test)]
            Self::Pulley => _ = config.target("pulley64").unwrap(),
        }
        config
    }
}

/// Profile 1, in which wasmtime counts the fuel, bounds the stack and makes NaNs canonical.
fn use_engines_meter(config: &mut Config, stack: u64) {
    // A fixed list, since the default one moves with wasmtime's version and Cargo features.
    let features = WasmFeatures::WASM2.difference(WasmFeatures::GC_TYPES)
        | WasmFeatures::TAIL_CALL
        | WasmFeatures::EXTENDED_CONST
        | WasmFeatures::MULTI_MEMORY
        | WasmFeatures::RELAXED_SIMD
        | WasmFeatures::COMPONENT_MODEL;
    config
        .wasm_features(WasmFeatures::all(), false)
        .wasm_features(features, true)
        .cranelift_nan_canonicalization(true)
        .relaxed_simd_deterministic(true)
        .consume_fuel(true)
        .max_wasm_stack(stack as usize)
        .async_stack_size(stack as usize + HOST_STACK);
}

/// A pool whose memories and tables fit any guest that is admitted, so that pooling never changes
/// what one sees.
pub(super) fn pool() -> PoolingAllocationConfig {
    let mut pool = PoolingAllocationConfig::new();
    pool.total_stacks(POOL_SLOTS)
        .total_memories(POOL_SLOTS * MEMORIES_PER_SLOT)
        .total_tables(POOL_SLOTS * TABLES_PER_SLOT)
        .total_core_instances(u32::MAX)
        .total_gc_heaps(POOL_SLOTS)
        .max_memories_per_module(MAX_MEMORIES + 1)
        .max_tables_per_module(MAX_TABLES)
        .max_memory_size(4 << 30)
        .table_elements(profile::MAX_TABLE)
        .max_core_instance_size(1 << 30)
        .max_component_instance_size(1 << 30)
        .max_unused_warm_slots(16)
        .table_keep_resident(64 << 10)
        .linear_memory_keep_resident(16 << 20)
        .pagemap_scan(Enabled::Auto);
    pool
}

/// How many of a pool's slots one instance of a guest takes.
pub(super) fn slots_for(needs: &wasmtime::ResourcesRequired) -> u32 {
    let for_memories = (needs.num_memories + 1).div_ceil(MEMORIES_PER_SLOT);
    let for_tables = needs.num_tables.div_ceil(TABLES_PER_SLOT);
    for_memories.max(for_tables).max(1)
}
