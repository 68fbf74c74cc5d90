//! Loops and functions written so that the compiler vectorises them for the CPU found at run time.
//!
//! Everything that such a loop calls must be inlined into it and free of branches. The `f32`
//! functions are within 1e-6 of the true value, relative to the larger of it and the argument.

use std::f32::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI, LOG2_E};

/// Independent accumulators in a reduction: two AVX-512 registers of `f32`.
const WIDTH: usize = 32;

/// Runs `work`, which must be `#[inline(always)]`, with the widest vector instructions available.
#[inline(always)]
pub fn vectorised<R>(work: impl FnOnce() -> R) -> R {
    pulp::Arch::new().dispatch(work)
}

/// `out[i] = function(input[i])`.
pub fn map<T: Copy, U>(input: &[T], out: &mut [U], function: impl Fn(T) -> U) {
    vectorised(
        #[inline(always)]
        move || {
            for (out, &x) in out.iter_mut().zip(input) {
                *out = function(x);
            }
        },
    );
}

/// `out[i] = function(a[i], b[i])`.
pub fn zip<T: Copy>(a: &[T], b: &[T], out: &mut [T], function: impl Fn(T, T) -> T) {
    vectorised(
        #[inline(always)]
        move || {
            for ((out, &a), &b) in out.iter_mut().zip(a).zip(b) {
                *out = function(a, b);
            }
        },
    );
}

/// Combines `term(x)` for all the values, in no particular order.
#[inline(always)]
pub fn fold<T: Copy>(
    values: &[T],
    identity: T,
    term: impl Fn(T) -> T,
    combine: impl Fn(T, T) -> T,
) -> T {
    let (chunks, rest) = values.as_chunks::<WIDTH>();
    let mut total = identity;
    if !chunks.is_empty() {
        let mut partial = [identity; WIDTH];
        for chunk in chunks {
            for i in 0..WIDTH {
                partial[i] = combine(partial[i], term(chunk[i]));
            }
        }
        for width in [16, 8, 4, 2, 1] {
            for i in 0..width {
                partial[i] = combine(partial[i], partial[i + width]);
            }
        }
        total = partial[0];
    }
    for &x in rest {
        total = combine(total, term(x));
    }
    total
}

/// The polynomial with these coefficients, highest power first.
#[inline(always)]
fn polynomial<const N: usize>(x: f32, coefficients: [f32; N]) -> f32 {
    let mut sum = coefficients[0];
    for &coefficient in &coefficients[1..] {
        sum = sum.mul_add(x, coefficient);
    }
    sum
}

/// `e^x`. Results near or below the smallest normal number are zero.
#[inline(always)]
pub fn exp(x: f32) -> f32 {
    const LOWEST: f32 = -86.5;
    // Adding this rounds to an integer, which is then the low bits of the mantissa.
    const ROUNDER: f32 = 12_582_912.0;
    // ln 2 in two parts, the first with so few bits that its multiples are exact.
    const LN_2: [f32; 2] = [0.693_359_4, -2.121_944_4e-4];

    let bounded = x.clamp(LOWEST, 89.0);
    let shifted = bounded.mul_add(LOG2_E, ROUNDER);
    let power = shifted - ROUNDER;
    let rest = power.mul_add(-LN_2[1], power.mul_add(-LN_2[0], bounded));
    // Twice Taylor's series, times half the power of two: 2^128 itself has no exponent.
    let doubled = polynomial(rest, [1.0 / 360.0, 1.0 / 60.0, 1.0 / 12.0, 1.0 / 3.0, 1.0, 2.0, 2.0]);
    let scale = f32::from_bits(shifted.to_bits().wrapping_add(126) << 23);
    if x < LOWEST { 0.0 } else { doubled * scale }
}

#[inline(always)]
pub fn tanh(x: f32) -> f32 {
    // Near zero the exponential form cancels, and Taylor's series does not.
    let near = x * polynomial(x * x, [62.0 / 2835.0, -17.0 / 315.0, 2.0 / 15.0, -1.0 / 3.0, 1.0]);
    let far = 1.0 - 2.0 / (exp(2.0 * x.abs()) + 1.0);
    if x.abs() < 0.3 { near } else { far.copysign(x) }
}

#[inline(always)]
pub fn silu(x: f32) -> f32 {
    x / (1.0 + exp(-x))
}

/// `x` times the normal distribution function of `x`.
#[inline(always)]
pub fn gelu_erf(x: f32) -> f32 {
    // Abramowitz and Stegun's formula 7.1.26 for the complementary error function.
    let t = 1.0 / x.abs().mul_add(0.327_591_1 * FRAC_1_SQRT_2, 1.0);
    let series =
        polynomial(t, [1.061_405_4, -1.453_152_1, 1.421_413_8, -0.284_496_72, 0.254_829_6]);
    let tail = 0.5 * t * series * exp(-0.5 * x * x);
    x * if x < 0.0 { tail } else { 1.0 - tail }
}

/// The tanh approximation of [`gelu_erf`], written as the sigmoid that it equals.
#[inline(always)]
pub fn gelu_tanh(x: f32) -> f32 {
    let inner = FRAC_2_SQRT_PI * FRAC_1_SQRT_2 * x * (x * x).mul_add(0.044_715, 1.0);
    x / (1.0 + exp(-2.0 * inner))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Holds `function` against `exact` on a fine grid and on tiny arguments.
    fn check(function: fn(f32) -> f32, exact: fn(f64) -> f64, scale: fn(f64, f64) -> f64) {
        let grid = (-20_000..=20_000).map(|i| i as f32 * 0.0043);
        for x in grid.chain((1..30).map(|i| 0.1f32.powi(i))) {
            let (got, want) = (f64::from(function(x)), exact(x.into()));
            assert!(
                (got - want).abs() <= 1e-6 * scale(x.into(), want).abs(),
                "at {x}: {got}, not {want}"
            );
        }
        assert!(function(f32::NAN).is_nan());
    }

    #[test]
    fn functions_are_accurate() {
        unsafe extern "C" {
            safe fn erfc(x: f64) -> f64;
        }
        check(exp, f64::exp, |_, value| value);
        check(tanh, f64::tanh, |_, value| value);
        check(silu, |x| x / (1.0 + (-x).exp()), |_, value| value);
        check(gelu_erf, |x| 0.5 * x * erfc(-x / 2f64.sqrt()), |x, _| x);
    }

    #[test]
    fn extremes_reach_their_limits() {
        let infinity = f32::INFINITY;
        assert_eq!(
            [-infinity, -200.0, 0.0, 88.8, infinity].map(exp),
            [0.0, 0.0, 1.0, infinity, infinity]
        );
        assert!(exp(88.7).is_finite());
        assert_eq!([-infinity, 1e30].map(tanh), [-1.0, 1.0]);
        for function in [silu, gelu_erf, gelu_tanh] {
            assert_eq!([-1e30, 1e30, infinity].map(function), [0.0, 1e30, infinity]);
        }
    }
}
