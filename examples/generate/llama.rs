//! A Llama decoder with a KV cache, in `f32`.

use std::path::Path;

use acl_rs::{Bool, Stream, Tensor, TensorView};
use anyhow::{Result, ensure};
use serde_json::Value;

use crate::weights::{Weights, read_config};

/// The tokens of one pass, which bound the memory that a long prompt needs.
const TOKENS_PER_PASS: usize = 256;

#[derive(serde::Deserialize)]
struct Config {
    vocab_size: usize,
    max_position_embeddings: usize,
    hidden_size: usize,
    intermediate_size: usize,
    num_hidden_layers: usize,
    num_attention_heads: usize,
    num_key_value_heads: usize,
    hidden_act: String,
    rms_norm_eps: f64,
    rope_theta: Option<f32>,
    /// Where newer files keep `rope_theta`.
    #[serde(default)]
    rope_parameters: Value,
    #[serde(default)]
    rope_scaling: Value,
    #[serde(default)]
    attention_bias: bool,
    #[serde(default)]
    mlp_bias: bool,
    #[serde(default)]
    tie_word_embeddings: bool,
    /// One id, or a list of them.
    eos_token_id: Value,
}

impl Config {
    fn read(folder: &Path) -> Result<Self> {
        let config: Self = read_config(folder, "llama")?;
        let (width, heads) = (config.hidden_size, config.num_attention_heads);
        ensure!(
            width > 0
                && width.is_multiple_of(heads.saturating_mul(2))
                && heads.is_multiple_of(config.num_key_value_heads),
            "config.json: hidden_size and the numbers of heads do not divide evenly"
        );
        let plain_rotation = config.rope_scaling.is_null()
            && config.rope_parameters.get("rope_type").is_none_or(|kind| kind == "default");
        ensure!(
            plain_rotation
                && config.hidden_act == "silu"
                && !config.attention_bias
                && !config.mlp_bias,
            "config.json: this example has no scaled rotation, no biases, and no activation but silu"
        );
        Ok(config)
    }

    /// The width of one head.
    fn depth(&self) -> usize {
        self.hidden_size / self.num_attention_heads
    }

    fn rotation_base(&self) -> f32 {
        let newer = self.rope_parameters["rope_theta"].as_f64().map(|base| base as f32);
        newer.or(self.rope_theta).unwrap_or(10_000.0)
    }
}

pub struct Llama<'c> {
    config: Config,
    words: Tensor<'c, f32>,
    layers: Vec<Layer<'c>>,
    final_norm: Tensor<'c, f32>,
    /// `None` if `words` serves.
    head: Option<Tensor<'c, f32>>,
}

struct Layer<'c> {
    attention_norm: Tensor<'c, f32>,
    /// The queries, already scaled, then the keys and the values.
    query_key_value: Tensor<'c, f32>,
    attention_output: Tensor<'c, f32>,
    feed_forward_norm: Tensor<'c, f32>,
    gate_and_up: Tensor<'c, f32>,
    down: Tensor<'c, f32>,
}

/// What the model remembers of the tokens so far.
pub struct Cache<'c> {
    /// For each layer, `[keys or values, head, position, depth]`.
    layers: Vec<Tensor<'c, f32>>,
    /// `[position, cosine or sine, depth]`. The first half of the sines is negated.
    rotations: Tensor<'c, f32>,
    len: usize,
}

/// What all layers share in one pass.
struct Pass<'a> {
    start: usize,
    end: usize,
    rotations: TensorView<'a, f32>,
    /// For each token, the positions that lie in its future. A lone token has none.
    future: Option<Tensor<'a, Bool>>,
}

impl<'c> Llama<'c> {
    pub fn load(stream: &Stream<'c>, folder: &Path) -> Result<Self> {
        let config = Config::read(folder)?;
        Weights::open(folder, stream, |weights| {
            let table = |name| weights.tensor(name, &[config.vocab_size, config.hidden_size]);
            let layers =
                (0..config.num_hidden_layers).map(|index| Layer::load(weights, &config, index));
            Ok(Self {
                words: table("model.embed_tokens.weight")?,
                layers: layers.collect::<Result<_>>()?,
                final_norm: weights.tensor("model.norm.weight", &[config.hidden_size])?,
                head: (!config.tie_word_embeddings).then(|| table("lm_head.weight")).transpose()?,
                config,
            })
        })
    }

    /// The most tokens of a prompt and its answer together.
    pub fn max_tokens(&self) -> usize {
        self.config.max_position_embeddings
    }

    /// Whether `token` ends an answer.
    pub fn is_end(&self, token: u32) -> bool {
        match &self.config.eos_token_id {
            Value::Array(ends) => ends.contains(&token.into()),
            end => *end == token,
        }
    }

    /// An empty cache with room for `capacity` tokens.
    pub fn cache(&self, stream: &Stream<'c>, capacity: usize) -> Result<Cache<'c>> {
        let (depth, base) = (self.config.depth(), self.config.rotation_base());
        let shape = [2, self.config.num_key_value_heads, capacity, depth];
        let layers =
            self.layers.iter().map(|_| stream.zero_tensor(&shape)).collect::<Result<_, _>>()?;

        let frequencies =
            (0..depth).step_by(2).map(|pair| base.powf(pair as f32 / depth as f32).recip());
        let mut rotations = Vec::new();
        for position in 0..capacity {
            let angles = frequencies.clone().map(|frequency| position as f32 * frequency);
            for part in [f32::cos, f32::cos, |angle: f32| -angle.sin(), f32::sin] {
                rotations.extend(angles.clone().map(part));
            }
        }
        let rotations = stream.tensor(&[capacity, 2, depth], &rotations)?;
        Ok(Cache { layers, rotations, len: 0 })
    }

    /// Reads `tokens`, which follow those in the cache, and gives the likeliest next one.
    pub fn next_token(
        &self,
        stream: &Stream<'c>,
        tokens: &[u32],
        cache: &mut Cache,
    ) -> Result<u32> {
        ensure!(!tokens.is_empty(), "the prompt has no tokens");
        let (earlier, latest) =
            tokens.split_at((tokens.len() - 1) / TOKENS_PER_PASS * TOKENS_PER_PASS);
        for tokens in earlier.chunks(TOKENS_PER_PASS) {
            self.pass(stream, tokens, cache)?;
        }
        let hidden = self.pass(stream, latest, cache)?;
        let last = stream.rms_norm(
            hidden.slice(0, latest.len() - 1..)?,
            &self.final_norm,
            self.config.rms_norm_eps,
        )?;
        let scores = linear(stream, &last, self.head.as_ref().unwrap_or(&self.words))?;
        Ok(stream.to_vec(stream.argmax(scores, -1)?)?[0].try_into()?)
    }

    fn pass(
        &self,
        stream: &Stream<'c>,
        tokens: &[u32],
        cache: &mut Cache,
    ) -> Result<Tensor<'c, f32>> {
        let (count, start, end) = (tokens.len(), cache.len, cache.len + tokens.len());
        let future = (start..end)
            .flat_map(|token| (0..end).map(move |position| Bool::from(position > token)));
        let future = (count > 1).then(|| stream.tensor(&[count, end], &future.collect::<Vec<_>>()));
        let pass = Pass {
            start,
            end,
            rotations: cache.rotations.slice(0, start..end)?,
            future: future.transpose()?,
        };

        let mut hidden = stream
            .embedding(&self.words, &stream.indices(&[count], tokens, self.config.vocab_size)?)?;
        for (layer, memory) in self.layers.iter().zip(&mut cache.layers) {
            let attended = layer.attend(stream, &hidden, memory, &pass, &self.config)?;
            stream.add_assign(attended, &mut hidden)?;
            stream.add_assign(layer.feed_forward(stream, &hidden, &self.config)?, &mut hidden)?;
        }
        cache.len = end;
        Ok(hidden)
    }
}

impl<'c> Layer<'c> {
    fn load(weights: &Weights<'_, 'c>, config: &Config, index: usize) -> Result<Self> {
        let (width, inner) = (config.hidden_size, config.intermediate_size);
        let (shared, scale) =
            (config.num_key_value_heads * config.depth(), (config.depth() as f32).sqrt().recip());
        let name = |part: &str| format!("model.layers.{index}.{part}.weight");
        let projections = [
            (name("self_attn.q_proj"), width, scale),
            (name("self_attn.k_proj"), shared, 1.0),
            (name("self_attn.v_proj"), shared, 1.0),
        ];
        let gate_and_up = ["mlp.gate_proj", "mlp.up_proj"].map(|part| (name(part), inner, 1.0));
        Ok(Self {
            attention_norm: weights.tensor(&name("input_layernorm"), &[width])?,
            query_key_value: weights.stacked(&projections, &[width])?,
            attention_output: weights.tensor(&name("self_attn.o_proj"), &[width, width])?,
            feed_forward_norm: weights.tensor(&name("post_attention_layernorm"), &[width])?,
            gate_and_up: weights.stacked(&gate_and_up, &[width])?,
            down: weights.tensor(&name("mlp.down_proj"), &[width, inner])?,
        })
    }

    fn attend(
        &self,
        stream: &Stream<'c>,
        hidden: &Tensor<f32>,
        memory: &mut Tensor<f32>,
        pass: &Pass,
        config: &Config,
    ) -> Result<Tensor<'c, f32>> {
        let (heads, shared, depth) =
            (config.num_attention_heads, config.num_key_value_heads, config.depth());
        let (count, new) = (pass.end - pass.start, pass.start..pass.end);
        let normed = stream.rms_norm(hidden, &self.attention_norm, config.rms_norm_eps)?;
        let projected = linear(stream, &normed, &self.query_key_value)?;
        // [head, token, depth], for the heads of the queries, the keys and the values.
        let projected = projected.reshape(&[count, heads + 2 * shared, depth])?.transpose(0, 1)?;
        let rotated = rotate(stream, projected.slice(0, ..heads + shared)?, pass.rotations)?;
        stream.assign(
            rotated.slice(0, heads..)?,
            memory.view_mut().select(0, 0)?.slice(1, new.clone())?,
        )?;
        stream.assign(
            projected.slice(0, heads + shared..)?,
            memory.view_mut().select(0, 1)?.slice(1, new)?,
        )?;

        // The queries that share a head of keys and values are the rows of one matrix.
        let queries =
            rotated.slice(0, ..heads)?.reshape(&[shared, heads / shared * count, depth])?;
        let known = memory.slice(2, ..pass.end)?;
        let mut scores = stream.matmul(queries, known.select(0, 0)?.transpose(1, 2)?)?;
        if let Some(future) = &pass.future {
            stream.masked_fill(
                scores.view_mut().reshape(&[heads, count, pass.end])?,
                future,
                f32::MIN,
            )?;
        }
        let attended = stream.matmul(stream.softmax(scores, -1)?, known.select(0, 1)?)?;
        let attended =
            stream.contiguous(attended.reshape(&[heads, count, depth])?.transpose(0, 1)?)?;
        linear(stream, &attended.into_shape(hidden.shape())?, &self.attention_output)
    }

    fn feed_forward(
        &self,
        stream: &Stream<'c>,
        hidden: &Tensor<f32>,
        config: &Config,
    ) -> Result<Tensor<'c, f32>> {
        let normed = stream.rms_norm(hidden, &self.feed_forward_norm, config.rms_norm_eps)?;
        let (both, inner) = (linear(stream, &normed, &self.gate_and_up)?, config.intermediate_size);
        let gated = stream.mul(stream.silu(both.slice(1, ..inner)?)?, both.slice(1, inner..)?)?;
        linear(stream, &gated, &self.down)
    }
}

fn linear<'c>(
    stream: &Stream<'c>,
    x: &Tensor<f32>,
    weight: &Tensor<f32>,
) -> Result<Tensor<'c, f32>> {
    Ok(stream.matmul(x, weight.transpose(0, 1)?)?)
}

/// The rotary position embedding of `[head, token, depth]`, which pairs the two halves of the depth.
fn rotate<'c>(
    stream: &Stream<'c>,
    x: TensorView<f32>,
    rotations: TensorView<f32>,
) -> Result<Tensor<'c, f32>> {
    let half = x.shape()[2] / 2;
    let swapped = stream.cat(&[x.slice(2, half..)?, x.slice(2, ..half)?], 2)?;
    let mut rotated = stream.mul(x, rotations.select(1, 0)?)?;
    stream.add_assign(stream.mul(swapped, rotations.select(1, 1)?)?, &mut rotated)?;
    Ok(rotated)
}
