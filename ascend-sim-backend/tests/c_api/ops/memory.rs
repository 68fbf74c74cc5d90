//! What operators tell the sanitizer: every fault, and no false alarm.

use super::bench::*;
use crate::support::*;

const FAULT: aclError = ACL_ERROR_RT_VECTOR_CORE_EXCEPTION;

#[test]
fn a_cache_is_written_through_strides_and_read_in_part() {
    let bench = Bench::new();
    // Two heads of four positions of two values.
    let (cache, out) = (bench.allocate(16 * 4), bench.allocate(4));
    let positions = |start: i64, len| bench.view(cache, F32, &[2, len, 2], &[8, 2, 1], start * 2);
    let sum = |len| {
        bench.run(
            "ReduceSum",
            &[
                positions(0, len),
                bench.ints(&[]),
                Int(0),
                Int(F32.0.into()),
                bench.dense(out, F32, &[]),
            ],
        )
    };
    let entry = bench.dense(bench.upload(&[1f32, 2.0, 3.0, 4.0]), F32, &[2, 1, 2]);
    for position in 0..2 {
        bench.run("InplaceCopy", &[positions(position, 1), entry]);
    }
    sum(2);
    assert_eq!(bench.download::<f32>(out, 1), [20.0]);
    assert!(bench.rig.findings().is_empty());

    sum(3);
    assert_eq!(bench.synchronize(), ACL_SUCCESS);
    bench.rig.expect(Kind::Uninitialized, &["aclnnReduceSum"]);
}

#[test]
fn two_streams_race_only_on_shared_elements() {
    let bench = Bench::new();
    let (matrix, other) = (bench.allocate(8 * 4), bench.new_stream());
    let fill = |stream, column, value| {
        bench.run_on(
            stream,
            "InplaceFillScalar",
            &[bench.view(matrix, F32, &[4], &[2], column), bench.float(value)],
        );
    };
    fill(bench.stream, 0, 1.0);
    fill(other, 1, 2.0);
    ok!(aclrtSynchronizeDevice());
    assert_eq!(bench.download::<f32>(matrix, 8), [1.0, 2.0].repeat(4));
    assert!(bench.rig.findings().is_empty());

    fill(bench.stream, 0, 1.0);
    fill(other, 0, 2.0);
    ok!(aclrtSynchronizeDevice());
    bench.rig.expect(Kind::Race, &["aclnnInplaceFillScalar"]);
}

#[test]
fn a_gather_reads_only_the_rows_that_it_picks() {
    let bench = Bench::new();
    let (table, out) = (bench.allocate(6 * 4), bench.allocate(8));
    bench.run("InplaceFillScalar", &[bench.view(table, F32, &[2], &[1], 2), bench.float(7.0)]);
    let look_up = |row: i64| {
        let indices = bench.dense(bench.upload(&[row]), I64, &[1]);
        bench.run(
            "Embedding",
            &[bench.dense(table, F32, &[3, 2]), indices, bench.dense(out, F32, &[1, 2])],
        );
        bench.synchronize()
    };
    assert_eq!(look_up(1), ACL_SUCCESS);
    assert_eq!(bench.download::<f32>(out, 2), [7.0, 7.0]);
    assert!(bench.rig.findings().is_empty());

    assert_eq!(look_up(0), ACL_SUCCESS);
    bench.rig.expect(Kind::Uninitialized, &["aclnnEmbedding"]);
    for row in [3, -1, i64::MAX] {
        assert_eq!(look_up(row), FAULT);
        bench.rig.expect(Kind::Overrun, &[&format!("is {row}, which is out of range")]);
    }
}

#[test]
fn a_view_that_leaves_its_allocation_is_a_fault() {
    let bench = Bench::new();
    let (values, one) = (bench.upload(&[0f32; 4]), bench.float(1.0));
    let host = [0f32; 4].as_mut_ptr().cast();
    for (address, stride, offset) in [
        (values, 1, 1),
        (values, 1 << 40, 0),
        (host, 1, 0),
        (std::ptr::null_mut(), 1, 0),
        (usize::MAX as _, 1, 9),
    ] {
        bench.run("InplaceFillScalar", &[bench.view(address, F32, &[4], &[stride], offset), one]);
        assert_eq!(bench.synchronize(), FAULT);
        bench.rig.expect(Kind::Overrun, &["aclnnInplaceFillScalar"]);
    }
    bench.run("InplaceFillScalar", &[bench.dense(values.wrapping_byte_add(2), F32, &[2]), one]);
    assert_eq!(bench.synchronize(), FAULT);
    bench.rig.expect(Kind::Misaligned, &["not aligned"]);
}

#[test]
fn an_output_that_overlaps_itself_gets_one_of_its_values() {
    let bench = Bench::new();
    let (values, out): (Vec<_>, _) =
        ((0..100_000).map(|i| (1 + i % 2) as f32).collect(), bench.allocate(4));
    let input = bench.dense(bench.upload(&values), F32, &[100_000]);
    bench.run("Neg", &[input, bench.view(out, F32, &[100_000], &[0], 0)]);
    assert!([-1.0, -2.0].contains(&bench.download::<f32>(out, 1)[0]));
}
