//! The random number engine. A seed and a counter fix the numbers, but they are not an NPU's.

use std::hash::BuildHasher;

use aclDataType as Type;
use aclrtRandomNumFuncType as Shape;
use fastrand::Rng;
use half::{bf16, f16};
use rustc_hash::FxBuildHasher;

use crate::prelude::*;

const COUNTER_BYTES: usize = 16;

/// A truncated normal stays within this many standard deviations.
const TRUNCATION: f64 = 2.0;

/// The bits of a parameter, or the device address that they are read from when the task runs.
#[derive(Clone, Copy)]
enum Parameter {
    Value(u64),
    At { address: u64, size: usize },
}

impl Parameter {
    fn new(info: aclrtRandomParaInfo, name: &str, size: usize) -> Result<Self> {
        let bits = u64::from_le_bytes(info.valueOrAddr);
        match (info.isAddr, usize::from(info.size)) {
            (0, given) if (1..=size).contains(&given) => {
                Ok(Self::Value(bits & u64::MAX >> (64 - 8 * given)))
            }
            (1, 1..=8) => Ok(Self::At { address: bits, size }),
            (is_address, given) => {
                bail!(ACL_ERROR_RT_PARAM_INVALID, "{name} has isAddr {is_address} and size {given}")
            }
        }
    }

    fn bits(self, run: &Run) -> Result<u64> {
        match self {
            Self::Value(bits) => Ok(bits),
            Self::At { address, size } => {
                let mut bits = [0; 8];
                // SAFETY: the task holds the region.
                bits[..size].copy_from_slice(unsafe { run.read(address, size)?.as_ref() });
                Ok(u64::from_le_bytes(bits))
            }
        }
    }
}

#[derive(Clone, Copy)]
struct Distribution {
    shape: Shape,
    data_type: Type,
    /// The dropout ratio, the least and the greatest value, or the mean and the standard deviation.
    first: u64,
    second: u64,
}

impl Distribution {
    fn widen(self, bits: u64) -> f64 {
        match self.data_type {
            Type::ACL_FLOAT16 => f16::from_bits(bits as u16).into(),
            Type::ACL_BF16 => bf16::from_bits(bits as u16).into(),
            _ => f32::from_bits(bits as u32).into(),
        }
    }

    fn narrow(self, value: f64) -> u64 {
        match self.data_type {
            Type::ACL_FLOAT16 => f16::from_f64(value).to_bits().into(),
            Type::ACL_BF16 => bf16::from_f64(value).to_bits().into(),
            _ => (value as f32).to_bits().into(),
        }
    }

    /// The bits of one element, or eight bits of a mask.
    fn draw(self, random: &mut Rng) -> u64 {
        let (first, second) = (self.widen(self.first), self.widen(self.second));
        match (self.shape, self.data_type) {
            (Shape::ACL_RT_RANDOM_NUM_FUNC_TYPE_DROPOUT_BITMASK, _) => {
                (0..8).map(|bit| u64::from(random.f64() >= first) << bit).sum()
            }
            (_, Type::ACL_INT32 | Type::ACL_UINT32) => {
                let span = (self.second as u32).wrapping_sub(self.first as u32);
                self.first + u64::from(random.u32(..span.max(1)))
            }
            (_, Type::ACL_INT64 | Type::ACL_UINT64) => {
                let span = self.second.wrapping_sub(self.first);
                self.first.wrapping_add(random.u64(..span.max(1)))
            }
            (Shape::ACL_RT_RANDOM_NUM_FUNC_TYPE_UNIFORM_DIS, _) => {
                let bits = self.narrow(first + (second - first) * random.f64());
                // Rounding can reach the greatest value, which is left out.
                if bits == self.second { self.first } else { bits }
            }
            (shape, _) => loop {
                let radius = (-2.0 * (1.0 - random.f64()).ln()).sqrt();
                let normal = radius * (std::f64::consts::TAU * random.f64()).cos();
                if shape == Shape::ACL_RT_RANDOM_NUM_FUNC_TYPE_NORMAL_DIS
                    || normal.abs() <= TRUNCATION
                {
                    break self.narrow(first + second * normal);
                }
            },
        }
    }
}

pub(crate) unsafe fn aclrtRandomNumAsync(
    info: *const aclrtRandomNumTaskInfo,
    stream: aclrtStream,
    reserved: *mut c_void,
) -> Result {
    non_null(info, "taskInfo")?;
    // SAFETY: the C caller passes a task description.
    let info = unsafe { &*info };
    let (shape, data_type) = (info.randomNumFuncParaInfo.funcType, info.dataType);
    let is_float = matches!(data_type, Type::ACL_FLOAT | Type::ACL_FLOAT16 | Type::ACL_BF16);
    let is_integer = matches!(
        data_type,
        Type::ACL_INT32 | Type::ACL_UINT32 | Type::ACL_INT64 | Type::ACL_UINT64
    );
    ensure!(
        is_float || is_integer,
        ACL_ERROR_INVALID_PARAM,
        "there are no random numbers of data type {}",
        data_type.0
    );
    ensure!(
        !chip().is_310p(),
        ACL_ERROR_RT_FEATURE_NOT_SUPPORT,
        "the {} has no random number engine",
        chip().name
    );
    ensure!(reserved.is_null(), ACL_ERROR_RT_PARAM_INVALID, "reserve must be null");
    let stream = Stream::for_submit(stream)?;
    non_null_rt(info.randomCounterAddr, "randomCounterAddr")?;
    non_null_rt(info.randomResultAddr, "randomResultAddr")?;

    let parameters = &info.randomNumFuncParaInfo.paramInfo;
    // SAFETY: the shape says which member of the union is in use.
    let (first, second) = unsafe {
        match shape {
            Shape::ACL_RT_RANDOM_NUM_FUNC_TYPE_DROPOUT_BITMASK if is_float => (
                parameters.dropoutBitmaskInfo.dropoutRation,
                parameters.dropoutBitmaskInfo.dropoutRation,
            ),
            Shape::ACL_RT_RANDOM_NUM_FUNC_TYPE_UNIFORM_DIS => {
                (parameters.uniformDisInfo.min, parameters.uniformDisInfo.max)
            }
            Shape::ACL_RT_RANDOM_NUM_FUNC_TYPE_NORMAL_DIS
            | Shape::ACL_RT_RANDOM_NUM_FUNC_TYPE_TRUNCATED_NORMAL_DIS
                if is_float =>
            {
                (parameters.normalDisInfo.mean, parameters.normalDisInfo.stddev)
            }
            _ => bail!(
                ACL_ERROR_RT_PARAM_INVALID,
                "there is no distribution {} of data type {}",
                shape.0,
                data_type.0
            ),
        }
    };
    let size = super::aclDataTypeSize(data_type);
    let first = Parameter::new(first, "the distribution's first parameter", size)?;
    let second = Parameter::new(second, "the distribution's second parameter", size)?;
    let seed = Parameter::new(info.randomSeed, "randomSeed", size_of::<u64>())?;
    let count = Parameter::new(info.randomNum, "randomNum", size_of::<u64>())?;
    let (counter, result) = (info.randomCounterAddr as u64, info.randomResultAddr as u64);

    let task = Task::new("aclrtRandomNumAsync", Unit::Copy, move |run: &Run| {
        let distribution =
            Distribution { shape, data_type, first: first.bits(run)?, second: second.bits(run)? };
        // SAFETY: the task holds the region.
        let position = unsafe { run.read(counter, COUNTER_BYTES)?.as_ref() };
        let mut random = Rng::with_seed(FxBuildHasher.hash_one((seed.bits(run)?, position)));
        let (count, size) = match (count.bits(run)? as usize, shape) {
            (count, Shape::ACL_RT_RANDOM_NUM_FUNC_TYPE_DROPOUT_BITMASK) => (count.div_ceil(8), 1),
            (count, _) => (count, size),
        };
        // SAFETY: the task holds the region, and is done with the others.
        for element in unsafe { run.write(result, count.saturating_mul(size))?.as_mut() }
            .chunks_exact_mut(size)
        {
            element.copy_from_slice(&distribution.draw(&mut random).to_le_bytes()[..size]);
        }
        Ok(())
    });
    stream.submit(task.reads(counter, COUNTER_BYTES).mentions(result)).map(drop)
}
