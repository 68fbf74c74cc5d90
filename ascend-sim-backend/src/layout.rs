//! The shape that a tensor takes in another memory format.

use aclFormat as F;

use crate::api::aclDataTypeSize;
use crate::prelude::*;

/// The side of the cube unit's tile.
const TILE: i64 = 16;
const MAX_ELEMENTS: i64 = 1 << 40;

/// The shape in format `to` of a tensor that has `shape` in format `from`.
pub(crate) fn convert(
    data_type: aclDataType,
    shape: &[i64],
    from: aclFormat,
    to: aclFormat,
) -> Result<Vec<i64>> {
    let block = Block { data_type, to };
    let source = primary(from);
    let converted = match (source, primary(to)) {
        (F::ACL_FORMAT_NCHW | F::ACL_FORMAT_NHWC, F::ACL_FORMAT_NC1HWC0) => {
            let c0 = block.stated().map_or_else(|| block.by_type(), Ok)?;
            let [n, c, h, w] = as_nchw(shape, source)?;
            vec![n, blocks(c, c0), h, w, c0]
        }
        (F::ACL_FORMAT_ND | F::ACL_FORMAT_NCHW | F::ACL_FORMAT_NHWC, F::ACL_FORMAT_FRACTAL_NZ) => {
            let c0 = block.of_fractal(ACL_ERROR_GE_SHAPE_INVALID)?;
            if source != F::ACL_FORMAT_ND {
                as_nchw(shape, source)?;
            }
            check(shape)?;
            let (batch, matrix) = shape.split_at(shape.len().saturating_sub(2));
            let rows = if matrix.len() == 2 { matrix[0] } else { 1 };
            let columns = matrix[matrix.len() - 1];
            [batch, &[blocks(columns, c0), blocks(rows, TILE), TILE, c0]].concat()
        }
        (
            F::ACL_FORMAT_ND | F::ACL_FORMAT_NCHW | F::ACL_FORMAT_NHWC | F::ACL_FORMAT_HWCN,
            F::ACL_FORMAT_FRACTAL_Z,
        ) => {
            let c0 = block.of_fractal(ACL_ERROR_GE_DATATYPE_INVALID)?;
            let [n, c, h, w] = as_nchw(shape, source)?;
            let rows = h.saturating_mul(w).saturating_mul(blocks(c, c0));
            vec![rows, blocks(n, TILE), TILE, c0]
        }
        (_, target) => match (axes(source), axes(target)) {
            (Some(_), Some(positions)) if source != target => {
                let mut permuted = vec![0; 4];
                for (position, size) in positions.into_iter().zip(as_nchw(shape, source)?) {
                    permuted[position] = size;
                }
                permuted
            }
            _ => bail!(
                ACL_ERROR_GE_FORMAT_INVALID,
                "there is no conversion from format {} to format {}",
                from.0,
                to.0
            ),
        },
    };
    check(&converted)?;
    Ok(converted)
}

/// A format without the block size and group count that its upper bits may carry.
fn primary(format: aclFormat) -> aclFormat {
    aclFormat(format.0 & 0xff)
}

/// Where a plain four-axis format keeps N, C, H and W.
fn axes(format: aclFormat) -> Option<[usize; 4]> {
    match format {
        F::ACL_FORMAT_NCHW => Some([0, 1, 2, 3]),
        F::ACL_FORMAT_NHWC => Some([0, 3, 1, 2]),
        F::ACL_FORMAT_HWCN => Some([3, 2, 0, 1]),
        _ => None,
    }
}

fn as_nchw(shape: &[i64], format: aclFormat) -> Result<[i64; 4]> {
    check(shape)?;
    match (axes(format), shape) {
        (Some(positions), [_, _, _, _]) => Ok(positions.map(|position| shape[position])),
        // A matrix of weights is a filter of one pixel.
        (None, &[c, n]) => Ok([n, c, 1, 1]),
        _ => bail!(
            ACL_ERROR_GE_SHAPE_INVALID,
            "shape {shape:?} has the wrong rank for this conversion"
        ),
    }
}

fn check(shape: &[i64]) -> Result {
    let elements = shape.iter().try_fold(1i64, |product, &size| {
        product.checked_mul(size).filter(|&product| size >= 0 && product <= MAX_ELEMENTS)
    });
    ensure!(
        !shape.is_empty() && elements.is_some(),
        ACL_ERROR_GE_SHAPE_INVALID,
        "shape {shape:?} is a scalar, is dynamic or has more than 2^40 elements"
    );
    Ok(())
}

fn blocks(size: i64, block: i64) -> i64 {
    (size as u64).div_ceil(block as u64) as i64
}

/// Where C0, the length of a blocked format's innermost axis, comes from.
struct Block {
    data_type: aclDataType,
    to: aclFormat,
}

impl Block {
    /// Bits 24 to 27 of a format hold log2(C0) + 1, or nothing.
    fn stated(&self) -> Option<i64> {
        let bits = self.to.0 >> 24 & 0xf;
        (bits != 0).then(|| 1 << (bits - 1))
    }

    fn by_type(&self) -> Result<i64> {
        match aclDataTypeSize(self.data_type) {
            0 => bail!(ACL_ERROR_GE_DATATYPE_INVALID, "data type {} has no size", self.data_type.0),
            1 => Ok(2 * TILE),
            _ => Ok(TILE),
        }
    }

    /// Today's CANN no longer derives the C0 of a fractal format from the data type.
    fn of_fractal(&self, code: aclError) -> Result<i64> {
        let by_type = self.by_type()?;
        match self.stated() {
            Some(c0) => Ok(c0),
            None if release() == Release::Legacy => Ok(by_type),
            None => bail!(
                code,
                "a fractal format must carry its block size: add (log2(C0) + 1) << 24 to it"
            ),
        }
    }
}
