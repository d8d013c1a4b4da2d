//! Linking a guest's imports to the host's functions.

use std::sync::OnceLock;

use fumehood_machine::Profile;
use wasmtime::component::{self, Component};
use wasmtime::{Engine, InstancePre, Linker, Module};

use crate::abi;
use crate::host::Host;

const DISTINCT_NAMES: &str = "the host's own functions have distinct names";

/// One profile's functions, for each ABI. They are defined when they are first needed.
pub(super) struct Linkers {
    engine: Engine,
    profile: Profile,
    components: OnceLock<component::Linker<Host>>,
    modules: OnceLock<Linker<Host>>,
}

impl Linkers {
    pub(super) fn new(engine: &Engine, profile: Profile) -> Self {
        Self {
            engine: engine.clone(),
            profile,
            components: OnceLock::new(),
            modules: OnceLock::new(),
        }
    }

    /// Links a component. Under a profile with its own meter, only the meter's output may then be run.
    pub(super) fn component(
        &self,
        component: &Component,
    ) -> wasmtime::Result<component::InstancePre<Host>> {
        let linker = self.components.get_or_init(|| self.component_linker().expect(DISTINCT_NAMES));
        match linker.instantiate_pre(component) {
            Err(_) if self.profile.has_system => {
                let mut linker = linker.clone();
                abi::missing::stub_component(&mut linker, component);
                linker.instantiate_pre(component)
            }
            linked => linked,
        }
    }

    pub(super) fn module(&self, module: &Module) -> wasmtime::Result<InstancePre<Host>> {
        let linker = self.modules.get_or_init(|| {
            let mut linker = Linker::new(&self.engine);
            abi::p1::link(&mut linker, self.profile).expect(DISTINCT_NAMES);
            linker
        });
        match linker.instantiate_pre(module) {
            Err(_) if self.profile.has_system => {
                let mut linker = linker.clone();
                abi::missing::stub_module(&mut linker, module);
                linker.instantiate_pre(module)
            }
            linked => linked,
        }
    }

    #[expect(unsafe_code, reason = "the meter's import takes the address of a guest's memory")]
    fn component_linker(&self) -> wasmtime::Result<component::Linker<Host>> {
        let mut linker = component::Linker::new(&self.engine);
        abi::p2::link(&mut linker, self.profile)?;
        if self.profile.has_own_meter {
            // SAFETY: such an engine instantiates only what the compiler made with the meter.
            unsafe { fumehood_meter::add_to_linker(&mut linker, |host: &Host| &host.counters) }?;
        }
        Ok(linker)
    }
}
