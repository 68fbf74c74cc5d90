//! Every operator, in both its forms, against the values that PyTorch gives.

use std::collections::BTreeSet;

use acl_rs::{
    Bool, Convolution, DeviceBuffer, Element, ErrorKind, Float, Indices, Pooling, Precision,
    Result, Stream, Tensor, TensorView, TensorViewMut, bf16, f16,
};
use serde_json::Value;

use super::{is_310p, on_stream};

/// `operators.py`, beside it, describes the format.
const CASES: &str = include_str!("../../../ascend-sim-backend/tests/data/operators.jsonl");

#[test]
fn operators_give_what_pytorch_gives() {
    on_stream(|stream| {
        let (mut listed, mut passed) = (BTreeSet::new(), BTreeSet::new());
        for line in CASES.lines() {
            let case = Case { stream, json: serde_json::from_str(line).unwrap() };
            listed.insert(case.operator().to_owned());
            match case.run() {
                Ok(Outcome::Passed) => drop(passed.insert(case.operator().to_owned())),
                Ok(Outcome::NotOffered) => {}
                Err(error) if is_310p() && case.is_beyond_310p(error.kind()) => {}
                Err(error) => panic!("{} {}: {error}", case.operator(), case.json["label"]),
            }
        }
        assert!(listed.len() >= 37);
        let expected: &[&str] = if is_310p() { &["MaxPool"] } else { &[] };
        assert_eq!(listed.difference(&passed).collect::<Vec<_>>(), expected);
        assert_eq!(stream.precision(), Precision::Exact);
        Ok(())
    });
}

enum Outcome {
    Passed,
    /// The safe method lacks this option, or this mix of types.
    NotOffered,
}

trait Number: Element {
    fn from_f64(value: f64) -> Self;
    fn into_f64(self) -> f64;

    fn parse(value: &Value) -> Self {
        let named = || value.as_str().map(|name| name.parse().unwrap());
        Self::from_f64(
            value.as_f64().or_else(named).unwrap_or_else(|| value.as_bool().unwrap().into()),
        )
    }
}

macro_rules! numbers {
    ($($type:ty: $from:expr, $into:expr;)*) => {$(
        impl Number for $type {
            fn from_f64(value: f64) -> Self {
                $from(value)
            }
            fn into_f64(self) -> f64 {
                $into(self)
            }
        }
    )*};
}

numbers! {
    f32: |value| value as f32, f64::from;
    f16: f16::from_f64, f16::to_f64;
    bf16: bf16::from_f64, bf16::to_f64;
    i32: |value| value as i32, f64::from;
    Bool: |value| Bool::from(value != 0.0), |value: Bool| f64::from(value.get());
}

fn sizes(list: &Value) -> Vec<usize> {
    serde_json::from_value(list.clone()).unwrap()
}

/// A tensor of the fixture, on the device.
struct Stored<'a, T: Element> {
    buffer: DeviceBuffer<'a, T>,
    shape: Vec<usize>,
    strides: Vec<usize>,
    offset: usize,
}

impl<T: Element> Stored<'_, T> {
    fn view(&self) -> TensorView<'_, T> {
        TensorView::strided(self.buffer.view(), &self.shape, &self.strides, self.offset).unwrap()
    }

    fn view_mut(&mut self) -> TensorViewMut<'_, T> {
        TensorViewMut::strided(self.buffer.view_mut(), &self.shape, &self.strides, self.offset)
            .unwrap()
    }
}

struct Case<'s, 'a> {
    stream: &'s Stream<'a>,
    json: Value,
}

/// Calls both forms of an operator, and checks them against the argument at `$out`.
macro_rules! both {
    ($case:ident[$out:expr], $new:ident, $into:ident($($argument:expr),*)) => {
        $case.check_both($out, $case.stream.$new($($argument),*)?, &|out| $case.stream.$into($($argument,)* out))
    };
}

impl<'a> Case<'_, 'a> {
    fn operator(&self) -> &str {
        self.json["op"].as_str().unwrap()
    }

    fn argument(&self, index: usize, kind: &str) -> &Value {
        &self.json["args"][index][kind]
    }

    fn tensors(&self) -> impl Iterator<Item = &Value> {
        let arguments = self.json["args"].as_array().unwrap().iter();
        arguments.flat_map(|argument| {
            argument["tensors"].as_array().into_iter().flatten().chain(argument.get("tensor"))
        })
    }

    fn is_beyond_310p(&self, kind: ErrorKind) -> bool {
        let has = |dtype| self.tensors().any(|tensor| tensor["dtype"] == dtype);
        kind == ErrorKind::Unsupported && has("f32") || has("bf16") || self.operator() == "MaxPool"
    }

    fn upload<T: Number>(&self, tensor: &Value) -> Stored<'a, T> {
        let values: Vec<T> = match tensor["storage"].as_array() {
            Some(values) => values.iter().map(T::parse).collect(),
            None => vec![T::from_f64(77.0); tensor["storage_len"].as_u64().unwrap() as usize],
        };
        Stored {
            buffer: self.stream.upload(&values).unwrap(),
            shape: sizes(&tensor["shape"]),
            strides: sizes(&tensor["strides"]),
            offset: tensor["offset"].as_u64().unwrap() as usize,
        }
    }

    fn tensor<T: Number>(&self, index: usize) -> Stored<'a, T> {
        self.upload(self.argument(index, "tensor"))
    }

    fn optional<T: Number>(&self, index: usize) -> Option<Stored<'a, T>> {
        self.argument(index, "tensor").is_object().then(|| self.tensor(index))
    }

    fn indices(&self, index: usize, bound: usize) -> Result<Indices<'a>> {
        let stored = self.tensor::<i32>(index);
        let values = self.stream.to_vec(stored.view())?;
        self.stream.indices(&stored.shape, acl_rs::bytemuck::cast_slice(&values), bound)
    }

    fn scalar<T: Number>(&self, index: usize) -> T {
        T::parse(&self.argument(index, "scalar")["value"])
    }

    /// Whether `T` holds the scalar exactly.
    fn holds<T: Number>(&self, index: usize) -> bool {
        self.scalar::<T>(index).into_f64() == f64::from(self.scalar::<f32>(index))
    }

    fn is_one(&self, index: usize) -> bool {
        self.scalar::<f32>(index) == 1.0
    }

    fn axis(&self, index: usize) -> isize {
        self.argument(index, "value").as_i64().unwrap() as isize
    }

    fn axes(&self, index: usize) -> Vec<isize> {
        serde_json::from_value(self.argument(index, "ints").clone()).unwrap()
    }

    fn real(&self, index: usize) -> f64 {
        self.argument(index, "value").as_f64().unwrap()
    }

    /// A setting for each of `N` axes, of which the fixture may give one for all, or none.
    fn setting<const N: usize>(&self, index: usize, default: usize) -> [usize; N] {
        let given = sizes(self.argument(index, "ints"));
        std::array::from_fn(|axis| *given.get(axis).or(given.first()).unwrap_or(&default))
    }

    fn check<T: Number>(&self, index: usize, found: TensorView<'_, T>) -> Result<Outcome> {
        let (tensor, tolerance) =
            (self.argument(index, "tensor"), self.json["tolerance"].as_f64().unwrap());
        let name = format!("{} {}", self.operator(), self.json["label"]);
        assert_eq!(found.shape(), sizes(&tensor["shape"]), "{name}");
        for (found, expected) in
            self.stream.to_vec(found)?.into_iter().zip(tensor["expected"].as_array().unwrap())
        {
            let (found, expected) = (found.into_f64(), T::parse(expected).into_f64());
            if !expected.is_finite() && is_310p() {
                // That chip saturates.
                continue;
            }
            let close = expected.is_finite()
                && (found - expected).abs() <= tolerance * expected.abs().max(1.0);
            assert!(
                close || found == expected || found.is_nan() && expected.is_nan(),
                "{name}: {found} is not {expected}"
            );
        }
        Ok(Outcome::Passed)
    }

    fn check_written<T: Number>(
        &self,
        index: usize,
        write: &dyn Fn(TensorViewMut<'_, T>) -> Result<()>,
    ) -> Result<Outcome> {
        let mut out = self.tensor(index);
        write(out.view_mut())?;
        self.check(index, out.view())
    }

    fn check_both<T: Number>(
        &self,
        index: usize,
        new: Tensor<'_, T>,
        write: &dyn Fn(TensorViewMut<'_, T>) -> Result<()>,
    ) -> Result<Outcome> {
        self.check(index, new.view())?;
        self.check_written(index, write)
    }

    fn run(&self) -> Result<Outcome> {
        let types: Vec<_> =
            self.tensors().map(|tensor| tensor["dtype"].as_str().unwrap()).collect();
        let is_mixed = match self.operator() {
            "Cast" | "ArgMax" | "Embedding" | "IndexSelect" | "InplaceMaskedFillScalar" => false,
            "RmsNorm" => types[0] != types[1],
            _ => types.iter().any(|dtype| *dtype != types[0]),
        };
        let mut arguments = self.json["args"].as_array().unwrap().iter();
        let is_rounded =
            arguments.any(|argument| argument["name"] == "cubeMathType" && argument["value"] != 0);
        if is_mixed || is_rounded || self.tensors().any(|tensor| tensor.get("storage_of").is_some())
        {
            return Ok(Outcome::NotOffered);
        }
        match types[0] {
            "f32" => self.run_float::<f32>(),
            "f16" => self.run_float::<f16>(),
            "bf16" => self.run_float::<bf16>(),
            "i32" => self.run_any::<i32>(),
            "bool" => self.run_any::<Bool>(),
            _ => Ok(Outcome::NotOffered),
        }
    }

    fn run_any<T: Number>(&self) -> Result<Outcome> {
        let (stream, tensor) = (self.stream, |index| self.tensor::<T>(index));
        if self.operator() == "Cat" {
            let parts: Vec<_> = self
                .argument(0, "tensors")
                .as_array()
                .unwrap()
                .iter()
                .map(|part| self.upload::<T>(part))
                .collect();
            let parts: Vec<_> = parts.iter().map(Stored::view).collect();
            if parts.iter().any(|part| part.shape().len() != parts[0].shape().len()) {
                return Ok(Outcome::NotOffered);
            }
            return both!(self[2], cat, cat_into(&parts, self.axis(1)));
        }
        let first = tensor(0);
        let x = first.view();
        match self.operator() {
            "Add" if self.is_one(2) => both!(self[3], add, add_into(x, tensor(1).view())),
            "Sub" => both!(
                self[3],
                sub,
                sub_into(x, stream.mul_scalar(tensor(1).view(), self.scalar(2))?)
            ),
            "Mul" => both!(self[2], mul, mul_into(x, tensor(1).view())),
            "Adds" if self.holds::<T>(1) => {
                let value = T::from_f64(f64::from(self.scalar::<f32>(1) * self.scalar::<f32>(2)));
                both!(self[3], add_scalar, add_scalar_into(x, value))
            }
            "Muls" if self.holds::<T>(1) => {
                both!(self[2], mul_scalar, mul_scalar_into(x, self.scalar(1)))
            }
            "Neg" => both!(self[1], neg, neg_into(x)),
            "Relu" => both!(self[1], relu, relu_into(x)),
            "Permute" => both!(self[2], permute, permute_into(x, &self.axes(1))),
            "ReduceSum" if self.argument(2, "value") == false => {
                both!(self[4], sum, sum_into(x, &self.axes(1)))
            }
            "Embedding" => {
                both!(self[2], embedding, embedding_into(x, &self.indices(1, x.shape()[0])?))
            }
            "IndexSelect" => {
                let size = x.shape()[self.axis(1).rem_euclid(x.shape().len() as isize) as usize];
                both!(
                    self[3],
                    index_select,
                    index_select_into(x, self.axis(1), &self.indices(2, size)?)
                )
            }
            "ArgMax" => {
                let found = stream.cast::<i32>(stream.argmax(x, self.axis(1))?)?;
                let keeps_axis = self.argument(2, "value") == true;
                self.check(
                    3,
                    if keeps_axis { found.unsqueeze(self.axis(1))? } else { found.view() },
                )
            }
            "Cast" => match self.argument(1, "dtype").as_str().unwrap() {
                "f32" => self.run_cast::<T, f32>(x),
                "f16" => self.run_cast::<T, f16>(x),
                "bf16" => self.run_cast::<T, bf16>(x),
                "i32" => self.run_cast::<T, i32>(x),
                "bool" => self.run_cast::<T, Bool>(x),
                _ => Ok(Outcome::NotOffered),
            },
            "InplaceAdd" => self.check_written(0, &|target| {
                stream.add_assign(stream.mul_scalar(tensor(1).view(), self.scalar(2))?, target)
            }),
            "InplaceCopy" => {
                self.check_written(0, &|target| stream.assign(tensor(1).view(), target))
            }
            "InplaceFillScalar" => {
                self.check_written(0, &|target| stream.fill_tensor(target, self.scalar::<T>(1)))
            }
            "InplaceMaskedFillScalar" => self.check_written(0, &|target| {
                stream.masked_fill(target, self.tensor(1).view(), self.scalar::<T>(2))
            }),
            _ => Ok(Outcome::NotOffered),
        }
    }

    fn run_cast<T: Number, U: Number>(&self, x: TensorView<'_, T>) -> Result<Outcome> {
        self.check_both(2, self.stream.cast::<U>(x)?, &|out| self.stream.cast_into(x, out))
    }

    fn run_float<T: Number + Float>(&self) -> Result<Outcome> {
        let (tensor, Some(first)) = (|index| self.tensor::<T>(index), self.optional::<T>(0)) else {
            return self.run_any::<T>();
        };
        let x = first.view();
        match self.operator() {
            "Div" => both!(self[2], div, div_into(x, tensor(1).view())),
            "Tanh" => both!(self[1], tanh, tanh_into(x)),
            "Sin" => both!(self[1], sin, sin_into(x)),
            "Cos" => both!(self[1], cos, cos_into(x)),
            "Silu" => both!(self[1], silu, silu_into(x)),
            "Gelu" => both!(self[1], gelu_tanh, gelu_tanh_into(x)),
            "GeluV2" if self.axis(1) == 0 => both!(self[2], gelu, gelu_into(x)),
            "Matmul" => both!(self[2], matmul, matmul_into(x, tensor(1).view())),
            "Mm" => both!(self[2], mm, mm_into(x, tensor(1).view())),
            "BatchMatMul" => both!(self[2], bmm, bmm_into(x, tensor(1).view())),
            "Addmm" if self.is_one(3) && self.is_one(4) => {
                both!(self[5], addmm, addmm_into(x, tensor(1).view(), tensor(2).view()))
            }
            "Addmm" if self.scalar::<f32>(3) != 0.0 => {
                let bias = self.stream.mul_scalar(x, self.scalar(3))?;
                let left = self.stream.mul_scalar(tensor(1).view(), self.scalar(4))?;
                both!(self[5], addmm, addmm_into(&bias, &left, tensor(2).view()))
            }
            "Softmax" if !x.shape().is_empty() => {
                both!(self[2], softmax, softmax_into(x, self.axis(1)))
            }
            "Mean" if self.argument(2, "value") == false => {
                both!(self[4], mean, mean_into(x, &self.axes(1)))
            }
            "RmsNorm" => both!(self[3], rms_norm, rms_norm_into(x, tensor(1).view(), self.real(2))),
            "LayerNorm" => {
                let (weight, bias, normalized) =
                    (self.optional(2), self.optional(3), sizes(self.argument(1, "ints")));
                let (weight, bias) =
                    (weight.as_ref().map(Stored::view), bias.as_ref().map(Stored::view));
                both!(
                    self[5],
                    layer_norm,
                    layer_norm_into(x, &normalized, weight, bias, self.real(4))
                )
            }
            "BatchNorm" if self.argument(5, "value") == false => {
                let (weight, bias, mean, variance) =
                    (self.optional(1), self.optional(2), tensor(3), tensor(4));
                let (weight, bias) =
                    (weight.as_ref().map(Stored::view), bias.as_ref().map(Stored::view));
                both!(
                    self[8],
                    batch_norm,
                    batch_norm_into(x, mean.view(), variance.view(), weight, bias, self.real(7))
                )
            }
            "Convolution" if x.shape().len() == 3 => self.run_convolution::<T, 1>(x),
            "Convolution" if x.shape().len() == 4 => self.run_convolution::<T, 2>(x),
            "AdaptiveAvgPool2d" => {
                both!(self[2], adaptive_avg_pool2d, adaptive_avg_pool2d_into(x, self.setting(1, 1)))
            }
            "MaxPool" if self.axes(4).len() <= 2 => {
                let (kernel, stride, padding) =
                    (self.setting(1, 1), self.setting(2, 1), self.setting(4, 0));
                let windows = Pooling { kernel, stride, padding, ceil: self.axis(6) != 0 };
                both!(self[7], max_pool2d, max_pool2d_into(x, windows))
            }
            _ => self.run_any::<T>(),
        }
    }

    fn run_convolution<T: Number + Float, const N: usize>(
        &self,
        x: TensorView<'_, T>,
    ) -> Result<Outcome> {
        if self.axes(4).len() > N {
            return Ok(Outcome::NotOffered);
        }
        let settings = Convolution::<N> {
            stride: self.setting(3, 1),
            padding: self.setting(4, 0),
            dilation: self.setting(5, 1),
            groups: self.axis(8) as usize,
            transposed: (self.argument(6, "value") == true).then(|| self.setting(7, 0)),
        };
        let (weight, bias) = (self.tensor(1), self.optional(2));
        both!(
            self[9],
            convolution,
            convolution_into(x, weight.view(), bias.as_ref().map(Stored::view), settings)
        )
    }
}
