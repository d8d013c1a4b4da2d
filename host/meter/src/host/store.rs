//! Connects [`Counters`] to the page of a guest as it is instantiated.

#![expect(unsafe_code, reason = "the counters are in the guest's mapped memory")]

use wasmtime::component::{Linker, WasmList};
use wasmtime::{
    AsContext, AsContextMut, Instance, InstancePre, Result, Store, StoreContext, StoreContextMut,
    ensure, format_err,
};

use super::counters::Counters;
use crate::page;

/// A store for one guest, which takes the counters out of the guest's memory before that is freed.
///
/// Pass `&mut store` wherever wasmtime takes a store.
pub struct MeteredStore<T: 'static> {
    // Fields are dropped in this order.
    binding: Binding,
    store: Store<T>,
}

struct Binding(Counters);

impl Drop for Binding {
    fn drop(&mut self) {
        self.0.detach();
    }
}

/// What tells a store from any other that is alive: its data is boxed, and has a size.
fn identity<T>(data: &T) -> usize {
    std::ptr::from_ref(data).addr()
}

impl<T> MeteredStore<T> {
    /// Takes over a store whose settings, such as its limiter, are complete.
    ///
    /// # Panics
    ///
    /// If the counters are in use by another store.
    pub fn new(store: Store<T>, counters: &Counters) -> Self {
        counters.bind(identity(store.data()));
        Self { binding: Binding(counters.clone()), store }
    }

    /// The store's data.
    pub fn data(&self) -> &T {
        self.store.data()
    }

    /// The store's data, to change.
    pub fn data_mut(&mut self) -> &mut T {
        self.store.data_mut()
    }

    /// Frees the guest. The counters keep their last values.
    pub fn into_data(self) -> T {
        drop(self.binding);
        self.store.into_data()
    }

    /// Instantiates a rewritten core module, and runs its start function if it has one.
    pub async fn instantiate(&mut self, pre: &InstancePre<T>) -> Result<Instance>
    where
        T: Send,
    {
        let instance = pre.instantiate_async(&mut self.store).await?;
        let memory = instance.get_memory(&mut self.store, page::NAME);
        let memory = memory.ok_or_else(|| format_err!("the module is not metered"))?;
        let is_page = memory.data_size(&self.store) == page::SIZE
            && memory.ty(&self.store).maximum() == Some(page::SIZE as u64);
        ensure!(is_page, "the module is not metered");
        let address = memory.data_ptr(&self.store).expose_provenance();
        // SAFETY: it is the start of one of this store's memories, whose type was just checked.
        unsafe { self.binding.0.attach(identity(self.store.data()), address) }?;
        if let Some(start) = instance.get_func(&mut self.store, page::START) {
            start.call_async(&mut self.store, &[], &mut []).await?;
        }
        Ok(instance)
    }
}

impl<T> AsContext for MeteredStore<T> {
    type Data = T;

    fn as_context(&self) -> StoreContext<'_, T> {
        self.store.as_context()
    }
}

impl<T> AsContextMut for MeteredStore<T> {
    fn as_context_mut(&mut self) -> StoreContextMut<'_, T> {
        self.store.as_context_mut()
    }
}

/// Defines the function that a rewritten component imports. `counters` finds those of its store.
///
/// # Safety
///
/// The linker must instantiate only components that came from [`crate::rewrite`] or
/// [`crate::precompile`]. Any other could pass off one of its own memories as a page.
pub unsafe fn add_to_linker<T>(
    linker: &mut Linker<T>,
    counters: fn(&T) -> &Counters,
) -> Result<()> {
    let attach = move |store: StoreContextMut<'_, T>, (page,): (WasmList<u8>,)| {
        let address = page.as_le_slice(&store).as_ptr().expose_provenance();
        // SAFETY: in a rewritten component, only the meter's own start function can name this
        // import, and it passes the whole of a page of the store that is calling.
        unsafe { counters(store.data()).attach(identity(store.data()), address) }
    };
    linker.root().func_wrap(page::ATTACH, attach)
}
