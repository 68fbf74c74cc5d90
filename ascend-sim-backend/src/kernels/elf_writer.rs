//! Writes an ELF file that is laid out like the Ascend compiler's.

use object::elf::{self, FileHeader64, SectionHeader64, Sym64};
use object::endian::LittleEndian as Le;
use object::pod::{self, Pod};

const ASCEND: elf::Machine = elf::Machine(0x1029);
/// Of the sections in the file, and of the symbols in them. Device copies want 64.
const ALIGNMENT: usize = 64;

/// What a symbol is. The value is the index of its section.
#[derive(Clone, Copy)]
pub(crate) enum SymbolKind {
    Function = 1,
    Variable = 2,
}

const SYMBOLS: usize = 3;
/// One table holds the names of both the symbols and the sections.
const NAMES: usize = 4;

pub(crate) struct ElfWriter {
    sections: Vec<(SectionHeader64<Le>, Vec<u8>)>,
}

impl Default for ElfWriter {
    fn default() -> Self {
        let mut writer = Self { sections: vec![(zeroed(), Vec::new()); NAMES + 1] };
        writer.sections[NAMES].1.push(0);
        writer.sections[SYMBOLS].1.extend(pod::bytes_of(&zeroed::<Sym64<Le>>()));
        let (code, data) = (SymbolKind::Function as usize, SymbolKind::Variable as usize);
        writer
            .describe(code, ".text", elf::SHT_PROGBITS)
            .sh_flags
            .set(Le, elf::SHF_ALLOC | elf::SHF_EXECINSTR);
        writer
            .describe(data, ".data", elf::SHT_PROGBITS)
            .sh_flags
            .set(Le, elf::SHF_ALLOC | elf::SHF_WRITE);
        writer.describe(NAMES, ".strtab", elf::SHT_STRTAB);
        let symbols = writer.describe(SYMBOLS, ".symtab", elf::SHT_SYMTAB);
        symbols.sh_link.set(Le, NAMES as u32);
        symbols.sh_info.set(Le, 1);
        symbols.sh_entsize.set(Le, size_of::<Sym64<Le>>() as u64);
        writer
    }
}

impl ElfWriter {
    pub fn symbol(&mut self, kind: SymbolKind, name: &str, contents: &[u8]) {
        let mut symbol: Sym64<Le> = zeroed();
        symbol.st_name.set(Le, self.name(name));
        symbol.st_shndx.set(Le, elf::SymbolSection(kind as u16));
        symbol.st_value.set(Le, append(&mut self.sections[kind as usize].1, contents));
        symbol.st_size.set(Le, contents.len() as u64);
        let symbol_type = match kind {
            SymbolKind::Function => elf::STT_FUNC,
            SymbolKind::Variable => elf::STT_OBJECT,
        };
        symbol.set_st_info(elf::STB_GLOBAL, symbol_type);
        self.sections[SYMBOLS].1.extend(pod::bytes_of(&symbol));
    }

    pub fn note(&mut self, name: &str, contents: Vec<u8>) {
        self.sections.push((zeroed(), contents));
        self.describe(self.sections.len() - 1, name, elf::SHT_NOTE);
    }

    pub fn build_id(&mut self, id: &[u8]) {
        let header = [4, id.len() as u32, elf::NT_GNU_BUILD_ID.0].map(u32::to_le_bytes);
        self.note(".note.gnu.build-id", [header.as_flattened(), b"GNU\0", id].concat());
    }

    pub fn finish(mut self) -> Vec<u8> {
        let mut file = vec![0; size_of::<FileHeader64<Le>>()];
        let mut table = Vec::new();
        for (index, (header, contents)) in self.sections.iter_mut().enumerate() {
            if index > 0 {
                header.sh_offset.set(Le, append(&mut file, contents));
                header.sh_size.set(Le, contents.len() as u64);
            }
            table.extend(pod::bytes_of(header));
        }

        let mut header: FileHeader64<Le> = zeroed();
        header.e_ident.magic = elf::ELFMAG;
        header.e_ident.class = elf::ELFCLASS64;
        header.e_ident.data = elf::ELFDATA2LSB;
        header.e_ident.version = elf::EV_CURRENT;
        header.e_type.set(Le, elf::ET_REL);
        header.e_machine.set(Le, ASCEND);
        header.e_version.set(Le, 1);
        header.e_ehsize.set(Le, size_of_val(&header) as u16);
        header.e_shoff.set(Le, append(&mut file, &table));
        header.e_shentsize.set(Le, size_of::<SectionHeader64<Le>>() as u16);
        header.e_shnum.set(Le, self.sections.len() as u16);
        header.e_shstrndx.set(Le, elf::SymbolSection(NAMES as u16));
        file[..size_of_val(&header)].copy_from_slice(pod::bytes_of(&header));
        file
    }

    fn describe(
        &mut self,
        index: usize,
        name: &str,
        kind: elf::SectionType,
    ) -> &mut SectionHeader64<Le> {
        let name = self.name(name);
        let header = &mut self.sections[index].0;
        header.sh_name.set(Le, name);
        header.sh_type.set(Le, kind);
        header
    }

    fn name(&mut self, name: &str) -> u32 {
        let names = &mut self.sections[NAMES].1;
        let offset = names.len() as u32;
        names.extend(name.bytes().chain([0]));
        offset
    }
}

/// Adds `contents` at the next aligned offset, and returns that.
fn append(to: &mut Vec<u8>, contents: &[u8]) -> u64 {
    let offset = to.len().next_multiple_of(ALIGNMENT);
    to.resize(offset, 0);
    to.extend(contents);
    offset as u64
}

fn zeroed<T: Pod>() -> T {
    // SAFETY: a `Pod` type is valid for any bytes.
    unsafe { std::mem::zeroed() }
}
