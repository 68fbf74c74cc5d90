//! Compiled kernels: ELF objects with Ascend metadata.

mod arguments;
mod elf;
mod metadata;

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::io::{self, Read};
use std::ops::Range;
use std::path::Path;

use super::{Result, ensure, refusal};
pub use arguments::{
    ADDRESS_BYTES, ArgumentShape, MAX_ARGUMENT_BYTES, Parameter, Signature, has_sync_address,
};
use elf::{Elf, Symbol, span};
use metadata::{BinaryMetadata, Metadata};

/// The size of the largest object that is accepted: 256 MiB.
const MAX_OBJECT_BYTES: usize = 256 << 20;

/// The unified buffer that a SIMT kernel divides between static and dynamic use.
const SIMT_BUFFER_BYTES: u32 = 229_376;

/// Variables that CANN writes into its copy of the file while it loads it.
const FILLED_BY_RUNTIME: [&str; 5] = [
    "g_sysPrintFifoSpace",
    "g_sysSimtPrintFifoSpace",
    "g_sysFftsAddr",
    "g_opL2CacheHintCfg",
    "g_opSystemRunCfg",
];

/// Reads as much of a file as [`KernelObject::parse`] needs to judge it.
pub fn read_file(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    std::fs::File::open(path)?.take(MAX_OBJECT_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// What a kernel object holds, read by CANN's rules.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct KernelObject {
    /// The kernels, in the order of their symbols. There is at least one.
    pub kernels: Vec<KernelInfo>,
    /// The exported device variables.
    pub globals: Vec<GlobalInfo>,
    /// The part of the file that is copied to the device.
    pub image: Range<usize>,
    /// The bytes of scalar stack per core, if recorded.
    pub stack_size: Option<u32>,
    /// Whether any kernel has a metadata section.
    pub has_metadata: bool,
    /// Whether the code is for an x86-64 or Arm CPU. CANN loads it all the same.
    pub is_host_code: bool,
    /// The GNU build id, if there is one.
    pub build_id: Option<Vec<u8>>,
}

/// The cores that a kernel runs on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum CoreType {
    /// AI cores that have a cube and a vector unit each, as on the 310P.
    AiCore,
    /// Cube (matrix) cores.
    Cube,
    /// Vector cores.
    Vector,
    /// Cube and vector cores together, from a pair of symbols `NAME_mix_aic` and `NAME_mix_aiv`.
    Mix,
}

/// One kernel of an object.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct KernelInfo {
    /// The symbol without its mix suffix. C++ names stay mangled.
    pub name: String,
    /// The cores it runs on. `None` leaves that to the loader's options.
    pub core: Option<CoreType>,
    /// The size of its code; for a mix pair, of the cube half.
    code_bytes: usize,
    /// The size of the vector half of a mix pair, otherwise 0.
    paired_code_bytes: usize,
    /// Its tiling key or function entry, unless it opts out of both.
    pub entry: Option<u64>,
    /// Whether it takes the cross-core synchronisation address before its parameters, on chips that
    /// have one.
    pub takes_sync_address: bool,
    /// Its parameters, if the compiler recorded them.
    pub parameters: Option<Vec<Parameter>>,
    /// The size of its argument block, if the compiler recorded it.
    pub argument_bytes: Option<usize>,
    /// Cube cores to vector cores, if recorded.
    pub core_ratio: Option<[u16; 2]>,
    /// Whether all its blocks must start together.
    pub is_batch_scheduled: bool,
    /// The least stack it needs, or 0.
    pub min_stack_bytes: u32,
    /// The unified buffer left for dynamic use: 0 but for SIMT kernels, and `None` if static use
    /// already exceeds the buffer.
    pub dynamic_buffer_bytes: Option<u32>,
}

/// The bytes of machine code in a kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CodeSize {
    /// For cube cores, or for AI cores that have both units.
    pub cube: usize,
    /// For vector cores.
    pub vector: usize,
}

/// An exported device variable.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct GlobalInfo {
    /// Its symbol.
    pub name: String,
    /// Where it lies within [`KernelObject::image`].
    pub range: Range<usize>,
}

impl KernelObject {
    /// Reads an object, and refuses one that CANN would refuse or read out of bounds.
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        ensure!(bytes.len() <= MAX_OBJECT_BYTES, "it is larger than the limit of 256 MiB");
        let elf = Elf::parse(bytes)?;
        let image = elf.image()?;
        let symbols = elf.symbols()?;
        let metadata = BinaryMetadata::parse(&elf)?;
        Ok(Self {
            kernels: kernels(&symbols, &metadata, bytes, image.len())?,
            globals: globals(&symbols, bytes, &image)?,
            image,
            stack_size: metadata.stack_size,
            has_metadata: !metadata.kernels.is_empty(),
            is_host_code: elf.is_host_code(),
            build_id: elf.build_id().map(<[u8]>::to_vec),
        })
    }

    /// The kernel of that name.
    pub fn kernel(&self, name: &str) -> Option<&KernelInfo> {
        self.kernels.iter().find(|kernel| kernel.name == name)
    }

    /// The variable of that name.
    pub fn global(&self, name: &str) -> Option<&GlobalInfo> {
        self.globals.iter().rfind(|global| global.name == name)
    }
}

fn kernels(
    symbols: &[Symbol<'_>],
    binary: &BinaryMetadata<'_>,
    file: &[u8],
    image_len: usize,
) -> Result<Vec<KernelInfo>> {
    // The compiler stores each function's argument size in a variable named `<symbol>__`.
    let argument_sizes: HashMap<&str, usize> = symbols
        .iter()
        .filter(|symbol| symbol.section == Some(b"__CCE_KernelArgSize"))
        .filter_map(|symbol| {
            let size = super::Cursor(span(file, symbol.file_offset, 4)?).u32()?;
            Some((symbol.name?.strip_suffix("__")?, size as usize))
        })
        .collect();

    let no_metadata = Metadata::default();
    let mut kernels: Vec<KernelInfo> = Vec::new();
    let mut by_name: HashMap<String, (usize, Option<CoreType>)> = HashMap::new();
    for symbol in symbols.iter().filter(|symbol| symbol.is_kernel) {
        let full_name =
            symbol.name.ok_or_else(|| refusal!("a kernel's name is too long or not UTF-8"))?;
        ensure!(
            symbol.value.saturating_add(symbol.size) <= image_len as u64,
            "the code of kernel `{full_name}` lies outside the loaded sections"
        );
        let metadata = binary.kernels.get(full_name.as_bytes()).unwrap_or(&no_metadata);
        let (mut kernel, half) = describe(full_name, symbol.size as usize, metadata)
            .map_err(|error| refusal!("kernel `{full_name}`: {error}"))?;
        kernel.takes_sync_address &= !binary.runtime_fills_sync_address;
        kernel.argument_bytes = kernel.argument_bytes.or(argument_sizes.get(full_name).copied());

        match by_name.entry(kernel.name.clone()) {
            Entry::Vacant(slot) => {
                slot.insert((kernels.len(), half));
                kernels.push(kernel);
            }
            Entry::Occupied(mut slot) => {
                let (index, first_half) = slot.get_mut();
                let is_pair =
                    first_half.take().zip(half).is_some_and(|(first, second)| first != second);
                ensure!(is_pair, "it defines kernel `{}` twice", kernel.name);
                kernels[*index].pair_with(kernel, half == Some(CoreType::Vector));
            }
        }
    }
    ensure!(!kernels.is_empty(), "it has no kernel: no function symbol is global and visible");
    Ok(kernels)
}

/// The kernel behind one symbol, and the half of a mix pair that it can be.
fn describe(
    symbol: &str,
    code_bytes: usize,
    metadata: &Metadata,
) -> Result<(KernelInfo, Option<CoreType>)> {
    let (name, suffix) = [("_mix_aic", CoreType::Cube), ("_mix_aiv", CoreType::Vector)]
        .into_iter()
        .find_map(|(suffix, core)| {
            let (before, after) = symbol.rsplit_once(suffix)?;
            Some(([before, after].concat(), Some(core)))
        })
        .unwrap_or((symbol.to_owned(), None));
    ensure!(!name.is_empty(), "its name is empty");

    let if_synchronised = |core| (Some(core), metadata.uses_sync.then_some(core));
    let (core, half) = match metadata.kernel_type {
        1 => (Some(CoreType::AiCore), suffix),
        2 | 6 => if_synchronised(CoreType::Cube),
        3 | 7 => if_synchronised(CoreType::Vector),
        4 | 5 if suffix.is_none() => {
            return Err(refusal!("it is a mix kernel without a mix suffix"));
        }
        _ => (suffix, suffix),
    };
    let tiling_key = name.rsplit('_').next().and_then(|digits| digits.parse().ok());
    let kernel = KernelInfo {
        core,
        code_bytes,
        paired_code_bytes: 0,
        entry: metadata.entry.unwrap_or(Some(tiling_key.unwrap_or(0))),
        takes_sync_address: metadata.uses_sync || half.is_some(),
        parameters: metadata.parameters()?,
        argument_bytes: metadata.summary.map(|summary| summary.bytes),
        core_ratio: metadata.core_ratio,
        is_batch_scheduled: metadata.is_batch_scheduled,
        min_stack_bytes: metadata.min_stack_bytes,
        dynamic_buffer_bytes: match metadata.is_simt {
            true => SIMT_BUFFER_BYTES.checked_sub(metadata.static_buffer_bytes),
            false => Some(0),
        },
        name,
    };
    Ok((kernel, half))
}

impl KernelInfo {
    /// The size of its code, when it is loaded for `core`.
    pub fn code_size(&self, core: CoreType) -> CodeSize {
        match core {
            CoreType::Vector => CodeSize { cube: 0, vector: self.code_bytes },
            _ => CodeSize { cube: self.code_bytes, vector: self.paired_code_bytes },
        }
    }

    fn pair_with(&mut self, other: Self, other_is_vector: bool) {
        self.core = Some(CoreType::Mix);
        self.min_stack_bytes = self.min_stack_bytes.max(other.min_stack_bytes);
        self.paired_code_bytes = other.code_bytes;
        if other_is_vector {
            self.dynamic_buffer_bytes = other.dynamic_buffer_bytes;
        } else {
            std::mem::swap(&mut self.code_bytes, &mut self.paired_code_bytes);
        }
    }
}

fn globals(symbols: &[Symbol<'_>], file: &[u8], image: &Range<usize>) -> Result<Vec<GlobalInfo>> {
    let mut globals = Vec::new();
    // CANN stops looking at the first variable that belongs to no section.
    let variables = symbols.iter().filter(|symbol| symbol.is_variable);
    for symbol in variables.take_while(|symbol| symbol.section.is_some()) {
        let Some(name) = symbol.name else { continue };
        ensure!(
            !FILLED_BY_RUNTIME.contains(&name)
                || span(file, symbol.file_offset, symbol.size.max(8)).is_some(),
            "variable `{name}` lies outside the file"
        );
        let offset = symbol.file_offset.wrapping_sub(image.start as u64);
        if symbol.is_global && offset.saturating_add(symbol.size) <= image.len() as u64 {
            let range = offset as usize..(offset + symbol.size) as usize;
            globals.push(GlobalInfo { name: name.to_owned(), range });
        }
    }
    Ok(globals)
}
