//! Offline models: the `.om` container.
//!
//! A container is a 256-byte header and one or more models, each a table of partitions followed by
//! the partitions themselves.

use std::io::{self, Read};
use std::path::Path;

use super::{Cursor, Result, ensure, refusal};

/// The size of the header.
pub const HEADER_BYTES: usize = 256;

/// The first four bytes of a container.
pub const MAGIC: [u8; 4] = *b"IMOD";

/// Where the fields of the header lie.
pub mod field {
    /// `u32`: the size of the header.
    pub const HEADER_SIZE: usize = 4;
    /// `u32`: the format's version.
    pub const VERSION: usize = 8;
    /// `u32`: the size of the body, in older files.
    pub const OLD_BODY_SIZE: usize = 76;
    /// `u8`: what kind of model this is.
    pub const KIND: usize = 82;
    /// 32 bytes: the model's name.
    pub const NAME: usize = 84;
    /// `u32`: the number of models.
    pub const MODEL_COUNT: usize = 156;
    /// `u64`: the size of the body.
    pub const BODY_SIZE: usize = 184;
}

const FLOW_MODEL: u8 = 3;
const BUNDLE: u8 = 5;

/// Reads as much of a file as [`Container::parse`] needs to judge it: of a foreign one, only the start.
pub fn read_file(path: &Path) -> io::Result<Vec<u8>> {
    let (file, mut bytes) = (std::fs::File::open(path)?, Vec::new());
    (&file).take(HEADER_BYTES as u64).read_to_end(&mut bytes)?;
    if let Ok(size) = Header::parse(&bytes).map(Header::file_bytes) {
        bytes.try_reserve_exact(size.min(file.metadata()?.len()) as usize)?;
        // One byte more shows a file that is too long.
        file.take(size - HEADER_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    }
    Ok(bytes)
}

/// What a partition holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PartitionKind(pub u32);

impl PartitionKind {
    /// The graph, as a protocol buffer.
    pub const GRAPH: Self = Self(0);

    /// A description of the inputs and outputs.
    pub const INPUTS_AND_OUTPUTS: Self = Self(8);
}

/// A container whose tables and partitions all lie within its bytes.
#[derive(Clone, Debug)]
pub struct Container<'a> {
    header: Header<'a>,
    partitions: Vec<(PartitionKind, &'a [u8])>,
}

#[derive(Clone, Copy, Debug)]
struct Header<'a>(&'a [u8; HEADER_BYTES]);

impl<'a> Header<'a> {
    fn parse(file: &'a [u8]) -> Result<Self> {
        ensure!(!file.is_empty(), "it is empty");
        ensure!(
            !file.starts_with(b"PK\x03\x04"),
            "it is a zip archive, such as an OM2 or PyTorch file, not an .om model"
        );
        ensure!(
            MAGIC.iter().zip(file).all(|(magic, byte)| magic == byte),
            "it is not an .om model; CANN's `atc` tool compiles one from ONNX and other formats"
        );
        let header = file.first_chunk().map(Self);
        let header = header.ok_or_else(|| {
            refusal!("it is truncated: its {} bytes are less than a header", file.len())
        })?;
        ensure!(header.field(field::KIND) != [BUNDLE], "it is a bundle of models, not a model");
        Ok(header)
    }

    /// The size that the file must have.
    fn file_bytes(self) -> u64 {
        let body = match u64::from_le_bytes(self.field(field::BODY_SIZE)) {
            0 => u32::from_le_bytes(self.field(field::OLD_BODY_SIZE)).into(),
            size => size,
        };
        body.saturating_add(HEADER_BYTES as u64)
    }

    fn has_wide_tables(self) -> bool {
        self.field(field::BODY_SIZE) != [0; 8] || self.field(field::KIND) == [FLOW_MODEL]
    }

    fn field<const N: usize>(self, offset: usize) -> [u8; N] {
        std::array::from_fn(|index| self.0[offset + index])
    }
}

impl<'a> Container<'a> {
    /// Reads a container, and refuses one that is foreign, truncated or inconsistent.
    pub fn parse(file: &'a [u8]) -> Result<Self> {
        let header = Header::parse(file)?;
        let (size, expected) = (file.len() as u64, header.file_bytes());
        ensure!(size >= expected, "it is truncated: it has {size} of its {expected} bytes");
        ensure!(size == expected, "it goes on past the {expected} bytes that its header declares");

        let mut body = Cursor(&file[HEADER_BYTES..]);
        let partitions = read_model(&mut body, header)?;
        let model_count = u32::from_le_bytes(header.field(field::MODEL_COUNT));
        if model_count > 1 && header.field(field::KIND) != [FLOW_MODEL] {
            (1..model_count).try_for_each(|_| read_model(&mut body, header).map(drop))?;
            ensure!(
                body.0.is_empty(),
                "it is damaged: {} bytes follow its last model",
                body.0.len()
            );
        }
        let container = Self { header, partitions };
        ensure!(
            container.partitions.iter().any(|(_, data)| !data.is_empty()),
            "it is damaged: it holds nothing"
        );
        Ok(container)
    }

    /// The name in the header, which is cut to 32 bytes.
    pub fn name(&self) -> String {
        let field: [u8; 32] = self.header.field(field::NAME);
        String::from_utf8_lossy(field.split(|&byte| byte == 0).next().unwrap_or_default())
            .into_owned()
    }

    /// The main model's partition of that kind.
    pub fn partition(&self, kind: PartitionKind) -> Option<&'a [u8]> {
        self.partitions.iter().find(|partition| partition.0 == kind).map(|partition| partition.1)
    }
}

/// Takes one partition table and its partitions. Like CANN, it goes by their sizes, not their offsets.
fn read_model<'a>(
    body: &mut Cursor<'a>,
    header: Header<'_>,
) -> Result<Vec<(PartitionKind, &'a [u8])>> {
    const MAX_PARTITIONS: u32 = 4096;
    let word = |body: &mut Cursor<'_>| match header.has_wide_tables() {
        true => body.u64(),
        false => body.u32().map(u64::from),
    };
    let mut read = || {
        // In a wide table, four bytes of padding follow the count and each kind.
        let count =
            Some(word(body)? as u32).filter(|count| (1..=MAX_PARTITIONS).contains(count))?;
        let entry = |_| Some([word(body)?, word(body)?, word(body)?]);
        let entries: Vec<_> = (0..count).map(entry).collect::<Option<_>>()?;
        let partition = |[kind, _offset, size]: [u64; 3]| {
            Some((PartitionKind(kind as u32), body.bytes(size.try_into().ok()?)?))
        };
        entries.into_iter().map(partition).collect::<Option<_>>()
    };
    read().ok_or_else(|| refusal!("it is damaged: a partition table does not fit its contents"))
}
