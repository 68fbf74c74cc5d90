//! The few messages of the graph's protocol buffer that describe inputs and outputs.

use std::collections::BTreeMap;

use prost::Message;

pub(super) type Attributes = BTreeMap<String, Attribute>;

#[derive(Clone, PartialEq, Message)]
pub(super) struct Model {
    #[prost(string, tag = "1")]
    pub name: String,
    /// Encoded [`Graph`]s. Only the first, the main graph, is ever decoded.
    #[prost(bytes = "vec", repeated, tag = "7")]
    pub graphs: Vec<Vec<u8>>,
    #[prost(btree_map = "string, message", tag = "11")]
    pub attributes: Attributes,
}

#[derive(Clone, PartialEq, Message)]
pub(super) struct Graph {
    /// Encoded [`Node`]s, decoded one at a time.
    #[prost(bytes = "vec", repeated, tag = "6")]
    pub nodes: Vec<Vec<u8>>,
}

#[derive(Clone, PartialEq, Message)]
pub(super) struct Node {
    #[prost(string, tag = "1")]
    pub name: String,
    #[prost(string, tag = "2")]
    pub kind: String,
    #[prost(btree_map = "string, message", tag = "10")]
    pub attributes: Attributes,
    #[prost(string, repeated, tag = "24")]
    pub source_names: Vec<String>,
    #[prost(int64, repeated, tag = "25")]
    pub source_indices: Vec<i64>,
    #[prost(message, repeated, tag = "33")]
    pub inputs: Vec<Tensor>,
}

#[derive(Clone, PartialEq, Message)]
pub(super) struct Tensor {
    #[prost(int32, tag = "2")]
    pub data_type: i32,
    #[prost(message, optional, tag = "3")]
    pub shape: Option<Shape>,
    #[prost(string, tag = "4")]
    pub layout: String,
}

#[derive(Clone, PartialEq, Message)]
pub(super) struct Shape {
    #[prost(int64, repeated, tag = "1")]
    pub dims: Vec<i64>,
}

#[derive(Clone, PartialEq, Message)]
pub(super) struct Attribute {
    #[prost(message, optional, tag = "1")]
    pub list: Option<List>,
    #[prost(bytes = "vec", optional, tag = "2")]
    pub text: Option<Vec<u8>>,
    #[prost(int64, optional, tag = "3")]
    pub integer: Option<i64>,
}

#[derive(Clone, PartialEq, Message)]
pub(super) struct List {
    #[prost(bytes = "vec", repeated, tag = "2")]
    pub texts: Vec<Vec<u8>>,
    #[prost(int64, repeated, tag = "3")]
    pub integers: Vec<i64>,
}

/// Node kinds and attribute names.
pub(super) mod name {
    pub const INPUT_NODES: [&str; 4] = ["Data", "AippData", "AnnData", "RefData"];
    pub const OUTPUT_NODE: &str = "NetOutput";
    /// Chooses the branch that was compiled for a batch size.
    pub const BRANCH_NODE: &str = "Case";

    pub const INDEX: &str = "index";
    pub const OUTPUT_NAMES: &str = "attr_model_out_nodes_name";
    pub const SOC: &str = "soc_version";
    /// 1 if the branches differ in batch size.
    pub const BRANCH_KIND: &str = "mbatch_dynamic_type";
    pub const BRANCH_COUNT: &str = "_batch_num";
    /// Followed by the branch's number.
    pub const BRANCH_VALUE: &str = "_pred_value_";
    /// An input's shape with -1 for the batch size.
    pub const BATCHED_INPUT_DIMS: &str = "_mbatch_origin_input_dims";
    /// Texts of the form `branch,output,dim,dim...`.
    pub const BRANCH_OUTPUT_DIMS: &str = "_dynamic_output_dims";
    /// Ours: ties a stand-in to its twin.
    pub const TWIN_TAG: &str = "ascend_sim_twin";
}

/// The attributes of a model or node, read through the model's tables if it is compressed.
#[derive(Clone, Copy)]
pub(super) struct Reader<'a> {
    pub model: &'a Model,
    pub attributes: &'a Attributes,
}

impl<'a> Reader<'a> {
    pub fn get(self, name: &str) -> Option<&'a Attribute> {
        self.attributes.get(name).or_else(|| {
            // A compressed name is NUL, then its place in the table in base 127, each digit plus 1.
            let place =
                self.table("attr_name_enum").iter().position(|entry| entry == name.as_bytes())?;
            let digits = std::iter::successors(Some(place), |rest| {
                Some(rest / 127).filter(|&rest| rest > 0)
            });
            let key: String = ['\0']
                .into_iter()
                .chain(digits.map(|rest| char::from((rest % 127) as u8 + 1)))
                .collect();
            self.attributes.get(&key)
        })
    }

    pub fn integer(self, name: &str) -> Option<i64> {
        self.get(name)?.integer
    }

    pub fn integers(self, name: &str) -> Option<&'a [i64]> {
        Some(&self.get(name)?.list.as_ref()?.integers)
    }

    pub fn texts(self, name: &str) -> Vec<String> {
        let Some(list) = self.get(name).and_then(|attribute| attribute.list.as_ref()) else {
            return Vec::new();
        };
        // Compressed texts are places in a table.
        let table = self.table("attr_value_enum");
        let expanded =
            list.integers.iter().filter_map(|&place| table.get(usize::try_from(place).ok()?));
        list.texts
            .iter()
            .chain(expanded)
            .map(|text| String::from_utf8_lossy(text).into_owned())
            .collect()
    }

    fn table(self, name: &str) -> &'a [Vec<u8>] {
        let list = self.model.attributes.get(name).and_then(|attribute| attribute.list.as_ref());
        list.map_or(&[], |list| &list.texts)
    }
}

impl From<i64> for Attribute {
    fn from(integer: i64) -> Self {
        Self { integer: Some(integer), ..Self::default() }
    }
}

impl From<&[i64]> for Attribute {
    fn from(integers: &[i64]) -> Self {
        Self {
            list: Some(List { integers: integers.to_vec(), ..List::default() }),
            ..Self::default()
        }
    }
}

impl From<&[u8]> for Attribute {
    fn from(text: &[u8]) -> Self {
        Self { text: Some(text.to_vec()), ..Self::default() }
    }
}

impl FromIterator<String> for Attribute {
    fn from_iter<I: IntoIterator<Item = String>>(texts: I) -> Self {
        let texts = texts.into_iter().map(String::into_bytes).collect();
        Self { list: Some(List { texts, ..List::default() }), ..Self::default() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn compressed_names_and_texts_are_expanded() {
        let numbered = |prefix| (0..200).map(move |place| format!("{prefix}{place}")).collect();
        let tables = [
            ("attr_name_enum".into(), numbered("name")),
            ("attr_value_enum".into(), numbered("text")),
        ];
        let model = Model { attributes: tables.into(), ..Model::default() };
        let attributes = Attributes::from([
            ("\0\x01".into(), 7.into()),
            ("\0\x04\x02".into(), [5i64, 199][..].into()),
        ]);
        let reader = Reader { model: &model, attributes: &attributes };
        assert_eq!((reader.integer("name0"), reader.integer("name1")), (Some(7), None));
        assert_eq!(reader.texts("name130"), ["text5", "text199"]);
    }
}
