//! Operators that move, convert or pick elements.

use super::*;

operator!(aclnnCast, aclnnCastGetWorkspaceSize, |this: Tensor, dtype: DType, out: Tensor| {
    check_type(dtype, DTypes::ALL, "dtype")?;
    require!(out.dtype == dtype, "{out} must have the type {dtype}");
    out.check_shape(&this.shape())?;
    copy(this, out)
});

operator!(aclnnInplaceCopy, aclnnInplaceCopyGetWorkspaceSize, |this: Tensor, src: Tensor| {
    copy(src.broadcast(&this.shape())?, this)
});

operator!(aclnnPermute, aclnnPermuteGetWorkspaceSize, |this: Tensor, dims: Ints, out: Tensor| {
    out.check_same_type(&this)?;
    let order = dims.iter().map(|&dim| this.axis(dim)).collect::<Result<Shape>>()?;
    require!(
        order.len() == this.rank() && (0..this.rank()).all(|axis| order.contains(&axis)),
        "dims is {dims:?}, but must name each axis of {this} once"
    );
    let permuted = this.permuted(order);
    out.check_shape(&permuted.shape())?;
    copy(permuted, out)
});

operator!(
    aclnnInplaceFillScalar,
    aclnnInplaceFillScalarGetWorkspaceSize,
    |this: Tensor, value: Scalar| {
        this.check_type(if chip().is_310p() { DTypes::COMMON } else { DTypes::ALL })?;
        Ok(assign(Tensor::constant(value, &this.shape()), this))
    }
);

operator!(
    aclnnInplaceMaskedFillScalar,
    aclnnInplaceMaskedFillScalarGetWorkspaceSize,
    |this: Tensor, mask: Tensor, value: Scalar| {
        this.check_type(DTypes::FLOATS.with(&[DType::I8, DType::I32, DType::I64, DType::Bool]))?;
        require!(mask.dtype == DType::Bool, "{mask} must have the type bool");
        let mask = mask.broadcast(&this.shape())?;
        Ok(with_lane!(this.dtype, T => masked_fill::<T>(this, mask, value.value())))
    }
);

operator!(aclnnCat, aclnnCatGetWorkspaceSize, |tensors: Vec<Tensor>, dim: i64, out: Tensor| {
    concatenate(tensors, dim, out)
});

operator!(
    aclnnEmbedding,
    aclnnEmbeddingGetWorkspaceSize,
    |weight: Tensor, indices: Tensor, out: Tensor| {
        weight.check_type(DTypes::COMMON)?;
        weight.check_rank(2..=2)?;
        let mut shape = indices.shape();
        shape.push(weight.shape()[1]);
        out.check_shape(&shape)?;
        gather(weight, 0, indices, out)
    }
);

operator!(
    aclnnIndexSelect,
    aclnnIndexSelectGetWorkspaceSize,
    |this: Tensor, dim: i64, index: Tensor, out: Tensor| {
        this.check_type(DTypes::ALL)?;
        index.check_rank(0..=1)?;
        out.check_rank(this.rank()..=this.rank())?;
        let (axis, table, out) = (this.axis(dim)?, this.at_least_1d(), out.at_least_1d());
        let mut shape = table.shape();
        shape[axis] = index.layout.len();
        out.check_shape(&shape)?;
        gather(table, axis, index, out)
    }
);

fn copy(source: Tensor, out: Tensor) -> Result<Plan> {
    source.check_type(DTypes::ALL)?;
    out.check_type(DTypes::ALL)?;
    // CANN turns a small dense copy into a runtime call, which an executor cannot repeat.
    let small = out.layout.len() * out.dtype.size() <= if chip().is_310p() { 31 } else { 400_000 };
    let plain =
        small && source.dtype == out.dtype && source.layout.is_dense() && out.layout.is_dense();
    Ok(Plan { repeatable: !plain, ..assign(source, out) })
}

fn assign(source: Tensor, out: Tensor) -> Plan {
    Plan::new([source], [out], |[source], [out]| out.assign(source)).blockwise()
}

fn masked_fill<T: Lane>(tensor: Tensor, mask: Tensor, value: T) -> Plan {
    let plan = Plan::new([tensor.clone(), mask], [tensor], move |[tensor, mask], [out]| {
        out.fill_blocks(1, &|range, results, [for_tensor, for_mask]| {
            let (kept, mask) = (tensor.read(range.clone(), for_tensor), mask.read(range, for_mask));
            vector::zip(
                kept,
                mask,
                results,
                |kept, mask| {
                    if mask == T::default() { kept } else { value }
                },
            );
        });
    });
    plan.blockwise()
}

fn concatenate(mut parts: Vec<Tensor>, dim: i64, out: Tensor) -> Result<Plan> {
    require!(!parts.is_empty(), "the list of tensors is empty");
    out.check_type(DTypes::COMMON)?;
    let mut dtype = DType::Bool;
    for part in &parts {
        part.check_type(DTypes::COMMON)?;
        part.check_same_format(&out)?;
        dtype = dtype.promote(part.dtype).unwrap_or(dtype);
    }
    out.check_holds(dtype)?;
    out.check_rank(1..=8)?;

    // As in PyTorch, a tensor of shape [0] joins tensors of any rank.
    parts.retain(|part| part.shape()[..] != [0]);
    let (axis, mut shape, mut total) = (out.axis(dim)?, out.shape(), 0usize);
    for part in &parts {
        part.check_rank(out.rank()..=out.rank())?;
        shape[axis] = part.shape()[axis];
        part.check_shape(&shape)?;
        total = total.saturating_add(shape[axis]);
    }
    shape[axis] = total;
    out.check_shape(&shape)?;

    let work = Work::Kernel(Box::new(move |parts, outputs| {
        let mut start = 0;
        for part in parts {
            let end = start + part.layout().0[axis].len;
            outputs[0].narrow(axis, start..end).assign(part);
            start = end;
        }
    }));
    Ok(Plan::with_work(parts, vec![out.through(dtype)], work))
}

fn gather(table: Tensor, axis: usize, indices: Tensor, out: Tensor) -> Result<Plan> {
    indices.check_type(DTypes::INDICES)?;
    out.check_same_type(&table)?;
    Ok(Plan::with_work(vec![table, indices], vec![out], Work::Gather { axis }))
}
