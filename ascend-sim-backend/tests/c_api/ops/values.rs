//! Every operator against PyTorch. `data/operators.py` describes the cases.

use std::collections::{HashMap, HashSet};
use std::ffi::c_void;

use acl_sys::*;
use half::{bf16, f16};
use serde_json::Value;

use super::bench::*;

fn cases() -> impl Iterator<Item = Value> {
    include_str!("../../data/operators.jsonl")
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
}

fn items(list: &Value) -> &[Value] {
    list.as_array().unwrap()
}

fn ints(list: &Value) -> Vec<i64> {
    items(list).iter().map(|value| value.as_i64().unwrap()).collect()
}

fn float(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| value.as_str().unwrap().parse().unwrap())
}

/// The code and the size of a type.
fn data_type(name: &Value) -> (aclDataType, usize) {
    match name.as_str().unwrap() {
        "f32" => (F32, 4),
        "f16" => (F16, 2),
        "bf16" => (BF16, 2),
        "f64" => (aclDataType::ACL_DOUBLE, 8),
        "i8" => (aclDataType::ACL_INT8, 1),
        "i16" => (aclDataType::ACL_INT16, 2),
        "i32" => (I32, 4),
        "i64" => (I64, 8),
        "u8" => (aclDataType::ACL_UINT8, 1),
        "u16" => (aclDataType::ACL_UINT16, 2),
        "u32" => (aclDataType::ACL_UINT32, 4),
        "u64" => (aclDataType::ACL_UINT64, 8),
        "bool" => (aclDataType::ACL_BOOL, 1),
        other => panic!("unknown type {other}"),
    }
}

fn encode(dtype: &Value, value: &Value) -> Vec<u8> {
    match dtype.as_str().unwrap() {
        "f64" => float(value).to_le_bytes().into(),
        "f32" => (float(value) as f32).to_le_bytes().into(),
        "f16" => f16::from_f64(float(value)).to_le_bytes().into(),
        "bf16" => bf16::from_f64(float(value)).to_le_bytes().into(),
        _ => {
            value.as_number().unwrap().as_i128().unwrap().to_le_bytes()[..data_type(dtype).1].into()
        }
    }
}

fn decode_float(dtype: &Value, bytes: &[u8]) -> Option<f64> {
    Some(match dtype.as_str().unwrap() {
        "f64" => bytemuck::pod_read_unaligned(bytes),
        "f32" => bytemuck::pod_read_unaligned::<f32>(bytes).into(),
        "f16" => bytemuck::pod_read_unaligned::<f16>(bytes).into(),
        "bf16" => bytemuck::pod_read_unaligned::<bf16>(bytes).into(),
        _ => return None,
    })
}

/// A device buffer, and what it held before the call unless it was unwritten.
type Buffer = (*mut c_void, Option<Vec<u8>>);

struct Call<'a> {
    bench: &'a Bench,
    buffers: HashMap<&'a str, Buffer>,
}

impl<'a> Call<'a> {
    fn tensor(&mut self, name: &'a str, tensor: &Value) -> Arg {
        let (dtype, size) = data_type(&tensor["dtype"]);
        let buffer = if let Some(owner) = tensor["storage_of"].as_str() {
            self.buffers[owner].clone()
        } else if let Some(values) = tensor["storage"].as_array() {
            let bytes: Vec<u8> =
                values.iter().flat_map(|value| encode(&tensor["dtype"], value)).collect();
            (self.bench.upload(&bytes), Some(bytes))
        } else {
            (self.bench.allocate(tensor["storage_len"].as_u64().unwrap() as usize * size), None)
        };
        let format = match tensor["format"].as_str().unwrap() {
            "NCL" => aclFormat::ACL_FORMAT_NCL,
            "NCHW" => aclFormat::ACL_FORMAT_NCHW,
            "NCDHW" => aclFormat::ACL_FORMAT_NCDHW,
            _ => ND,
        };
        let (shape, strides, offset) =
            (ints(&tensor["shape"]), ints(&tensor["strides"]), tensor["offset"].as_i64().unwrap());
        let address = buffer.0;
        self.buffers.insert(name, buffer);
        describe(address, dtype, &shape, &strides, offset, format)
    }

    fn argument(&mut self, arg: &'a Value) -> Arg {
        let (bench, name) = (self.bench, arg["name"].as_str().unwrap());
        let (kind, value) =
            arg.as_object().unwrap().iter().find(|(key, _)| *key != "name").unwrap();
        match (kind.as_str(), value) {
            ("tensor", _) => bench.keep(self.tensor(name, value)),
            ("tensors", _) => bench.list(
                &items(value).iter().map(|tensor| self.tensor(name, tensor)).collect::<Vec<_>>(),
            ),
            ("scalar", _) => bench
                .scalar(data_type(&value["dtype"]).0, &encode(&value["dtype"], &value["value"])),
            ("ints", _) => bench.ints(&ints(value)),
            ("dtype", _) => Int(data_type(value).0.0.into()),
            (_, Value::Null) => NULL,
            (_, Value::Bool(flag)) => Int((*flag).into()),
            _ => value.as_i64().map_or_else(|| Float(float(value)), Int),
        }
    }

    /// Lists the wrong elements of an output, and any change to its buffer outside the view.
    fn mistakes(&self, name: &str, tensor: &Value, tolerance: f64) -> Vec<String> {
        let (dtype, (address, before)) = (&tensor["dtype"], &self.buffers[name]);
        let size = data_type(dtype).1;
        let after = self
            .bench
            .download::<u8>(*address, tensor["storage_len"].as_u64().unwrap() as usize * size);
        let offset = tensor["offset"].as_i64().unwrap();
        let positions = positions(offset, &ints(&tensor["shape"]), &ints(&tensor["strides"]));
        let mut mistakes = Vec::new();
        let mut allowed = before.clone().unwrap_or_else(|| after.clone());
        for (index, (&position, expected)) in
            positions.iter().zip(items(&tensor["expected"])).enumerate()
        {
            let (got, want) = (&after[position * size..][..size], encode(dtype, expected));
            allowed[position * size..][..size].copy_from_slice(got);
            let close = decode_float(dtype, got).zip(decode_float(dtype, &want)).is_some_and(
                |(got, want)| {
                    got.is_nan() && want.is_nan()
                        || want.is_finite() && (got - want).abs() <= tolerance * want.abs().max(1.0)
                },
            );
            if got != want && !close {
                mistakes.push(format!(
                    "{name}[{index}] is {:?} {got:?}, not {expected}",
                    decode_float(dtype, got)
                ));
            }
        }
        if allowed != after {
            mistakes.push(format!("the buffer of {name} changed outside the view"));
        }
        mistakes
    }
}

#[test]
fn results_equal_those_of_pytorch() {
    let bench = Bench::new();
    let mut failures = Vec::new();
    for case in cases() {
        let (op, args) = (case["op"].as_str().unwrap(), items(&case["args"]));
        let mut call = Call { bench: &bench, buffers: HashMap::new() };
        bench.run(op, &args.iter().map(|arg| call.argument(arg)).collect::<Vec<_>>());
        for output in args.iter().filter(|arg| arg["tensor"]["expected"].is_array()) {
            let mistakes = call.mistakes(
                output["name"].as_str().unwrap(),
                &output["tensor"],
                float(&case["tolerance"]),
            );
            failures.extend(
                mistakes.iter().map(|mistake| format!("{op} {}: {mistake}", case["label"])),
            );
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn every_simulated_operator_has_cases() {
    let covered: HashSet<_> = cases()
        .map(|case| format!("aclnn{}GetWorkspaceSize", case["op"].as_str().unwrap()))
        .collect();
    let simulated =
        Function::ALL.iter().filter(|&&function| ascend_sim_backend::api().has(function));
    for name in
        simulated.map(|function| function.name()).filter(|name| name.ends_with("GetWorkspaceSize"))
    {
        assert!(covered.contains(name), "{name}");
    }
}
