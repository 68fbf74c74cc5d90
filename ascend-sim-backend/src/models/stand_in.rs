//! Builds small `.om` files, for those who have no model compiler at hand.

use acl_sys::formats::model::{HEADER_BYTES, MAGIC, PartitionKind, field};
use prost::Message;

use super::description::{BATCH_INPUT, with_batch};
use super::graph::{self, Attribute, Attributes, Node, name};
use super::{Element, Execution, ModelTwin, element};
use crate::prelude::{Arc, aclDataType};
use crate::twin::{Fault, registry};

/// A model file with a real container and description, but no code. Only the simulator can run it.
///
/// See the [module's example](super).
#[derive(Clone)]
#[must_use]
pub struct StandInModel {
    name: String,
    inputs: Vec<Tensor>,
    outputs: Vec<Tensor>,
    batch_sizes: Vec<u64>,
    soc: String,
    twin: Option<ModelTwin>,
}

#[derive(Clone)]
struct Tensor {
    name: String,
    data_type: aclDataType,
    dims: Vec<i64>,
}

impl StandInModel {
    /// A model with that name, for any chip, and with no inputs, outputs or twin yet.
    pub fn new(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            inputs: Vec::new(),
            outputs: Vec::new(),
            batch_sizes: Vec::new(),
            soc: String::new(),
            twin: None,
        }
    }

    /// Adds an input. A dimension of -1 is the batch size.
    pub fn input<T: Element>(mut self, name: impl Into<String>, dims: &[i64]) -> Self {
        self.inputs.push(Tensor {
            name: name.into(),
            data_type: T::DATA_TYPE,
            dims: dims.to_vec(),
        });
        self
    }

    /// Adds an output. A dimension of -1 is the batch size. CANN adds `:0` to a name without a colon.
    pub fn output<T: Element>(mut self, name: impl Into<String>, dims: &[i64]) -> Self {
        self.outputs.push(Tensor {
            name: name.into(),
            data_type: T::DATA_TYPE,
            dims: dims.to_vec(),
        });
        self
    }

    /// Sets the batch sizes that it is compiled for, as `atc --dynamic_batch_size` does.
    pub fn batch_sizes(mut self, sizes: &[u64]) -> Self {
        self.batch_sizes = sizes.to_vec();
        self
    }

    /// Sets the chip that it is compiled for, such as `Ascend310P3`.
    pub fn soc(mut self, name: impl Into<String>) -> Self {
        self.soc = name.into();
        self
    }

    /// Gives it a twin.
    pub fn twin(
        mut self,
        twin: impl Fn(&Execution<'_>) -> Result<(), Fault> + Send + Sync + 'static,
    ) -> Self {
        self.twin = Some(Arc::new(twin));
        self
    }

    /// The `.om` file. Wherever this process loads it, even from a copy on disk, it has its twin.
    pub fn build(self) -> Vec<u8> {
        let mut attributes = Attributes::from([
            (
                name::OUTPUT_NAMES.into(),
                self.outputs.iter().map(|output| output.name.clone()).collect(),
            ),
            (name::SOC.into(), self.soc.as_bytes().into()),
        ]);
        attributes.extend(
            self.twin.clone().map(|twin| (name::TWIN_TAG.into(), registry::keep(twin)[..].into())),
        );
        let graph = graph::Graph { nodes: self.nodes().iter().map(Node::encode_to_vec).collect() };
        let model = graph::Model {
            name: self.name.clone(),
            graphs: vec![graph.encode_to_vec()],
            attributes,
        }
        .encode_to_vec();

        // One partition: its kind, offset and size.
        let table = [1, PartitionKind::GRAPH.0.into(), 0, model.len() as u64].map(u64::to_le_bytes);
        let body = [table.as_flattened(), &model].concat();
        let mut header = [0; HEADER_BYTES];
        let mut set =
            |offset: usize, value: &[u8]| header[offset..][..value.len()].copy_from_slice(value);
        set(0, &MAGIC);
        set(field::HEADER_SIZE, &(HEADER_BYTES as u32).to_le_bytes());
        set(field::VERSION, &0x2000_0000u32.to_le_bytes());
        set(field::NAME, &self.name.as_bytes()[..self.name.len().min(31)]);
        set(field::MODEL_COUNT, &1u32.to_le_bytes());
        set(field::BODY_SIZE, &(body.len() as u64).to_le_bytes());
        [&header[..], &body].concat()
    }

    fn nodes(&self) -> Vec<Node> {
        let mut nodes: Vec<Node> = self.inputs.iter().map(|input| self.input_node(input)).collect();
        let mut output_dims = Vec::new();
        if !self.batch_sizes.is_empty() {
            let selector = Tensor {
                name: BATCH_INPUT.to_string_lossy().into(),
                data_type: i64::DATA_TYPE,
                dims: vec![1],
            };
            let mut attributes = Attributes::from([
                (name::BRANCH_KIND.into(), 1.into()),
                (name::BRANCH_COUNT.into(), (self.batch_sizes.len() as i64).into()),
            ]);
            for (branch, &batch) in self.batch_sizes.iter().enumerate() {
                attributes
                    .insert(format!("{}{branch}", name::BRANCH_VALUE), [batch as i64][..].into());
                for (index, output) in self.outputs.iter().enumerate() {
                    let dims: Vec<_> =
                        with_batch(&output.dims, batch).iter().map(i64::to_string).collect();
                    output_dims.push(format!("{branch},{index},{}", dims.join(",")));
                }
            }
            nodes.extend([
                self.input_node(&selector),
                Node { kind: name::BRANCH_NODE.into(), attributes, ..Node::default() },
            ]);
        }
        nodes.push(Node {
            name: "output".into(),
            kind: name::OUTPUT_NODE.into(),
            attributes: [(name::BRANCH_OUTPUT_DIMS.into(), output_dims.into_iter().collect())]
                .into(),
            source_names: self.outputs.iter().map(|output| output.name.clone()).collect(),
            source_indices: vec![0; self.outputs.len()],
            inputs: self.outputs.iter().map(|output| self.at_largest_batch(output)).collect(),
        });
        nodes
    }

    fn input_node(&self, input: &Tensor) -> Node {
        let is_batched = !self.batch_sizes.is_empty() && input.dims.contains(&-1);
        let batched_dims =
            is_batched.then(|| (name::BATCHED_INPUT_DIMS.into(), Attribute::from(&input.dims[..])));
        Node {
            name: input.name.clone(),
            kind: name::INPUT_NODES[0].into(),
            attributes: batched_dims.into_iter().collect(),
            inputs: vec![self.at_largest_batch(input)],
            ..Node::default()
        }
    }

    fn at_largest_batch(&self, tensor: &Tensor) -> graph::Tensor {
        let dims = self
            .batch_sizes
            .iter()
            .max()
            .map_or_else(|| tensor.dims.clone(), |&batch| with_batch(&tensor.dims, batch));
        graph::Tensor {
            data_type: element::to_graph(tensor.data_type),
            shape: Some(graph::Shape { dims }),
            layout: "ND".into(),
        }
    }
}
