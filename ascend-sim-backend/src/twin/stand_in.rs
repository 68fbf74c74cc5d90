//! Builds small kernel objects, for those who have no Ascend compiler at hand.

use std::collections::HashMap;

use acl_sys::formats::kernel::{ADDRESS_BYTES, ArgumentShape};
use bytemuck::NoUninit;

use super::function::erase;
use super::{CoreType, Twin, TwinFn, registry};
use crate::kernels::elf_writer::{ElfWriter, SymbolKind};

/// A kernel object with real symbols and metadata, but no real code. Only the simulator can run it.
///
/// See the [module's example](super).
#[derive(Clone, Default)]
#[must_use]
pub struct StandInObject {
    kernels: Vec<StandInKernel>,
    globals: Vec<(String, Vec<u8>)>,
}

/// One kernel of a [`StandInObject`].
#[derive(Clone)]
#[must_use]
pub struct StandInKernel {
    name: String,
    core: CoreType,
    code_bytes: usize,
    parameters: Option<Vec<ArgumentShape>>,
    twin: Option<Twin>,
    records: Vec<u8>,
}

impl StandInKernel {
    /// A vector kernel with 64 bytes of code, no recorded parameters and no twin.
    pub fn new(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            core: CoreType::Vector,
            code_bytes: 64,
            parameters: None,
            twin: None,
            records: Vec::new(),
        }
    }

    /// Gives it a twin, and records the twin's parameters as its own, so that a launch with other
    /// arguments is refused.
    pub fn twin<P, F: TwinFn<P>>(mut self, twin: F) -> Self {
        self.parameters = Some(F::SHAPES.to_vec());
        self.twin = Some(erase(twin));
        self
    }

    /// Forgets the parameters that [`twin`](Self::twin) recorded, as compilers before CANN 9.1 leave them out.
    pub fn without_parameter_records(mut self) -> Self {
        self.parameters = None;
        self
    }

    /// Sets the cores it runs on. [`CoreType::Mix`] makes a pair of symbols, which on the 910B takes
    /// the synchronisation address before its parameters.
    pub fn core(mut self, core: CoreType) -> Self {
        self.core = core;
        self
    }

    /// Sets the size of its code; of each half, for a mix pair.
    pub fn code_bytes(mut self, bytes: u16) -> Self {
        self.code_bytes = bytes.into();
        self
    }

    /// Adds a metadata record of any type, after those that the builder writes.
    pub fn record<const N: usize>(mut self, kind: u16, value: [u8; N]) -> Self {
        const { assert!(N <= u16::MAX as usize) };
        self.records.extend(record(kind, &value));
        self
    }

    fn symbols(&self) -> Vec<String> {
        let suffixes: &[&str] =
            if self.core == CoreType::Mix { &["_mix_aic", "_mix_aiv"] } else { &[""] };
        suffixes.iter().map(|suffix| format!("{}{suffix}", self.name)).collect()
    }

    fn metadata(&self) -> Vec<u8> {
        let kernel_type: u32 = match self.core {
            CoreType::AiCore => 1,
            CoreType::Cube => 2,
            CoreType::Mix => 4,
            _ => 3,
        };
        let mut records = record(1, &kernel_type.to_le_bytes());
        if let Some(shapes) = &self.parameters {
            let mut end = if self.core == CoreType::Mix { ADDRESS_BYTES } else { 0 };
            for (ordinal, shape) in shapes.iter().enumerate() {
                let offset = shape.offset_after(end);
                end = offset + shape.size;
                let words = [ordinal, ordinal, offset, shape.size, 0, 0, 0, 0, 0];
                records.extend(record(
                    17,
                    words.map(|word| (word as u32).to_le_bytes()).as_flattened(),
                ));
            }
            records.extend(record(
                16,
                &[&(shapes.len() as u32).to_le_bytes()[..], &(end as u64).to_le_bytes()].concat(),
            ));
        }
        records.extend(&self.records);
        records
    }
}

fn record(kind: u16, value: &[u8]) -> Vec<u8> {
    [&kind.to_le_bytes(), &(value.len() as u16).to_le_bytes(), value].concat()
}

impl StandInObject {
    /// An object with nothing in it yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a kernel.
    pub fn kernel(mut self, kernel: StandInKernel) -> Self {
        self.kernels.push(kernel);
        self
    }

    /// Adds an exported device variable with that initial value.
    pub fn global<T: NoUninit>(mut self, name: impl Into<String>, value: &[T]) -> Self {
        self.globals.push((name.into(), bytemuck::cast_slice(value).to_vec()));
        self
    }

    /// The ELF file. Wherever this process loads it, even from a copy on disk, it has its twins.
    pub fn build(self) -> Vec<u8> {
        let mut elf = ElfWriter::default();
        let mut stack_sizes = Vec::new();
        for kernel in &self.kernels {
            for symbol in kernel.symbols() {
                elf.symbol(SymbolKind::Function, &symbol, &vec![0; kernel.code_bytes]);
                elf.note(&format!(".ascend.meta.{symbol}"), kernel.metadata());
                stack_sizes.extend(32_768u64.to_le_bytes());
            }
        }
        for (name, value) in &self.globals {
            elf.symbol(SymbolKind::Variable, name, value);
        }
        elf.note(".ascend.stack.size.record", stack_sizes);

        let twins: HashMap<String, Twin> = self
            .kernels
            .into_iter()
            .filter_map(|kernel| Some((kernel.name, kernel.twin?)))
            .collect();
        if !twins.is_empty() {
            elf.build_id(&registry::keep(twins));
        }
        elf.finish()
    }
}
