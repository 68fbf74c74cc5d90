//! Element-wise arithmetic on two operands.

use super::*;

operator!(
    aclnnAdd,
    aclnnAddGetWorkspaceSize,
    |this: Tensor, other: Tensor, alpha: Scalar, out: Tensor| {
        Operands::of_tensors(this, other, out)?.add(alpha, 1.0)
    }
);

operator!(
    aclnnInplaceAdd,
    aclnnInplaceAddGetWorkspaceSize,
    |this: Tensor, other: Tensor, alpha: Scalar| {
        // CANN gives this one mismatch the code of a null pointer.
        let shape = this.broadcast_shape_with(&other)?;
        this.check_shape(&shape).map_err(|error| error.with_code(ACLNN_ERR_PARAM_NULLPTR))?;
        Operands::of_tensors(this.clone(), other, this)?.add(alpha, 1.0)
    }
);

operator!(
    aclnnAdds,
    aclnnAddsGetWorkspaceSize,
    |this: Tensor, other: Scalar, alpha: Scalar, out: Tensor| {
        let mut operands = Operands::with_scalar(this, other, out)?;
        operands.b = operands.b.through(operands.dtype);
        operands.add(alpha, 1.0)
    }
);

operator!(
    aclnnSub,
    aclnnSubGetWorkspaceSize,
    |this: Tensor, other: Tensor, alpha: Scalar, out: Tensor| {
        Operands::of_tensors(this, other, out)?.add(alpha, -1.0)
    }
);

operator!(aclnnMul, aclnnMulGetWorkspaceSize, |this: Tensor, other: Tensor, out: Tensor| {
    let operands = Operands::of_tensors(this, other, out)?;
    operands.out.check_holds(operands.dtype)?;
    operands.multiply()
});

operator!(aclnnMuls, aclnnMulsGetWorkspaceSize, |this: Tensor, other: Scalar, out: Tensor| {
    Operands::with_scalar(this, other, out)?.multiply()
});

operator!(aclnnDiv, aclnnDivGetWorkspaceSize, |this: Tensor, other: Tensor, out: Tensor| {
    let operands = Operands::of_tensors(this, other, out)?;
    operands.out.check_holds(operands.dtype)?;
    Ok(match operands.dtype {
        DType::F64 => operands.plan::<f64>(|a, b| a / b),
        DType::F32 | DType::F16 | DType::Bf16 => operands.plan::<f32>(|a, b| a / b),
        _ => Operands { dtype: DType::F32, ..operands }.plan::<f32>(|a, b| a / b),
    })
});

/// Two inputs and an output of one shape, and the type in which they combine.
struct Operands {
    a: Tensor,
    b: Tensor,
    out: Tensor,
    dtype: DType,
}

impl Operands {
    fn of_tensors(a: Tensor, b: Tensor, out: Tensor) -> Result<Self> {
        a.check_type(DTypes::COMMON)?;
        b.check_type(DTypes::COMMON)?;
        let (dtype, shape) = (a.promoted_with(&b)?, a.broadcast_shape_with(&b)?);
        out.check_shape(&shape)?;
        Ok(Self {
            a: a.broadcast(&shape)?.through(dtype),
            b: b.broadcast(&shape)?.through(dtype),
            out,
            dtype,
        })
    }

    fn with_scalar(a: Tensor, scalar: Scalar, out: Tensor) -> Result<Self> {
        a.check_type(DTypes::COMMON)?;
        out.check_shape(&a.shape())?;
        let b = Tensor::constant(scalar, &a.shape());
        // A scalar changes the type only when it is of a higher kind than the tensor.
        let dtype = match (a.dtype, scalar.dtype) {
            (float, _) if float.is_float() => float,
            (_, DType::F64) if out.dtype == DType::F32 => DType::F32,
            (ours, theirs) if theirs.is_float() || ours == DType::Bool => a.promoted_with(&b)?,
            (integer, _) => integer,
        };
        Ok(Self { a: a.through(dtype), b, out, dtype })
    }

    /// `a + sign × alpha × b`.
    fn add(self, alpha: Scalar, sign: f64) -> Result<Plan> {
        let dtype = self.dtype;
        require!(
            dtype.is_float() || !alpha.dtype.is_float(),
            "alpha is {}, but the operands are {dtype}",
            alpha.dtype
        );
        self.out.check_holds(dtype)?;
        Ok(with_lane!(dtype, T => {
            let factor = alpha.value::<T>().times(Scalar::from(sign).value());
            self.plan(move |a: T, b| a.plus(factor.times(b)))
        }))
    }

    fn multiply(self) -> Result<Plan> {
        self.out.check_type(DTypes::COMMON)?;
        Ok(with_lane!(self.dtype, T => self.plan(T::times)))
    }

    fn plan<T: Lane>(self, function: impl Fn(T, T) -> T + Copy + Send + Sync + 'static) -> Plan {
        let kernel = move |[a, b]: &[View; 2], [out]: &mut [ViewMut; 1]| {
            out.fill_blocks(1, &|range, results, [for_a, for_b]| {
                vector::zip(a.read(range.clone(), for_a), b.read(range, for_b), results, function);
            });
        };
        Plan::new([self.a, self.b], [self.out.through(self.dtype)], kernel).blockwise()
    }
}
