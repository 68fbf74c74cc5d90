//! A model's inputs and outputs, read from its file as CANN's loader reads them.

use std::collections::BTreeMap;
use std::ffi::CString;

use acl_sys::formats::Cursor;
use acl_sys::formats::model::{Container, PartitionKind};
use prost::Message;

use super::element;
use super::graph::{self, Reader, name};
use crate::prelude::*;

/// The input through which a model with several batch sizes is told which one to run.
pub(crate) const BATCH_INPUT: &std::ffi::CStr = c"ascend_mbatch_shape_data";

const MAX_DIMS: usize = 128;
const MAX_BATCH_SIZES: i64 = 128;

#[derive(Default)]
pub(crate) struct Description {
    pub name: String,
    pub inputs: Vec<TensorInfo>,
    pub outputs: Vec<TensorInfo>,
    /// Empty unless it was compiled for several.
    pub batch_sizes: Vec<u64>,
    /// The chip it was compiled for, if it says.
    pub soc: Option<String>,
    pub twin_tag: Option<Vec<u8>>,
}

pub(crate) struct TensorInfo {
    pub name: CString,
    pub data_type: aclDataType,
    pub format: aclFormat,
    /// As CANN reports them: an input has -1 for the batch size, and an output the largest.
    pub dims: Vec<i64>,
    /// The size at the largest batch; 0 if the shape is not known.
    pub bytes: usize,
    /// The shape at each batch size; empty if it does not depend on that.
    batch_dims: Vec<Vec<i64>>,
}

impl TensorInfo {
    fn new(name: &[u8], data_type: aclDataType, format: aclFormat, dims: Vec<i64>) -> Option<Self> {
        let name = CString::new(name).ok().filter(|_| dims.len() <= MAX_DIMS)?;
        let bytes = dense_bytes(data_type, &dims).unwrap_or(0);
        Some(Self { name, data_type, format, dims, bytes, batch_dims: Vec::new() })
    }

    fn from_graph(name: &str, tensor: &graph::Tensor) -> Option<Self> {
        let format = match tensor.layout.as_str() {
            "NCHW" => aclFormat::ACL_FORMAT_NCHW,
            "NHWC" => aclFormat::ACL_FORMAT_NHWC,
            "ND" => aclFormat::ACL_FORMAT_ND,
            "NC1HWC0" => aclFormat::ACL_FORMAT_NC1HWC0,
            "NDHWC" => aclFormat::ACL_FORMAT_NDHWC,
            "NCDHW" => aclFormat::ACL_FORMAT_NCDHW,
            "FRACTAL_NZ" => aclFormat::ACL_FORMAT_FRACTAL_NZ,
            _ => aclFormat::ACL_FORMAT_UNDEFINED,
        };
        let dims = tensor.shape.clone().unwrap_or_default().dims;
        Self::new(name.as_bytes(), element::from_graph(tensor.data_type), format, dims)
    }

    /// Its shape when the model runs its `branch`th batch size.
    pub fn dims_at(&self, branch: Option<usize>) -> &[i64] {
        branch.and_then(|branch| self.batch_dims.get(branch)).unwrap_or(&self.dims)
    }

    /// `None` if its shape or element size is not known.
    pub fn bytes_at(&self, branch: Option<usize>) -> Option<usize> {
        dense_bytes(self.data_type, self.dims_at(branch))
    }
}

fn dense_bytes(data_type: aclDataType, dims: &[i64]) -> Option<usize> {
    dims.iter()
        .try_fold(element::size(data_type)?, |bytes, &dim| bytes.checked_mul(dim.try_into().ok()?))
}

impl Description {
    pub fn read(file: &[u8]) -> Result<Self> {
        let refused = |code, why: &str| Error::new(code, format!("not a valid model: {why}"));
        let container = Container::parse(file).map_err(|error| {
            refused(ACL_ERROR_GE_EXEC_MODEL_DATA_SIZE_INVALID, &error.to_string())
        })?;
        let from_graph = container.partition(PartitionKind::GRAPH).and_then(Self::from_graph);
        let description = from_graph.or_else(|| {
            Self::from_summary(container.partition(PartitionKind::INPUTS_AND_OUTPUTS)?)
        });
        let mut description = description.ok_or_else(|| {
            refused(ACL_ERROR_GE_PARAM_INVALID, "its inputs and outputs cannot be read")
        })?;
        if description.name.is_empty() {
            description.name = container.name();
        }
        Ok(description)
    }

    fn from_graph(partition: &[u8]) -> Option<Self> {
        let model = graph::Model::decode(partition).ok()?;
        let about_model = Reader { model: &model, attributes: &model.attributes };
        let (mut inputs, mut output_nodes, mut batch_sizes) = (Vec::new(), Vec::new(), Vec::new());
        for node in graph::Graph::decode(model.graphs.first()?.as_slice()).ok()?.nodes {
            let node = graph::Node::decode(node.as_slice()).ok()?;
            let about = Reader { attributes: &node.attributes, ..about_model };
            match node.kind.as_str() {
                name::BRANCH_NODE if about.integer(name::BRANCH_KIND) == Some(1) => {
                    batch_sizes = read_batch_sizes(about)?
                }
                name::OUTPUT_NODE => output_nodes.push(node),
                kind if name::INPUT_NODES.contains(&kind) => inputs.push(node),
                _ => {}
            }
        }

        let mut by_index = BTreeMap::new();
        for (position, node) in (0..).zip(&inputs) {
            let about = Reader { attributes: &node.attributes, ..about_model };
            by_index.insert(
                about.integer(name::INDEX).unwrap_or(position),
                read_input(node, about, &batch_sizes)?,
            );
        }
        let text = |name| {
            about_model
                .get(name)
                .and_then(|attribute| attribute.text.clone())
                .filter(|text| !text.is_empty())
        };
        Some(Self {
            inputs: by_index.into_values().collect(),
            outputs: read_outputs(output_nodes.first()?, about_model, batch_sizes.len())?,
            batch_sizes,
            soc: text(name::SOC).map(|soc| String::from_utf8_lossy(&soc).into_owned()),
            twin_tag: text(name::TWIN_TAG),
            name: model.name.clone(),
        })
    }

    /// From the summary that newer compilers write beside the graph.
    fn from_summary(partition: &[u8]) -> Option<Self> {
        let (mut records, mut description) = (Cursor(partition), Self::default());
        while !records.0.is_empty() {
            let (kind, len) = (records.u32()?, records.u32()?);
            let mut record = Cursor(records.bytes(len as usize)?);
            let tensors = match kind {
                0 => &mut description.inputs,
                1 => &mut description.outputs,
                _ => continue,
            };
            for _ in 0..record.u32()? {
                let (_bytes, format, data_type) = (record.u64()?, record.u32()?, record.u32()?);
                let lengths = [record.u32()?, record.u32()?, record.u32()?, record.u32()?];
                let [name, dims, other_dims, ranges] =
                    lengths.map(|len| record.bytes(len as usize));
                other_dims.and(ranges)?;
                let dims = dims?.as_chunks().0.iter().copied().map(i64::from_le_bytes).collect();
                tensors.push(TensorInfo::new(
                    name?,
                    aclDataType(data_type as _),
                    aclFormat(format as _),
                    dims,
                )?);
            }
        }
        Some(description).filter(|description| !description.outputs.is_empty())
    }
}

fn read_batch_sizes(about: Reader<'_>) -> Option<Vec<u64>> {
    let count = about.integer(name::BRANCH_COUNT).filter(|&count| count <= MAX_BATCH_SIZES)?;
    let size = |branch| {
        (*about.integers(&format!("{}{branch}", name::BRANCH_VALUE))?.first()?).try_into().ok()
    };
    (0..count).map(size).collect()
}

fn read_input(node: &graph::Node, about: Reader<'_>, batch_sizes: &[u64]) -> Option<TensorInfo> {
    let mut input = TensorInfo::from_graph(&node.name, node.inputs.first()?)?;
    if let Some(dims) = about.integers(name::BATCHED_INPUT_DIMS) {
        input.dims = Some(dims).filter(|dims| dims.len() <= MAX_DIMS)?.to_vec();
        input.batch_dims = batch_sizes.iter().map(|&batch| with_batch(dims, batch)).collect();
    }
    Some(input)
}

/// `dims` with the batch size in place of -1.
pub(super) fn with_batch(dims: &[i64], batch: u64) -> Vec<i64> {
    dims.iter().map(|&dim| if dim == -1 { batch as i64 } else { dim }).collect()
}

fn read_outputs(
    node: &graph::Node,
    about_model: Reader<'_>,
    branches: usize,
) -> Option<Vec<TensorInfo>> {
    let given_names = about_model.texts(name::OUTPUT_NAMES);
    let output = |(index, tensor)| {
        let (source, port): (&String, &i64) =
            node.source_names.get(index).zip(node.source_indices.get(index))?;
        let name = match given_names.get(index).filter(|_| given_names.len() == node.inputs.len()) {
            Some::<&String>(name) if name.contains(':') => name.clone(),
            Some(name) => format!("{name}:{port}"),
            None => format!("output_{index}_{source}_{port}"),
        };
        TensorInfo::from_graph(&name, tensor)
    };
    let mut outputs: Vec<_> = node.inputs.iter().enumerate().map(output).collect::<Option<_>>()?;

    for text in
        (Reader { attributes: &node.attributes, ..about_model }).texts(name::BRANCH_OUTPUT_DIMS)
    {
        let numbers =
            text.split(',').filter(|number| !number.is_empty()).map(|number| number.parse().ok());
        let numbers: Vec<i64> = numbers.collect::<Option<_>>()?;
        let (&[branch, index], dims) =
            numbers.split_first_chunk().filter(|(_, dims)| dims.len() <= MAX_DIMS)?;
        // Branch -1 marks an output that is the same in all.
        if let Some(branch) = usize::try_from(branch).ok().filter(|&branch| branch < branches) {
            let output = outputs.get_mut(usize::try_from(index).ok()?)?;
            output.batch_dims.resize(branches, output.dims.clone());
            output.batch_dims[branch] = dims.to_vec();
        }
    }
    Some(outputs)
}
