//! CANN's aclnn operators, as safe methods of [`Stream`].
//!
//! An operator is one entry of `operators!`: how to infer its output's shape, and the C call.

mod argument;
mod convolution;
mod descriptors;
mod elementwise;
mod launch;
mod movement;
mod normalization;
mod product;
mod reduction;
mod scalar;

pub use self::argument::OperatorArguments;
pub use self::convolution::{Convolution, Pooling};
use self::descriptors::Descriptors;
pub use self::launch::Operator;
use self::launch::aclnn;
pub use self::product::Precision;
pub use self::scalar::{Float, Scalar};
use crate::error::{Error, Result};
use crate::order::Mode;
use crate::tensor::{Layout, Operand, Shape, ensure};
use crate::{DataType, Element, Stream, Tensor};

/// Declares operators, each as a method that returns a new tensor and one that writes a given one.
///
/// The parameters before the `;` are tensors of `T`. `shape` checks them and gives the output's
/// shape. `run` must write every element of `out`, which is never empty: a new output holds
/// recycled bytes, and CANN leaves it unwritten when an input is empty.
macro_rules! operators {
    ($(
        $(#[$attribute:meta])*
        fn $name:ident, $into:ident<T: $bound:ident $(, const $constant:ident)?>(
            $($tensor:ident),* $(; $($parameter:ident: $type:ty),+)?
        ) {
            shape: $shape:expr,
            run: |$stream:ident, $out:ident| $run:expr $(,)?
        }
    )*) => {
        #[allow(clippy::too_many_arguments)]
        impl<'context> $crate::Stream<'context> {$(
            $(#[$attribute])*
            pub fn $name<T: $bound $(, const $constant: usize)?>(
                &self,
                $($tensor: impl $crate::AsTensor<Element = T>,)*
                $($($parameter: $type,)+)?
            ) -> $crate::Result<$crate::Tensor<'context, T>> {
                $(let $tensor = &$tensor.as_view().operand;)*
                let call = $crate::ops::Call::new(stringify!($name), [$((stringify!($tensor), $tensor)),*]);
                call.explain(self.produce($shape, &|$stream, $out| $run))
            }

            #[doc = concat!("Like [`", stringify!($name), "`](Self::", stringify!($name), "), but writes `out`, which must have the result's shape.")]
            pub fn $into<T: $bound $(, const $constant: usize)?>(
                &self,
                $($tensor: impl $crate::AsTensor<Element = T>,)*
                $($($parameter: $type,)+)?
                mut out: impl $crate::AsTensorMut<Element = T>,
            ) -> $crate::Result<()> {
                $(let $tensor = &$tensor.as_view().operand;)*
                let out = &out.as_view_mut().operand;
                let call = $crate::ops::Call::new(stringify!($into), [$((stringify!($tensor), $tensor),)* ("out", out)]);
                call.explain(self.overwrite(out, $shape, &|$stream, $out| $run))
            }
        )*}
    };
}
use operators;

/// Queues the work that writes every element of an output.
type Run<'r> = &'r dyn Fn(&Stream<'_>, &Operand<'_>) -> Result<()>;

/// A method and its operands by name, to put in front of its errors.
struct Call<'a, const N: usize> {
    name: &'static str,
    operands: [(&'static str, &'a Operand<'a>); N],
}

impl<'a, const N: usize> Call<'a, N> {
    #[inline(always)]
    fn new(name: &'static str, operands: [(&'static str, &'a Operand<'a>); N]) -> Self {
        Self { name, operands }
    }

    #[inline(always)]
    fn explain<R>(&self, result: Result<R>) -> Result<R> {
        #[cold]
        fn explain(error: Error, name: &str, operands: &[(&str, &Operand<'_>)]) -> Error {
            let list = operands.iter().map(|(name, operand)| format!("{name}: {operand:?}"));
            error.context(format_args!("{name}({})", list.collect::<Vec<_>>().join(", ")))
        }
        result.map_err(|error| explain(error, self.name, &self.operands))
    }
}

impl<'context> Stream<'context> {
    fn produce<T: Element>(
        &self,
        shape: Result<Shape>,
        run: Run<'_>,
    ) -> Result<Tensor<'context, T>> {
        // SAFETY: the tensor is returned only once `run` has written it.
        let mut tensor = unsafe { Tensor::uninit(self, shape?) }?;
        let mut out = tensor.view_mut().operand;
        out.memory.mode = Mode::WriteAlone;
        if !out.is_empty() {
            run(self, &out)?;
        }
        Ok(tensor)
    }

    fn overwrite(&self, out: &Operand<'_>, shape: Result<Shape>, run: Run<'_>) -> Result<()> {
        let shape = shape?;
        ensure!(**out.shape() == *shape, "the result has the shape {shape:?}");
        if out.is_empty() { Ok(()) } else { run(self, out) }
    }

    /// Lends `work` a dense operand of recycled bytes, which it writes before it reads them.
    fn with_scratch(&self, data_type: DataType, shape: Shape, work: Run<'_>) -> Result<()> {
        // SAFETY: only `work` sees the memory.
        let buffer = unsafe { self.uninit::<u8>(shape.elements() * data_type.size()) }?;
        let scratch = Operand {
            memory: buffer.access(Mode::WriteAlone),
            layout: Layout::dense(shape),
            data_type,
        };
        work(self, &scratch)
    }

    /// For an operator that writes only contiguous outputs: goes through a copy if `out` is not.
    fn with_dense_output(&self, out: &Operand<'_>, run: Run<'_>) -> Result<()> {
        if out.layout.is_contiguous() {
            return run(self, out);
        }
        self.with_scratch(out.data_type, *out.shape(), &|stream, dense| {
            run(stream, dense)?;
            stream.copy_elements(dense, out)
        })
    }

    /// For an operator that reads only contiguous inputs: gives `work` a copy if `input` is not.
    fn with_dense_input(&self, input: &Operand<'_>, work: Run<'_>) -> Result<()> {
        if input.layout.is_contiguous() {
            return work(self, input);
        }
        self.with_scratch(input.data_type, *input.shape(), &|stream, dense| {
            stream.copy_elements(input, dense)?;
            work(stream, dense)
        })
    }
}

/// A null `aclTensor *`.
const NO_TENSOR: Option<&Operand<'_>> = None;

/// Sizes, which never exceed `i64::MAX`, as CANN takes them.
fn signed(sizes: &[usize]) -> &[i64] {
    bytemuck::cast_slice(sizes)
}

/// Fails unless an optional parameter, if it is there, has exactly the shape `expected`.
fn check_parameter(name: &str, parameter: Option<&Operand<'_>>, expected: &[usize]) -> Result<()> {
    if let Some(parameter) = parameter {
        ensure!(
            **parameter.shape() == *expected,
            "the {name} is {parameter:?}, but must have the shape {expected:?}"
        );
    }
    Ok(())
}

fn optional<'a, T>(view: &'a Option<crate::TensorView<'_, T>>) -> Option<&'a Operand<'a>> {
    view.as_ref().map(|view| &view.operand)
}
