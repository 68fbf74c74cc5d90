//! Reducing copies and random numbers.

use aclrtRandomNumFuncType as Shape;
use aclrtReduceKind as Reduce;
use bytemuck::{Pod, bytes_of, pod_read_unaligned};

use crate::support::*;

fn upload<T: Pod>(values: &[T]) -> Pointer {
    let (memory, size) = (fresh(size_of_val(values)), size_of_val(values));
    ok!(aclrtMemcpy(memory, size, values.as_ptr().cast(), size, ANY_DIRECTION));
    memory
}

fn download<T: Pod>(memory: Pointer, len: usize) -> Vec<T> {
    read(memory, len * size_of::<T>()).chunks(size_of::<T>()).map(pod_read_unaligned).collect()
}

#[test]
fn a_reducing_copy_combines_with_its_target() {
    let _rig = Rig::new();
    let (stream, source) = (stream(), upload(&[1.0f32, -5.0]));
    let reduce = |target, bytes, kind, data_type| {
        call!(aclrtReduceAsync(target, source, bytes, kind, data_type, stream, null_mut()))
    };
    let sum = Reduce::ACL_RT_MEMCPY_SDMA_AUTOMATIC_SUM;
    for (kind, expected) in [
        (sum, [1.5, -3.0]),
        (Reduce::ACL_RT_MEMCPY_SDMA_AUTOMATIC_MAX, [1.0, 2.0]),
        (Reduce::ACL_RT_MEMCPY_SDMA_AUTOMATIC_MIN, [0.5, -5.0]),
    ] {
        let target = upload(&[0.5f32, 2.0]);
        assert_eq!(reduce(target, 8, kind, aclDataType::ACL_FLOAT), ACL_SUCCESS);
        sync(stream);
        assert_eq!(download::<f32>(target, 2), expected);
    }
    assert_eq!(reduce(source, 8, sum, aclDataType::ACL_FLOAT), ACL_SUCCESS);
    sync(stream);
    assert_eq!(download::<f32>(source, 2), [2.0, -10.0]);
    assert_eq!(reduce(source, 8, Reduce(9), aclDataType::ACL_FLOAT), ACL_ERROR_RT_PARAM_INVALID);
    assert_eq!(reduce(source, 8, sum, aclDataType::ACL_INT64), ACL_ERROR_RT_FEATURE_NOT_SUPPORT);
    assert_eq!(reduce(source, 6, sum, aclDataType::ACL_FLOAT), ACL_ERROR_RT_ADDR_UNALIGNED);
}

const COUNT: usize = 4096;

fn parameter<T: Pod>(value: T) -> aclrtRandomParaInfo {
    let mut info = aclrtRandomParaInfo { size: size_of::<T>() as u8, ..Default::default() };
    info.valueOrAddr[..size_of::<T>()].copy_from_slice(bytes_of(&value));
    info
}

/// Runs the engine, and gives the address of its result.
fn random<T: Pod>(
    shape: Shape,
    data_type: aclDataType,
    [first, second]: [T; 2],
    counter: u8,
) -> Pointer {
    let mut info = aclrtRandomNumTaskInfo {
        dataType: data_type,
        randomResultAddr: fresh(COUNT * size_of::<T>()),
        randomCounterAddr: filled(16, counter),
        randomSeed: parameter(7u64),
        randomNum: aclrtRandomParaInfo { isAddr: 1, ..parameter(upload(&[COUNT]) as u64) },
        ..Default::default()
    };
    info.randomNumFuncParaInfo.funcType = shape;
    info.randomNumFuncParaInfo.paramInfo.uniformDisInfo =
        aclrtUniformDisInfo { min: parameter(first), max: parameter(second) };
    ok!(aclrtRandomNumAsync(&info, null_mut(), null_mut()));
    sync(null_mut());
    info.randomResultAddr
}

#[test]
fn random_numbers_have_their_distribution_and_repeat() {
    let _rig = Rig::new();
    let floats = |shape, counter| {
        download::<f32>(random(shape, aclDataType::ACL_FLOAT, [3.0f32, 5.0], counter), COUNT)
    };
    for (shape, mean, deviation, range) in [
        (Shape::ACL_RT_RANDOM_NUM_FUNC_TYPE_UNIFORM_DIS, 4.0, 0.577, 3.0..5.0),
        (Shape::ACL_RT_RANDOM_NUM_FUNC_TYPE_NORMAL_DIS, 3.0, 5.0, -30.0..36.0),
        (Shape::ACL_RT_RANDOM_NUM_FUNC_TYPE_TRUNCATED_NORMAL_DIS, 3.0, 4.4, -7.0..13.0),
    ] {
        let values = floats(shape, 0);
        let average = |of: &dyn Fn(&f32) -> f32| values.iter().map(of).sum::<f32>() / COUNT as f32;
        assert!((average(&|value| *value) - mean).abs() < 0.06 * deviation);
        assert!((average(&|value| (value - mean).powi(2)).sqrt() / deviation - 1.0).abs() < 0.05);
        assert!(values.iter().all(|value| range.contains(value)));
        assert!(values == floats(shape, 0) && values != floats(shape, 1));
    }

    let uniform = Shape::ACL_RT_RANDOM_NUM_FUNC_TYPE_UNIFORM_DIS;
    let mut integers = download::<i32>(random(uniform, aclDataType::ACL_INT32, [-2, 2], 0), COUNT);
    integers.sort_unstable();
    integers.dedup();
    assert_eq!(integers, [-2, -1, 0, 1]);

    let mask = random(
        Shape::ACL_RT_RANDOM_NUM_FUNC_TYPE_DROPOUT_BITMASK,
        aclDataType::ACL_FLOAT,
        [0.25f32; 2],
        0,
    );
    let kept: u32 = read(mask, COUNT / 8).iter().map(|bits| bits.count_ones()).sum();
    assert!((kept as f32 / COUNT as f32 - 0.75).abs() < 0.03);
}
