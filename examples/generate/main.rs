//! Greedy text generation with SmolLM2-135M-Instruct.
//!
//! ```text
//! cargo run --release --example generate -- "What is the capital of France?"
//! ```

#![forbid(unsafe_code)]

mod llama;
#[path = "../pretrained/mod.rs"]
mod pretrained;
#[cfg(test)]
mod tests;

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use acl_rs::Device;
use anyhow::{Context, Result, anyhow, ensure};
use clap::Parser;
use tokenizers::{DecodeOptions, EncodeOptions, Tokenizer};

use llama::Llama;
use pretrained::weights;

const DEFAULT_MODEL: &str = "HuggingFaceTB/SmolLM2-135M-Instruct";

/// Answers a prompt, taking the likeliest token each time, in f32.
#[derive(Parser)]
#[command(name = "generate")]
struct Options {
    /// The user's turn in SmolLM2's chat template. Put `--` before a prompt that starts with a dash.
    prompt: String,
    /// Continue the prompt as it is, without the chat template.
    #[arg(long)]
    raw: bool,
    /// Stop after this many new tokens.
    #[arg(long, default_value_t = 256)]
    max_tokens: usize,
    /// Print the new tokens' ids instead of their text, the end token included.
    #[arg(long)]
    ids: bool,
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
    let mut unread = tokenize(&tokenizer, options)?;
    let context = device.create_context()?;
    let stream = pretrained::create_stream(&context)?;
    let llama = Llama::load(&stream, &folder)?;

    let (prompt, most) = (unread.len(), llama.max_tokens());
    ensure!(
        prompt < most,
        "the prompt has {prompt} tokens, and the model takes {most} with the answer"
    );
    let limit = options.max_tokens.min(most - prompt);
    let mut cache = llama.cache(&stream, prompt + limit)?;
    let mut decoder = tokenizer.decode_stream(unread.clone(), DecodeOptions::default());
    let mut ended = false;
    for step in 0..limit {
        let token = llama.next_token(&stream, &unread, &mut cache)?;
        if options.ids {
            write!(out, "{}{token}", if step == 0 { "" } else { " " })?;
        } else if let Some(text) = decoder.step(&[token]).map_err(|error| anyhow!(error))? {
            // A character may take several tokens, and comes with the last of them.
            write!(out, "{text}")?;
        }
        out.flush()?;
        ended = llama.is_end(token);
        if ended {
            break;
        }
        unread = vec![token];
    }
    writeln!(out)?;
    if !ended {
        eprintln!("[stopped at the limit of {limit} tokens]");
    }
    Ok(())
}

fn tokenize(tokenizer: &Tokenizer, options: &Options) -> Result<Vec<u32>> {
    let prompt = &options.prompt;
    let text = if options.raw {
        prompt.clone()
    } else {
        tokenizer
            .token_to_id("<|im_start|>")
            .context("this model does not know SmolLM2's chat template; use --raw")?;
        eprintln!("[with the chat template; --raw leaves it out]");
        format!(
            "<|im_start|>system\nYou are a helpful AI assistant named SmolLM, trained by Hugging Face<|im_end|>\n\
             <|im_start|>user\n{prompt}<|im_end|>\n<|im_start|>assistant\n"
        )
    };
    let whole = EncodeOptions::default().without_padding().without_truncation();
    let encodings = tokenizer.encode(text, &whole).wait().map_err(|error| anyhow!(error))?;
    Ok(encodings[0].ids().to_vec())
}
