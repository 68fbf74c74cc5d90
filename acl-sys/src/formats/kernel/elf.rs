//! The ELF container: sections and symbols, with every offset checked.

use std::ops::Range;

use object::elf::{self, Dyn64, FileHeader64, SectionHeader64, Sym64};
use object::endian::LittleEndian as Le;
use object::pod;

use crate::formats::{Cursor, Result, ensure, refusal};

/// CANN ignores symbols with names of this length or more.
const NAME_LIMIT: usize = 4096;

pub(super) struct Elf<'a> {
    file: &'a [u8],
    header: &'a FileHeader64<Le>,
    pub sections: Vec<Section<'a>>,
}

pub(super) struct Section<'a> {
    header: &'a SectionHeader64<Le>,
    pub name: &'a [u8],
    pub data: &'a [u8],
}

pub(super) struct Symbol<'a> {
    /// `None` if it is too long or not UTF-8.
    pub name: Option<&'a str>,
    /// The name of its section, if it has one.
    pub section: Option<&'a [u8]>,
    pub value: u64,
    pub size: u64,
    /// Where CANN takes it to be. Not checked.
    pub file_offset: u64,
    pub is_kernel: bool,
    pub is_variable: bool,
    pub is_global: bool,
}

impl Section<'_> {
    pub fn may_hold_metadata(&self) -> bool {
        self.is(elf::SHT_PROGBITS) || self.is(elf::SHT_NOTE)
    }

    fn is(&self, kind: elf::SectionType) -> bool {
        self.header.sh_type.get(Le) == kind
    }
}

impl<'a> Elf<'a> {
    pub fn parse(file: &'a [u8]) -> Result<Self> {
        ensure!(file.starts_with(&elf::ELFMAG), "it is not an ELF file");
        let (header, _) = pod::from_bytes::<FileHeader64<Le>>(file)
            .map_err(|()| refusal!("its ELF header is cut short"))?;
        ensure!(
            header.e_ident.class == elf::ELFCLASS64 && header.e_ident.data == elf::ELFDATA2LSB,
            "it is not a 64-bit little-endian ELF file"
        );
        let entry_size = size_of::<SectionHeader64<Le>>();
        ensure!(
            usize::from(header.e_shentsize.get(Le)) == entry_size,
            "its section headers are not 64 bytes each"
        );
        let table_size = u64::from(header.e_shnum.get(Le)) * entry_size as u64;
        let headers: &[SectionHeader64<Le>] = span(file, header.e_shoff.get(Le), table_size)
            .and_then(|table| pod::slice_from_all_bytes(table).ok())
            .ok_or_else(|| {
                refusal!("it is truncated: its section table ends past its {} bytes", file.len())
            })?;

        let names = headers
            .get(usize::from(header.e_shstrndx.get(Le).0))
            .filter(|names| names.sh_type.get(Le) == elf::SHT_STRTAB)
            .and_then(|names| contents(file, names))
            .ok_or_else(|| refusal!("it has no table of section names"))?;
        let mut sections = Vec::with_capacity(headers.len());
        for (index, header) in headers.iter().enumerate() {
            let name = string(names, header.sh_name.get(Le))
                .ok_or_else(|| refusal!("section {index} has no valid name"))?;
            let data = contents(file, header)
                .ok_or_else(|| refusal!("section {index} ends past the end of the file"))?;
            ensure!(
                (header.sh_link.get(Le) as usize) < headers.len(),
                "section {index} links to a missing section"
            );
            sections.push(Section { header, name, data });
        }
        let elf = Self { file, header, sections };
        elf.check_library_name()?;
        Ok(elf)
    }

    pub fn version(&self) -> u32 {
        self.header.e_version.get(Le)
    }

    pub fn is_host_code(&self) -> bool {
        [elf::EM_X86_64, elf::EM_AARCH64].contains(&self.header.e_machine.get(Le))
    }

    pub fn build_id(&self) -> Option<&'a [u8]> {
        let note = self.sections.iter().find(|section| section.name == b".note.gnu.build-id")?;
        // Three words of header and the owner's name, "GNU", come first.
        note.data.get(16..)
    }

    /// The file range from the first allocated section to the last.
    pub fn image(&self) -> Result<Range<usize>> {
        let mut image: Option<Range<usize>> = None;
        for Section { header, .. } in &self.sections {
            let (offset, size) = (header.sh_offset.get(Le), header.sh_size.get(Le));
            if !header.sh_flags.get(Le).contains(elf::SHF_ALLOC) || size == 0 {
                continue;
            }
            // CANN copies this range from the file even for a section that has no bytes in it.
            ensure!(
                offset > 0 && span(self.file, offset, size).is_some(),
                "a loaded section lies outside the file"
            );
            let (start, end) = (offset as usize, (offset + size) as usize);
            let image = image.get_or_insert(start..end);
            ensure!(
                start >= image.start && end >= image.end,
                "its loaded sections are out of order"
            );
            image.end = end;
        }
        image.ok_or_else(|| refusal!("it has no code"))
    }

    pub fn symbols(&self) -> Result<Vec<Symbol<'a>>> {
        let table = self.sections.iter().find(|section| section.is(elf::SHT_SYMTAB));
        let table = table.ok_or_else(|| refusal!("it has no symbol table; was it stripped?"))?;
        let names = &self.sections[table.header.sh_link.get(Le) as usize];
        let entries: &[Sym64<Le>] = pod::slice_from_all_bytes(table.data)
            .ok()
            .filter(|_| {
                table.header.sh_entsize.get(Le) == size_of::<Sym64<Le>>() as u64
                    && names.is(elf::SHT_STRTAB)
            })
            .ok_or_else(|| refusal!("its symbol table is malformed"))?;
        entries.iter().map(|entry| self.symbol(entry, names.data)).collect()
    }

    fn symbol(&self, entry: &Sym64<Le>, names: &'a [u8]) -> Result<Symbol<'a>> {
        let name = string(names, entry.st_name.get(Le))
            .ok_or_else(|| refusal!("a symbol has no valid name"))?;
        let section = self.sections.get(usize::from(entry.st_shndx.get(Le).0));
        let value = entry.st_value.get(Le);
        let is_global = entry.st_bind() == elf::STB_GLOBAL;
        Ok(Symbol {
            name: str::from_utf8(name).ok().filter(|name| name.len() < NAME_LIMIT),
            section: section.map(|section| section.name),
            value,
            size: entry.st_size.get(Le),
            file_offset: section.map_or(u64::MAX, |Section { header, .. }| {
                value.wrapping_add(header.sh_offset.get(Le)).wrapping_sub(header.sh_addr.get(Le))
            }),
            is_kernel: entry.st_type() == elf::STT_FUNC
                && is_global
                && entry.st_visibility() != elf::STV_HIDDEN
                && entry.st_name.get(Le) != 0
                && name.len() < NAME_LIMIT,
            is_variable: entry.st_type() == elf::STT_OBJECT,
            is_global,
        })
    }

    /// CANN follows `DT_SONAME` into `.dynstr` and reads to the next NUL, unchecked.
    fn check_library_name(&self) -> Result<()> {
        let last = |kind, name: &[u8]| {
            self.sections.iter().rfind(|section| section.is(kind) && section.name == name)
        };
        let Some((dynamic, strings)) =
            last(elf::SHT_DYNAMIC, b".dynamic").zip(last(elf::SHT_STRTAB, b".dynstr"))
        else {
            return Ok(());
        };
        let mut entries = Cursor(dynamic.data);
        while let Some(Ok((entry, _))) =
            entries.bytes(size_of::<Dyn64<Le>>()).map(pod::from_bytes::<Dyn64<Le>>)
        {
            if entry.d_tag.get(Le) == elf::DT_SONAME {
                let name = usize::try_from(entry.d_val.get(Le))
                    .ok()
                    .and_then(|offset| strings.data.get(offset..));
                ensure!(
                    name.is_some_and(|name| name.contains(&0)),
                    "its library name lies outside its string table"
                );
                break;
            }
        }
        Ok(())
    }
}

/// `len` bytes at `offset`, if `bytes` holds them.
pub(super) fn span(bytes: &[u8], offset: u64, len: u64) -> Option<&[u8]> {
    bytes.get(usize::try_from(offset).ok()?..)?.get(..usize::try_from(len).ok()?)
}

fn contents<'a>(file: &'a [u8], header: &SectionHeader64<Le>) -> Option<&'a [u8]> {
    match header.sh_type.get(Le) {
        elf::SHT_NOBITS | elf::SHT_NULL => Some(&[]),
        _ => span(file, header.sh_offset.get(Le), header.sh_size.get(Le)),
    }
}

/// The string at `offset`, cut well past [`NAME_LIMIT`] so that no table takes quadratic time.
fn string(table: &[u8], offset: u32) -> Option<&[u8]> {
    let tail = table.get(offset as usize..).filter(|tail| !tail.is_empty())?;
    let len = tail.iter().take(2 * NAME_LIMIT).take_while(|&&byte| byte != 0).count();
    Some(&tail[..len])
}
