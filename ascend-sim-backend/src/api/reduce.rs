//! Copies that combine the source with what the target holds.

use std::borrow::Cow;

use aclrtReduceKind as ReduceKind;

use crate::prelude::*;
use crate::reduction::{Number, Reduction};

pub(crate) fn aclrtReduceAsync(
    target: *mut c_void,
    source: *const c_void,
    bytes: u64,
    kind: aclrtReduceKind,
    data_type: aclDataType,
    stream: aclrtStream,
    reserved: *mut c_void,
) -> Result {
    non_null(target, "dst")?;
    non_null(source, "src")?;
    ensure!(reserved.is_null(), ACL_ERROR_INVALID_PARAM, "reserve must be null");
    ensure!(bytes > 0, ACL_ERROR_RT_PARAM_INVALID, "count is 0");
    let full = !chip().is_310p();
    let reduction = match kind {
        ReduceKind::ACL_RT_MEMCPY_SDMA_AUTOMATIC_SUM => Reduction::Sum,
        ReduceKind::ACL_RT_MEMCPY_SDMA_AUTOMATIC_MAX if full => Reduction::Max,
        ReduceKind::ACL_RT_MEMCPY_SDMA_AUTOMATIC_MIN if full => Reduction::Min,
        ReduceKind(11..=13) => bail!(
            ACL_ERROR_RT_FEATURE_NOT_SUPPORT,
            "reduction {} is not simulated on the {}",
            kind.0,
            chip().name
        ),
        _ => bail!(ACL_ERROR_RT_PARAM_INVALID, "there is no reduction {}", kind.0),
    };
    let number = match data_type {
        aclDataType::ACL_FLOAT => Number::F32,
        aclDataType::ACL_FLOAT16 => Number::F16,
        aclDataType::ACL_INT16 => Number::I16,
        aclDataType::ACL_INT8 if full => Number::I8,
        aclDataType::ACL_INT32 if full => Number::I32,
        aclDataType::ACL_BF16 if full => Number::BF16,
        _ => bail!(
            ACL_ERROR_RT_FEATURE_NOT_SUPPORT,
            "the {} cannot reduce data type {}",
            chip().name,
            data_type.0
        ),
    };
    let (target, source, size) =
        (target as u64, source as u64, super::aclDataTypeSize(data_type) as u64);
    ensure!(
        (target | source | bytes).is_multiple_of(size),
        ACL_ERROR_RT_ADDR_UNALIGNED,
        "the addresses and the count must be multiples of the element size, {size}"
    );
    let bytes = bytes as usize;
    let task = Task::new("aclrtReduceAsync", Unit::Copy, move |run: &Run| {
        let (operand, mut total) = (run.read(source, bytes)?, run.update(target, bytes)?);
        // SAFETY: the task holds both regions, and the source is copied if they overlap.
        unsafe {
            let operand: Cow<[u8]> = match source.abs_diff(target) < bytes as u64 {
                true => operand.as_ref().to_vec().into(),
                false => operand.as_ref().into(),
            };
            reduction.apply(number, total.as_mut(), &operand);
        }
        Ok(())
    });
    Stream::for_submit(stream)?.submit(task.reads(source, bytes).writes(target, bytes)).map(drop)
}
