//! Sizes that cross the borders of blocks, tiles and threads, against plain loops.

use acl_sys::aclFormat;
use half::bf16;

use super::bench::*;

/// Small integers without a short period. Their sums and products are exact in `f32`.
fn noise(len: i64, seed: u64) -> Vec<f32> {
    let hash = |i: u64| {
        (i + seed)
            .wrapping_mul(0x9e37_79b9_7f4a_7c15)
            .rotate_left(29)
            .wrapping_mul(0x2545_f491_4f6c_dd1d)
    };
    (0..len as u64).map(|i| (hash(i) >> 61) as f32 - 4.0).collect()
}

#[test]
fn products_are_right_in_every_tiling() {
    let bench = Bench::new();
    for (m, n, k) in [(1, 1100, 70), (10, 301, 1301), (13, 50, 67), (65, 1600, 9), (1030, 70, 17)] {
        for (transposed, dtype) in [(true, F32), (false, F32), (true, BF16), (false, BF16)] {
            let (a, b, bias) = (noise(m * k, 1), noise(k * n, 2), noise(n, 3));
            let upload = |values: &[f32]| match dtype {
                BF16 => {
                    bench.upload(&values.iter().copied().map(bf16::from_f32).collect::<Vec<_>>())
                }
                _ => bench.upload(values),
            };
            let strides = if transposed { [1, k] } else { [n, 1] };
            let (out, one) = (bench.allocate((m * n * 4) as usize), bench.float(1.0));
            let factors = (
                bench.dense(upload(&a), dtype, &[m, k]),
                bench.view(upload(&b), dtype, &[k, n], &strides, 0),
            );
            let addend = bench.dense(upload(&bias), dtype, &[n]);
            bench.run(
                "Addmm",
                &[addend, factors.0, factors.1, one, one, bench.dense(out, F32, &[m, n]), Int(0)],
            );

            let term =
                |i, j, l| a[(i * k + l) as usize] * b[(l * strides[0] + j * strides[1]) as usize];
            let entry = |at: i64| {
                (0..k).map(|l| term(at / n, at % n, l)).sum::<f32>() + bias[(at % n) as usize]
            };
            let expected: Vec<_> = (0..m * n).map(entry).collect();
            assert!(
                bench.download::<f32>(out, expected.len()) == expected,
                "{m}x{n}x{k}, {strides:?}"
            );
        }
    }
}

#[test]
fn a_transposed_broadcast_sum_is_right_across_threads() {
    let bench = Bench::new();
    let (rows, columns) = (301, 257);
    let (a, b) = (noise(rows * columns, 1), noise(rows, 2));
    let address = bench.upload(&a);
    let transposed = bench.view(address, F32, &[columns, rows], &[1, columns], 0);
    bench.run(
        "InplaceAdd",
        &[transposed, bench.dense(bench.upload(&b), F32, &[rows]), bench.float(2.0)],
    );
    let expected: Vec<_> =
        a.iter().enumerate().map(|(i, a)| a + 2.0 * b[i / columns as usize]).collect();
    assert!(bench.download::<f32>(address, a.len()) == expected);
}

#[test]
fn long_rows_are_reduced_whole() {
    let bench = Bench::new();
    let (rows, len) = (9, 5003);
    let mut values = noise(rows * len, 1);
    (0..rows).for_each(|row| values[(row * len + row * 600) as usize] = 5.0);
    let input = bench.dense(bench.upload(&values), F32, &[rows, len]);
    let out = bench.allocate(values.len() * 4);
    let by_row = || values.chunks(len as usize);

    bench.run("ArgMax", &[input, Int(1), Int(0), bench.dense(out, I64, &[rows])]);
    assert_eq!(bench.download::<i64>(out, 9), (0..rows).map(|row| row * 600).collect::<Vec<_>>());

    bench.run(
        "ReduceSum",
        &[input, bench.ints(&[1]), Int(0), Int(F32.0.into()), bench.dense(out, F32, &[rows])],
    );
    assert_eq!(
        bench.download::<f32>(out, 9),
        by_row().map(|row| row.iter().sum()).collect::<Vec<f32>>()
    );

    bench.run(
        "ReduceSum",
        &[input, bench.ints(&[0]), Int(0), Int(F32.0.into()), bench.dense(out, F32, &[len])],
    );
    let sums: Vec<f32> =
        (0..len as usize).map(|column| by_row().map(|row| row[column]).sum()).collect();
    assert!(bench.download::<f32>(out, sums.len()) == sums);

    bench.run("Softmax", &[input, Int(1), bench.dense(out, F32, &[rows, len])]);
    for (row, results) in
        by_row().zip(bench.download::<f32>(out, values.len()).chunks(len as usize))
    {
        let total: f64 = row.iter().map(|&x| f64::from(x).exp()).sum();
        let error = |(&x, &result): (&f32, &f32)| {
            (f64::from(result) * total / f64::from(x).exp() - 1.0).abs()
        };
        assert!(row.iter().zip(results).map(error).all(|error| error < 3e-6));
    }
}

#[test]
fn a_convolution_is_right_across_patch_groups() {
    let bench = Bench::new();
    let (channels, len) = (100, 1000);
    let (signal, taps) = (noise(channels * len, 1), noise(channels * 3, 2));
    let out = bench.allocate(len as usize * 4);
    let tensor = |address, shape: &[i64]| {
        bench.keep(describe(address, F32, shape, &[], 0, aclFormat::ACL_FORMAT_NCL))
    };
    let (input, weight) = (
        tensor(bench.upload(&signal), &[1, channels, len]),
        tensor(bench.upload(&taps), &[1, channels, 3]),
    );
    let one = bench.ints(&[1]);
    bench.run(
        "Convolution",
        &[
            input,
            weight,
            NULL,
            one,
            one,
            one,
            Int(0),
            NULL,
            Int(1),
            tensor(out, &[1, 1, len]),
            Int(0),
        ],
    );

    let term = |at: i64, tap: i64| {
        let source = at + tap % 3 - 1;
        if (0..len).contains(&source) {
            signal[(tap / 3 * len + source) as usize] * taps[tap as usize]
        } else {
            0.0
        }
    };
    let expected: Vec<f32> =
        (0..len).map(|at| (0..channels * 3).map(|tap| term(at, tap)).sum()).collect();
    assert!(bench.download::<f32>(out, expected.len()) == expected);
}
