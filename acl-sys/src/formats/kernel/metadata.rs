//! The `.ascend.*` sections: runs of `{u16 type, u16 length, value}` records.

use std::collections::HashMap;

use super::elf::Elf;
use super::{MAX_ARGUMENT_BYTES, MAX_OBJECT_BYTES, Parameter};
use crate::formats::{Cursor, Result, ensure, refusal};

const KERNEL_SECTION_PREFIX: &[u8] = b".ascend.meta.";
const STACK_SIZES: [u32; 2] = [16 << 10, 32 << 10];
const CORE_RATIOS: [[u16; 2]; 5] = [[1, 2], [2, 1], [1, 1], [1, 0], [0, 1]];

/// The metadata of a whole object.
#[derive(Default)]
pub(super) struct BinaryMetadata<'a> {
    /// By full symbol name.
    pub kernels: HashMap<&'a [u8], Metadata>,
    pub stack_size: Option<u32>,
    /// The synchronisation address reaches the kernels through a variable, not an argument.
    pub runtime_fills_sync_address: bool,
}

/// The metadata of one symbol.
#[derive(Default)]
pub(super) struct Metadata {
    pub kernel_type: u32,
    pub uses_sync: bool,
    pub core_ratio: Option<[u16; 2]>,
    pub static_buffer_bytes: u32,
    pub min_stack_bytes: u32,
    pub is_simt: bool,
    pub is_batch_scheduled: bool,
    /// `Some(None)` if the kernel opts out of having an entry.
    pub entry: Option<Option<u64>>,
    pub summary: Option<ParameterSummary>,
    parameters: Vec<(u32, Parameter)>,
}

#[derive(Clone, Copy)]
pub(super) struct ParameterSummary {
    count: usize,
    pub bytes: usize,
}

impl<'a> BinaryMetadata<'a> {
    pub fn parse(elf: &Elf<'a>) -> Result<Self> {
        let mut binary = Self::default();
        let mut total_bytes = 0;
        for section in elf.sections.iter().filter(|section| section.may_hold_metadata()) {
            // Sections can overlap, so the size of the file does not bound the work.
            total_bytes += section.data.len();
            ensure!(total_bytes <= MAX_OBJECT_BYTES, "its sections overlap");

            let name_has =
                |part: &[u8]| section.name.windows(part.len()).any(|window| window == part);
            let damaged = |error| refusal!("section `{}`: {error}", section.name.escape_ascii());
            if name_has(KERNEL_SECTION_PREFIX) {
                let metadata = Metadata::parse(section.data).map_err(damaged)?;
                binary.kernels.insert(&section.name[KERNEL_SECTION_PREFIX.len()..], metadata);
            } else if name_has(b".ascend.stack.size.record") {
                binary.stack_size = recorded_stack_size(section.data).or(binary.stack_size);
            } else if section.name == b".ascend.meta" {
                for (_, mut value) in records(section.data).filter(|&(kind, _)| kind == 4) {
                    let flag =
                        value.u32().ok_or_else(|| damaged(refusal!("record 4 is too short")))?;
                    binary.runtime_fills_sync_address |= flag == 2;
                }
            }
        }
        if let (None, [0x5A, 0x5A, size @ (1 | 2), _]) =
            (binary.stack_size, elf.version().to_be_bytes())
        {
            binary.stack_size = Some(STACK_SIZES[usize::from(size) - 1]);
        }
        Ok(binary)
    }
}

impl Metadata {
    fn parse(section: &[u8]) -> Result<Self> {
        let mut metadata = Self::default();
        for (kind, value) in records(section) {
            metadata
                .read(kind, value)
                .ok_or_else(|| refusal!("record {kind} is too short or holds an unknown value"))?;
        }
        Ok(metadata)
    }

    /// CANN reads most values without looking at their length, so a short one is refused.
    fn read(&mut self, kind: u16, mut value: Cursor<'_>) -> Option<()> {
        match kind {
            1 => self.kernel_type = value.u32()?,
            2 => self.uses_sync = value.u32()? == 1,
            3 => match [value.array()?, value.array()?].map(u16::from_le_bytes) {
                [0, 0] => self.core_ratio = None,
                ratio => self.core_ratio = Some(CORE_RATIOS.contains(&ratio).then_some(ratio)?),
            },
            // Debug information. CANN subtracts 4 from any length but 0, and reads that far.
            4 if !value.0.is_empty() => _ = value.u32()?,
            7 => self.static_buffer_bytes = value.u32()?,
            8 => self.min_stack_bytes = value.u32()?,
            11 => _ = value.u32()?,
            12 => self.is_simt = matches!(value.u32()?, 3 | 4),
            14 => match (value.array::<4>()?[0], value.u64()?) {
                (0, entry) => self.entry = Some(Some(entry)),
                (0x80, _) => self.entry = Some(None),
                _ => return None,
            },
            16 => {
                let (count, bytes) = (value.u32()? as usize, usize::try_from(value.u64()?).ok()?);
                self.summary = Some(ParameterSummary { count, bytes });
            }
            17 => {
                let mut value = Cursor(value.bytes(36)?);
                let [_index, ordinal, offset, size] =
                    [value.u32()?, value.u32()?, value.u32()?, value.u32()?];
                self.parameters
                    .push((ordinal, Parameter { offset: offset as usize, size: size as usize }));
            }
            18 => self.is_batch_scheduled = value.u32().filter(|&mode| mode <= 1)? == 1,
            _ => {}
        }
        Some(())
    }

    /// The parameters in the order of their declaration, if they are recorded.
    pub fn parameters(&self) -> Result<Option<Vec<Parameter>>> {
        let Some(ParameterSummary { count, bytes }) = self.summary else {
            return Ok(None);
        };
        ensure!(
            bytes <= MAX_ARGUMENT_BYTES,
            "its parameters take {bytes} bytes, and the limit is {MAX_ARGUMENT_BYTES}"
        );
        let mut records = if count == 0 { Vec::new() } else { self.parameters.clone() };
        records.sort_unstable_by_key(|&(ordinal, _)| ordinal);
        ensure!(
            records.iter().map(|&(ordinal, _)| ordinal as usize).eq(0..count),
            "it declares {count} parameters, but does not describe each of them once"
        );
        for (ordinal, Parameter { offset, size }) in &records {
            ensure!(
                offset.saturating_add(*size) <= bytes,
                "parameter {ordinal} lies outside its {bytes} bytes of arguments"
            );
        }
        Ok(Some(records.into_iter().map(|(_, parameter)| parameter).collect()))
    }
}

/// The records of a section, up to the first that overruns it.
fn records(section: &[u8]) -> impl Iterator<Item = (u16, Cursor<'_>)> {
    let mut rest = Cursor(section);
    std::iter::from_fn(move || {
        if rest.0.len() <= 4 {
            return None;
        }
        let [kind, len] = [rest.array()?, rest.array()?].map(u16::from_le_bytes);
        Some((kind, Cursor(rest.bytes(len.into())?)))
    })
}

/// The stack size, if all functions record the same known one.
fn recorded_stack_size(section: &[u8]) -> Option<u32> {
    let (sizes, []) = section.as_chunks() else {
        return None;
    };
    let is_all =
        |size: &u32| sizes.iter().all(|&bytes| u64::from_le_bytes(bytes) == u64::from(*size));
    STACK_SIZES.into_iter().find(is_all).filter(|_| !sizes.is_empty())
}
