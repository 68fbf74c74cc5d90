//! CANN's half-precision conversions. They know no infinity or NaN.

use half::f16;

use crate::prelude::*;

const SIGN: u16 = 0x8000;
const EXPONENT_ONE: u16 = 0x0400;

pub(crate) fn aclFloatToFloat16(value: f32) -> aclFloat16 {
    let rounded = f16::from_f32(value);
    if rounded.is_finite() {
        rounded.to_bits()
    } else {
        rounded.to_bits() & SIGN | f16::MAX.to_bits()
    }
}

pub(crate) fn aclFloat16ToFloat(value: aclFloat16) -> f32 {
    let half = f16::from_bits(value);
    if half.is_finite() {
        half.to_f32()
    } else {
        // The top exponent is read like any other: as twice the one below.
        f16::from_bits(value - EXPONENT_ONE).to_f32() * 2.0
    }
}
