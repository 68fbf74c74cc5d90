//! Sentence embeddings with all-MiniLM-L6-v2.
//!
//! ```text
//! cargo run --release --example embed -- "The cat sleeps." "A kitten naps." "Stocks fell."
//! ```

#![forbid(unsafe_code)]

mod bert;
#[path = "../pretrained/mod.rs"]
mod pretrained;
#[cfg(test)]
mod tests;

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use acl_rs::{Device, Stream};
use anyhow::{Result, anyhow, ensure};
use clap::Parser;
use tokenizers::{EncodeOptions, Tokenizer, TruncationParams};

use bert::Bert;
use pretrained::weights;

const DEFAULT_MODEL: &str = "sentence-transformers/all-MiniLM-L6-v2";
/// What the model was trained for.
const MAX_TOKENS: usize = 256;
/// The most texts whose similarities are all printed.
const MAX_TABLE: usize = 32;
/// How many texts are worked on at a time.
const TEXTS_PER_STEP: usize = 256;

/// Prints the cosine similarities of texts: all of them for up to 32 texts, and beyond that each
/// text's nearest neighbour.
#[derive(Parser)]
#[command(name = "embed")]
struct Options {
    /// Each is cut after 256 tokens. Put `--` before texts that start with a dash.
    #[arg(required = true, value_name = "TEXT")]
    texts: Vec<String>,
    /// Print each text's embedding instead, as one JSON array a line.
    #[arg(long)]
    json: bool,
    /// A folder with config.json, tokenizer.json and model.safetensors, or a name on the Hugging Face hub.
    #[arg(long, default_value = DEFAULT_MODEL)]
    model: PathBuf,
}

fn main() -> ExitCode {
    let options = Options::parse();
    let device = Device::open(0).map_err(Into::into);
    pretrained::exit(device.and_then(|device| run(&device, &options, &mut io::stdout().lock())))
}

fn run(device: &Device, options: &Options, out: &mut impl Write) -> Result<()> {
    let folder = pretrained::locate(&options.model)?;
    let tokenizer = pretrained::load_tokenizer(&folder)?;
    let context = device.create_context()?;
    let stream = pretrained::create_stream(&context)?;
    let bert = Bert::load(&stream, &folder)?;

    let mut kept = Vec::new();
    for texts in options.texts.chunks(TEXTS_PER_STEP) {
        let sentences = tokenize(&tokenizer, texts, MAX_TOKENS.min(bert.max_tokens()))?;
        let embeddings = bert.embed(&stream, &sentences)?;
        ensure!(
            embeddings.iter().all(|value| value.is_finite()),
            "the model gave NaN or infinity; are its weights damaged?"
        );
        if options.json {
            for embedding in embeddings.chunks(bert.width()) {
                writeln!(out, "{}", serde_json::to_string(embedding)?)?;
            }
        } else {
            kept.extend(embeddings);
        }
    }
    if options.json { Ok(()) } else { print_similarities(&stream, &options.texts, &kept, out) }
}

fn tokenize(tokenizer: &Tokenizer, texts: &[String], max_tokens: usize) -> Result<Vec<Vec<u32>>> {
    let truncation = TruncationParams::new(max_tokens);
    let options = EncodeOptions::default().without_padding().with_truncation(truncation);
    let encodings =
        tokenizer.encode(texts.to_vec(), &options).wait().map_err(|error| anyhow!(error))?;
    Ok(encodings.iter().map(|encoding| encoding.ids().to_vec()).collect())
}

fn print_similarities(
    stream: &Stream,
    texts: &[String],
    embeddings: &[f32],
    out: &mut impl Write,
) -> Result<()> {
    let count = texts.len();
    let embeddings = stream.tensor(&[count, embeddings.len() / count], embeddings)?;
    if count <= MAX_TABLE {
        let numbers: String = (1..=count).map(|number| format!("{number:>7}")).collect();
        writeln!(out, "{:5}{numbers}", "")?;
    } else {
        writeln!(out, " text nearest similarity")?;
    }
    for start in (0..count).step_by(TEXTS_PER_STEP) {
        let some = embeddings.slice(0, start..count.min(start + TEXTS_PER_STEP))?;
        let similarities = stream.to_vec(stream.matmul(some, embeddings.transpose(0, 1)?)?)?;
        for (index, row) in (start..).zip(similarities.chunks(count)) {
            let others = row.iter().enumerate().filter(|&(other, _)| other != index);
            let cells = match others.max_by(|a, b| a.1.total_cmp(b.1)) {
                Some((other, similarity)) if count > MAX_TABLE => {
                    format!("{:>8}{similarity:>11.3}", other + 1)
                }
                _ => row.iter().map(|similarity| format!("{similarity:>7.3}")).collect(),
            };
            writeln!(out, "{:>5}{cells}  {}", index + 1, caption(&texts[index]))?;
        }
    }
    Ok(())
}

/// The start of a text, on one line.
fn caption(text: &str) -> String {
    match text.char_indices().nth(60) {
        Some((end, _)) => format!("{:?}...", &text[..end]),
        None => format!("{text:?}"),
    }
}
