//! A BERT encoder with mean pooling, as in sentence-transformers.
//!
//! Nothing is padded, so no mask is needed and no sentence affects another. A pass packs its
//! sentences into one `[tokens, width]` matrix, and only attention tells them apart.

use std::ops::Range;
use std::path::Path;

use acl_rs::{Stream, Tensor};
use anyhow::{Result, ensure};

use crate::weights::{Weights, read_config};

/// The tokens of one pass, which bound the memory that any number of sentences needs.
const TOKENS_PER_PASS: usize = 1024;

#[derive(serde::Deserialize)]
struct Config {
    vocab_size: usize,
    type_vocab_size: usize,
    max_position_embeddings: usize,
    hidden_size: usize,
    intermediate_size: usize,
    num_hidden_layers: usize,
    num_attention_heads: usize,
    hidden_act: String,
    layer_norm_eps: f64,
}

pub struct Bert<'c> {
    config: Config,
    words: Tensor<'c, f32>,
    /// Includes the embedding of the first token type, which every token has.
    positions: Tensor<'c, f32>,
    embedding_norm: Affine<'c>,
    layers: Vec<Layer<'c>>,
}

struct Layer<'c> {
    /// The queries, already scaled, then the keys and the values.
    query_key_value: Affine<'c>,
    attention_output: Affine<'c>,
    attention_norm: Affine<'c>,
    expand: Affine<'c>,
    contract: Affine<'c>,
    output_norm: Affine<'c>,
}

/// The parameters of a linear layer or of a normalisation.
struct Affine<'c> {
    weight: Tensor<'c, f32>,
    bias: Tensor<'c, f32>,
}

/// Neighbouring sentences of one length, which attention takes as a batch.
struct Group {
    sentences: Range<usize>,
    tokens: Range<usize>,
    length: usize,
}

impl<'c> Bert<'c> {
    pub fn load(stream: &Stream<'c>, folder: &Path) -> Result<Self> {
        let config: Config = read_config(folder, "bert")?;
        let (width, heads) = (config.hidden_size, config.num_attention_heads);
        ensure!(config.hidden_act == "gelu", "config.json: hidden_act is not \"gelu\"");
        ensure!(
            width > 0 && width.is_multiple_of(heads),
            "config.json: a hidden_size of {width} does not fall into {heads} heads"
        );
        Weights::open(folder, stream, |weights| {
            let table = |name, rows| {
                weights.tensor(&format!("embeddings.{name}_embeddings.weight"), &[rows, width])
            };
            let types = table("token_type", config.type_vocab_size)?;
            let layers =
                (0..config.num_hidden_layers).map(|index| Layer::load(weights, &config, index));
            Ok(Self {
                words: table("word", config.vocab_size)?,
                positions: stream
                    .add(table("position", config.max_position_embeddings)?, types.select(0, 0)?)?,
                embedding_norm: Affine::load(weights, "embeddings.LayerNorm", &[width])?,
                layers: layers.collect::<Result<_>>()?,
                config,
            })
        })
    }

    /// The length of an embedding.
    pub fn width(&self) -> usize {
        self.config.hidden_size
    }

    /// The most tokens of a sentence.
    pub fn max_tokens(&self) -> usize {
        self.config.max_position_embeddings
    }

    /// The unit-length embeddings of tokenised sentences, one after the other.
    pub fn embed(&self, stream: &Stream<'c>, sentences: &[Vec<u32>]) -> Result<Vec<f32>> {
        ensure!(sentences.iter().all(|tokens| !tokens.is_empty()), "a sentence has no tokens");
        let mut order: Vec<_> = (0..sentences.len()).collect();
        order.sort_by_key(|&index| sentences[index].len());

        let mut embeddings = vec![0.0; sentences.len() * self.width()];
        let mut waiting = &order[..];
        while !waiting.is_empty() {
            let mut tokens = 0;
            let fitting = waiting.iter().take_while(|&&index| {
                tokens += sentences[index].len();
                tokens <= TOKENS_PER_PASS
            });
            let (pass, rest) = waiting.split_at(fitting.count().max(1));
            let batch: Vec<_> = pass.iter().map(|&index| &sentences[index][..]).collect();
            let rows = self.pass(stream, &batch)?;
            for (&index, row) in pass.iter().zip(rows.chunks(self.width())) {
                embeddings[index * row.len()..][..row.len()].copy_from_slice(row);
            }
            waiting = rest;
        }
        Ok(embeddings)
    }

    fn pass(&self, stream: &Stream<'c>, sentences: &[&[u32]]) -> Result<Vec<f32>> {
        let (config, width, groups) = (&self.config, self.width(), Group::all(sentences));
        let tokens = sentences.concat();
        let positions: Vec<_> =
            sentences.iter().flat_map(|tokens| 0..tokens.len() as u32).collect();
        let look_up = |table: &Tensor<f32>, indices: &[u32]| {
            stream.embedding(table, &stream.indices(&[indices.len()], indices, table.shape()[0])?)
        };

        let (words, positions) =
            (look_up(&self.words, &tokens)?, look_up(&self.positions, &positions)?);
        let mut hidden = self.embedding_norm.normalize_sum(stream, words, &positions, config)?;
        for layer in &self.layers {
            hidden = layer.forward(stream, &hidden, &groups, config)?;
        }

        let mut means = stream.zero_tensor(&[sentences.len(), width])?;
        for group in &groups {
            let states = hidden.slice(0, group.tokens.clone())?;
            let states = states.reshape(&[group.sentences.len(), group.length, width])?;
            stream.mean_into(states, &[1], means.view_mut().slice(0, group.sentences.clone())?)?;
        }
        // A vector's length is its root mean square times the root of its width.
        let shrink = stream.tensor(&[width], &vec![(width as f32).sqrt().recip(); width])?;
        Ok(stream.to_vec(stream.rms_norm(&means, &shrink, 1e-24)?)?)
    }
}

impl<'c> Layer<'c> {
    fn load(weights: &Weights<'_, 'c>, config: &Config, index: usize) -> Result<Self> {
        let (width, inner) = (config.hidden_size, config.intermediate_size);
        let prefix = format!("encoder.layer.{index}");
        let affine =
            |name, shape: &[usize]| Affine::load(weights, &format!("{prefix}.{name}"), shape);
        let scale = ((width / config.num_attention_heads) as f32).sqrt().recip();
        let projections = |kind| {
            [("query", scale), ("key", 1.0), ("value", 1.0)].map(|(name, factor)| {
                (format!("{prefix}.attention.self.{name}.{kind}"), width, factor)
            })
        };
        Ok(Self {
            query_key_value: Affine {
                weight: weights.stacked(&projections("weight"), &[width])?,
                bias: weights.stacked(&projections("bias"), &[])?,
            },
            attention_output: affine("attention.output.dense", &[width, width])?,
            attention_norm: affine("attention.output.LayerNorm", &[width])?,
            expand: affine("intermediate.dense", &[inner, width])?,
            contract: affine("output.dense", &[width, inner])?,
            output_norm: affine("output.LayerNorm", &[width])?,
        })
    }

    fn forward(
        &self,
        stream: &Stream<'c>,
        input: &Tensor<f32>,
        groups: &[Group],
        config: &Config,
    ) -> Result<Tensor<'c, f32>> {
        let projected = self.query_key_value.linear(stream, input)?;
        let mut attended = stream.zero_tensor(input.shape())?;
        let heads = config.num_attention_heads;
        for group in groups {
            let (count, depth) = (group.sentences.len(), config.hidden_size / heads);
            // Each of the three is [sentence, head, token, depth].
            let parts = projected.slice(0, group.tokens.clone())?;
            let parts = parts
                .reshape(&[count, group.length, 3, heads, depth])?
                .permute(&[2, 0, 3, 1, 4])?;
            let (queries, keys, values) =
                (parts.select(0, 0)?, parts.select(0, 1)?, parts.select(0, 2)?);
            let shares = stream.softmax(stream.matmul(queries, keys.transpose(-2, -1)?)?, -1)?;
            let out = attended.view_mut().slice(0, group.tokens.clone())?;
            let out = out.reshape(&[count, group.length, heads, depth])?.transpose(1, 2)?;
            stream.matmul_into(shares, values, out)?;
        }
        let attended = self.attention_output.linear(stream, &attended)?;
        let hidden = self.attention_norm.normalize_sum(stream, attended, input, config)?;

        let expanded = stream.gelu(self.expand.linear(stream, &hidden)?)?;
        let contracted = self.contract.linear(stream, &expanded)?;
        self.output_norm.normalize_sum(stream, contracted, &hidden, config)
    }
}

impl<'c> Affine<'c> {
    fn load(weights: &Weights<'_, 'c>, name: &str, shape: &[usize]) -> Result<Self> {
        Ok(Self {
            weight: weights.tensor(&format!("{name}.weight"), shape)?,
            bias: weights.tensor(&format!("{name}.bias"), &shape[..1])?,
        })
    }

    fn linear(&self, stream: &Stream<'c>, x: &Tensor<f32>) -> Result<Tensor<'c, f32>> {
        Ok(stream.addmm(&self.bias, x, self.weight.transpose(0, 1)?)?)
    }

    fn normalize_sum(
        &self,
        stream: &Stream<'c>,
        mut x: Tensor<f32>,
        residual: &Tensor<f32>,
        config: &Config,
    ) -> Result<Tensor<'c, f32>> {
        stream.add_assign(residual, &mut x)?;
        let (weight, bias) = (Some(self.weight.view()), Some(self.bias.view()));
        Ok(stream.layer_norm(x, self.weight.shape(), weight, bias, config.layer_norm_eps)?)
    }
}

impl Group {
    fn all(sentences: &[&[u32]]) -> Vec<Self> {
        let (mut sentence, mut token) = (0, 0);
        let groups = sentences.chunk_by(|a, b| a.len() == b.len()).map(|run| {
            let length = run[0].len();
            let sentences = sentence..sentence + run.len();
            let tokens = token..token + run.len() * length;
            (sentence, token) = (sentences.end, tokens.end);
            Self { sentences, tokens, length }
        });
        groups.collect()
    }
}
