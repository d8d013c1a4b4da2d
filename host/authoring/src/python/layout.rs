//! Gives shared libraries their places in one module, as a dynamic linker would when they are loaded.
//!
//! Memory starts with the stack and a page for the patch. Each library's data follows, and then the heap.

use std::collections::HashMap;
use std::convert::Infallible;

use wasm_encoder::Instruction;
use wasm_encoder::reencode::{Reencode, utils};
use wasmparser::{
    ConstExpr, DataKind, ElementItems, ExternalKind, Import, Operator, TypeSectionReader,
};

use super::outline::{Outline, Reencoded, Result, all};

/// The stack's size. Ordinary recursion takes up to 3.5 times as much of the native one, so this ends first.
pub(super) const STACK: u32 = 10 << 20;
const PAGE: u32 = 64 << 10;

/// A library, and what its indices are in the module. It copies the library's parts with those.
pub(super) struct Placed<'a> {
    pub(super) outline: Outline<'a>,
    first_type: u32,
    memory_base: u32,
    table_base: u32,
    /// The new index of each function.
    pub(super) functions: Vec<u32>,
    /// The value of each global. Only the stack pointer has none.
    globals: Vec<Option<u32>>,
}

/// All the libraries, placed. The module's functions are the host's, the libraries' own, and the missing.
pub(super) struct Layout<'a> {
    pub(super) libraries: Vec<Placed<'a>>,
    /// The functions that the host gives, each with the place of the library that imports it.
    pub(super) from_host: Vec<(usize, Import<'a>)>,
    /// Likewise, those that nothing gives.
    pub(super) missing: Vec<(usize, Import<'a>)>,
    /// The index of each function that a library exports.
    pub(super) exported: HashMap<&'a str, u32>,
    /// The functions that have an address, from address 1.
    pub(super) table: Vec<u32>,
    pub(super) memory: Vec<u8>,
}

/// Whether the host gives a function. A guest has no sockets, and would pay to link them in each call.
fn is_from_host(import: &Import<'_>) -> bool {
    import.module.starts_with("wasi:") && !import.module.starts_with("wasi:sockets/")
}

impl<'a> Layout<'a> {
    pub(super) fn of(libraries: &'a [Vec<u8>]) -> Result<Self> {
        let mut layout = Self {
            libraries: Vec::new(),
            from_host: Vec::new(),
            missing: Vec::new(),
            exported: HashMap::new(),
            table: Vec::new(),
            memory: Vec::new(),
        };
        let heap = layout.make_room(libraries)?;
        layout.number_functions();
        layout.fill_table()?;
        layout.settle_globals(heap)?;
        layout.copy_data()?;
        Ok(layout)
    }

    /// Returns where the heap starts.
    fn make_room(&mut self, libraries: &'a [Vec<u8>]) -> Result<u32> {
        let mut first_type = 0;
        let mut end = STACK + PAGE;
        for library in libraries {
            let outline = Outline::of(library)?;
            let needs = outline.needs.ok_or("one is not a shared library")?;
            let memory_base = end.next_multiple_of(1 << needs.memory_alignment);
            end = memory_base + needs.memory_size;
            let types = outline.types.as_ref().map_or(0, TypeSectionReader::count);
            self.libraries.push(Placed {
                outline,
                first_type,
                memory_base,
                table_base: 0,
                functions: Vec::new(),
                globals: Vec::new(),
            });
            first_type += types;
        }
        let heap = end.next_multiple_of(16);
        self.memory = vec![0; (heap + PAGE).next_multiple_of(PAGE) as usize];
        Ok(heap)
    }

    fn number_functions(&mut self) {
        let imports = self.libraries.iter().flat_map(|library| &library.outline.imports);
        let mut next = imports.filter(|import| is_from_host(import)).count() as u32;
        for Placed { outline, functions, .. } in &mut self.libraries {
            functions.resize(outline.imports.len(), 0);
            functions.extend((next..).take(outline.bodies.len()));
            next += outline.bodies.len() as u32;
            for export in outline.exports.iter().filter(|own| own.kind == ExternalKind::Func) {
                self.exported.entry(export.name).or_insert(functions[export.index as usize]);
            }
        }
        for (place, Placed { outline, functions, .. }) in self.libraries.iter_mut().enumerate() {
            for (import, index) in outline.imports.iter().zip(functions) {
                if is_from_host(import) {
                    *index = self.from_host.len() as u32;
                    self.from_host.push((place, *import));
                } else if import.module == "env" && self.exported.contains_key(import.name) {
                    *index = self.exported[import.name];
                } else {
                    *index = next + self.missing.len() as u32;
                    self.missing.push((place, *import));
                }
            }
        }
    }

    fn fill_table(&mut self) -> Result<()> {
        for library in &mut self.libraries {
            library.table_base = 1 + self.table.len() as u32;
            for element in &library.outline.elements {
                let ElementItems::Functions(own) = element.items.clone() else { continue };
                self.table.extend(all(own)?.iter().map(|own| library.functions[*own as usize]));
            }
        }
        Ok(())
    }

    fn settle_globals(&mut self, heap: u32) -> Result<()> {
        let mut addresses = HashMap::from([
            ("__stack_low", 0),
            ("__stack_high", STACK),
            ("__heap_base", heap),
            ("__heap_end", self.memory.len() as u32),
        ]);
        for library in &self.libraries {
            let Outline { exports, globals, imported_globals, .. } = &library.outline;
            for export in exports.iter().filter(|own| own.kind == ExternalKind::Global) {
                let global = &globals[export.index as usize - imported_globals.len()];
                let offset = library.evaluate(&global.init_expr)?;
                addresses.entry(export.name).or_insert(library.memory_base + offset);
            }
        }
        let mut slots = HashMap::new();
        for library in &mut self.libraries {
            for Import { module, name, .. } in &library.outline.imported_globals {
                let lacking = || format!("no library has {name}");
                library.globals.push(match (*module, *name) {
                    ("env", "__stack_pointer") => None,
                    ("env", "__memory_base") => Some(library.memory_base),
                    ("env", "__table_base") => Some(library.table_base),
                    ("GOT.func", _) => {
                        let function = *self.exported.get(name).ok_or_else(lacking)?;
                        Some(*slots.entry(*name).or_insert_with(|| {
                            self.table.push(function);
                            self.table.len() as u32
                        }))
                    }
                    _ => Some(*addresses.get(name).ok_or_else(lacking)?),
                });
            }
            for global in &library.outline.globals {
                if global.ty.mutable {
                    Err("a library has a global that is not constant")?;
                }
                library.globals.push(Some(library.evaluate(&global.init_expr)?));
            }
        }
        Ok(())
    }

    fn copy_data(&mut self) -> Result<()> {
        for library in &self.libraries {
            for segment in &library.outline.data {
                let DataKind::Active { offset_expr, .. } = &segment.kind else {
                    return Err("a library has data with no address".into());
                };
                let start = library.evaluate(offset_expr)? as usize;
                self.memory[start..][..segment.data.len()].copy_from_slice(segment.data);
            }
        }
        Ok(())
    }
}

impl Placed<'_> {
    /// The value of an expression that is a sum of constants and settled globals.
    fn evaluate(&self, sum: &ConstExpr<'_>) -> Result<u32> {
        let mut total = 0_u32;
        for operator in sum.get_operators_reader() {
            let term = match operator? {
                Operator::I32Const { value } => Some(value.cast_unsigned()),
                Operator::GlobalGet { global_index } => self.value_of(global_index),
                Operator::I32Add | Operator::End => Some(0),
                _ => None,
            };
            total = total.wrapping_add(term.ok_or("an address is not a sum of constants")?);
        }
        Ok(total)
    }

    fn value_of(&self, global: u32) -> Option<u32> {
        self.globals.get(global as usize).copied().flatten()
    }
}

impl Reencode for &Placed<'_> {
    type Error = Infallible;

    fn function_index(&mut self, index: u32) -> Reencoded<u32> {
        Ok(self.functions[index as usize])
    }

    fn type_index(&mut self, index: u32) -> Reencoded<u32> {
        Ok(self.first_type + index)
    }

    /// The module's one global is the stack pointer.
    fn global_index(&mut self, _: u32) -> Reencoded<u32> {
        Ok(0)
    }

    fn instruction<'a>(&mut self, operator: Operator<'a>) -> Reencoded<Instruction<'a>> {
        if let Operator::GlobalGet { global_index } = operator
            && let Some(value) = self.value_of(global_index)
        {
            return Ok(Instruction::I32Const(value.cast_signed()));
        }
        utils::instruction(self, operator)
    }
}
