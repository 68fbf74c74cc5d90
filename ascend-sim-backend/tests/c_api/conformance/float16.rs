//! The scenario helpers that sweep the fp16 conversions.
//!
//! A sweep prints how many results differ from IEEE 754, and an FNV-1a hash of them all.

use half::f16;

fn to_half(bits: u32) -> u16 {
    // SAFETY: it takes no pointer.
    unsafe { ascend_sim_backend::api().aclFloatToFloat16(f32::from_bits(bits)) }.unwrap()
}

fn to_float(bits: u16) -> u32 {
    // SAFETY: it takes no pointer.
    unsafe { ascend_sim_backend::api().aclFloat16ToFloat(bits) }.unwrap().to_bits()
}

fn ieee(half: u64) -> f32 {
    f16::from_bits(half as u16).to_f32()
}

/// A result, and whether it is IEEE's.
fn narrow(bits: u32) -> (u32, bool) {
    let (got, wanted) = (f16::from_bits(to_half(bits)), f16::from_f32(f32::from_bits(bits)));
    (got.to_bits().into(), got.to_bits() == wanted.to_bits() || got.is_nan() && wanted.is_nan())
}

fn widen(half: u64) -> (u32, bool) {
    let got = to_float(half as u16);
    (got, got == ieee(half).to_bits() || f32::from_bits(got).is_nan() && ieee(half).is_nan())
}

/// A half, the midpoint above it, and both neighbours of that.
fn around_tie(half: u64) -> [u32; 4] {
    let middle = ((ieee(half) + ieee(half + 1)) / 2.0).to_bits();
    [ieee(half).to_bits(), middle - 1, middle, middle + 1]
}

fn sweep(results: impl Iterator<Item = (u32, bool)>) -> String {
    let (mut differ, mut hash) = (0, 2_166_136_261_u32);
    for (result, is_ieee) in results {
        differ += u32::from(!is_ieee);
        for byte in result.to_le_bytes() {
            hash = (hash ^ u32::from(byte)).wrapping_mul(16_777_619);
        }
    }
    format!("differ={differ},hash={hash:08x}")
}

pub fn helper(name: &str, arguments: &[u64]) -> Option<String> {
    Some(match (name, arguments) {
        ("f2h", &[bits]) => format!("{:#06x}", to_half(bits as u32)),
        ("h2f", &[bits]) => format!("{:#010x}", to_float(bits as u16)),
        ("h2f_range", &[first, last]) => sweep((first..=last).map(widen)),
        ("f2h_range", &[first, last, step]) => {
            sweep((first as u32..=last as u32).step_by(step as usize).map(narrow))
        }
        ("f2h_ties", &[first, last]) => sweep((first..=last).flat_map(around_tie).map(narrow)),
        _ => return None,
    })
}
