//! Reading what a shared library depends on, without reading its hundreds of megabytes.

use core::ffi::CStr;
use object::elf::{self, Dyn64, FileHeader64, SectionHeader64};
use object::{NativeEndian, Pod};
use std::env::consts::ARCH;
use std::fs::File;
use std::io::{Error, Result};
use std::os::unix::fs::FileExt;
use std::path::Path;

type Section = SectionHeader64<NativeEndian>;
const NATIVE: NativeEndian = NativeEndian {};

/// The names of the libraries that `path` needs. Reading them also catches a cut-off file, on which
/// the system's loader would crash, and one for another CPU, which it would call missing.
pub(super) fn dependencies(path: &Path) -> Result<Vec<String>> {
    let file = &File::open(path)?;
    let header = read::<FileHeader64<NativeEndian>>(file, 0, 1)?[0];
    if header.e_ident.magic != elf::ELFMAG || header.e_ident.class != elf::ELFCLASS64 {
        return Err(damaged());
    }
    let built_for = match header.e_machine.get(NATIVE) {
        elf::EM_AARCH64 => "aarch64",
        elf::EM_X86_64 => "x86_64",
        _ => ARCH,
    };
    if built_for != ARCH {
        return Err(Error::other(format!(
            "it is built for {built_for}, and this program for {ARCH}"
        )));
    }

    let sections: Vec<Section> =
        read(file, header.e_shoff.get(NATIVE), header.e_shnum.get(NATIVE).into())?;
    let Some(dynamic) = sections.iter().find(|s| s.sh_type.get(NATIVE) == elf::SHT_DYNAMIC) else {
        return Ok(Vec::new());
    };
    let strings = sections.get(dynamic.sh_link.get(NATIVE) as usize).ok_or_else(damaged)?;
    let strings: Vec<u8> = contents(file, strings)?;
    let entries: Vec<Dyn64<NativeEndian>> = contents(file, dynamic)?;
    let needed = entries.iter().filter(|entry| entry.d_tag.get(NATIVE) == elf::DT_NEEDED);
    let name = |entry: &Dyn64<NativeEndian>| {
        let text = strings.get(entry.d_val.get(NATIVE) as usize..)?;
        Some(CStr::from_bytes_until_nul(text).ok()?.to_str().ok()?.to_owned())
    };
    needed.map(name).collect::<Option<_>>().ok_or_else(damaged)
}

fn contents<T: Pod>(file: &File, section: &Section) -> Result<Vec<T>> {
    let count = section.sh_size.get(NATIVE) / size_of::<T>() as u64;
    read(file, section.sh_offset.get(NATIVE), count)
}

fn read<T: Pod>(file: &File, offset: u64, count: u64) -> Result<Vec<T>> {
    let size = count * size_of::<T>() as u64;
    if offset.saturating_add(size) > file.metadata()?.len() {
        return Err(damaged());
    }
    let mut bytes = vec![0; size as usize];
    file.read_exact_at(&mut bytes, offset)?;
    let items = object::slice_from_all_bytes(&bytes).map_err(|()| damaged())?;
    Ok(items.to_vec())
}

fn damaged() -> Error {
    Error::other("it is damaged, or is not a 64-bit shared library")
}
