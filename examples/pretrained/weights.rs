//! Reading a model's `config.json` and `model.safetensors`.

use std::fs;
use std::path::Path;

use acl_rs::bytemuck::pod_collect_to_vec;
use acl_rs::{Stream, Tensor, bf16, f16};
use anyhow::{Context, Result, bail, ensure};
use safetensors::{Dtype, SafeTensors};
use serde::de::DeserializeOwned;

/// Reads the configuration of a model, which must be of the architecture `model_type`.
pub fn read_config<C: DeserializeOwned>(folder: &Path, model_type: &str) -> Result<C> {
    let path = folder.join("config.json");
    let read = || {
        let config: serde_json::Value = serde_json::from_slice(&fs::read(&path)?)?;
        let found = &config["model_type"];
        ensure!(found == model_type, "its model_type is {found}, not {model_type:?}");
        Ok(serde_json::from_value(config)?)
    };
    read().with_context(|| format!("cannot use {}", path.display()))
}

/// A model's weights by name, converted to `f32`.
pub struct Weights<'a, 'c> {
    file: SafeTensors<'a>,
    pub stream: &'a Stream<'c>,
}

impl<'c> Weights<'_, 'c> {
    /// Lends the weights in `folder` to `build`.
    pub fn open<M>(
        folder: &Path,
        stream: &Stream<'c>,
        build: impl FnOnce(&Weights<'_, 'c>) -> Result<M>,
    ) -> Result<M> {
        let path = folder.join("model.safetensors");
        let load = || {
            let bytes = fs::read(&path)?;
            let file = SafeTensors::deserialize(&bytes).context("it is cut short or damaged")?;
            build(&Weights { file, stream })
        };
        load().with_context(|| format!("cannot load {}", path.display()))
    }

    /// The values of a weight, which must have the shape that the configuration implies.
    pub fn values(&self, name: &str, shape: &[usize]) -> Result<Vec<f32>> {
        let weight = self.file.tensor(name)?;
        let (found, bytes) = (weight.shape(), weight.data());
        ensure!(found == shape, "{name} is {found:?}, but config.json implies {shape:?}");
        Ok(match weight.dtype() {
            Dtype::F32 => pod_collect_to_vec(bytes),
            Dtype::F16 => pod_collect_to_vec(bytes).into_iter().map(f16::to_f32).collect(),
            Dtype::BF16 => pod_collect_to_vec(bytes).into_iter().map(bf16::to_f32).collect(),
            other => bail!("{name} is of type {other:?}, not f32, f16 or bf16"),
        })
    }

    pub fn tensor(&self, name: &str, shape: &[usize]) -> Result<Tensor<'c, f32>> {
        Ok(self.stream.tensor(shape, &self.values(name, shape)?)?)
    }

    /// The weight of a layer that computes several others at once: theirs, one after the other.
    /// Each part has a name, a number of rows of the shape `row`, and a factor.
    pub fn stacked(
        &self,
        parts: &[(String, usize, f32)],
        row: &[usize],
    ) -> Result<Tensor<'c, f32>> {
        let (mut values, mut rows) = (Vec::new(), 0);
        for (name, count, factor) in parts {
            let part = self.values(name, &[&[*count], row].concat())?;
            values.extend(part.into_iter().map(|value| value * factor));
            rows += count;
        }
        Ok(self.stream.tensor(&[&[rows], row].concat(), &values)?)
    }
}
