//! What the examples that run pretrained models share.

pub mod hub;
pub mod weights;

use std::io;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use acl_rs::{Context, ErrorKind, Precision, Stream};
use anyhow::{Context as _, Result, anyhow, bail, ensure};
use tokenizers::Tokenizer;

const FILES: [&str; 3] = ["config.json", "tokenizer.json", "model.safetensors"];

/// The folder with a model's files: `model` itself, or else the download of the hub's model of that name.
pub fn locate(model: &Path) -> Result<PathBuf> {
    let shown = model.display();
    if model.is_dir() {
        for file in FILES {
            ensure!(model.join(file).is_file(), "the folder {shown} has no {file}");
        }
        return Ok(model.to_owned());
    }
    match model.to_str().filter(|name| hub::is_model_name(name)) {
        Some(name) => {
            hub::Hub::from_env().and_then(|hub| hub.fetch(name, &FILES)).with_context(|| {
                format!("{shown} is not a folder, and could not be fetched from the hub")
            })
        }
        None => bail!("`{shown}` is neither a folder nor a model's name, such as owner/model"),
    }
}

pub fn load_tokenizer(folder: &Path) -> Result<Tokenizer> {
    let path = folder.join("tokenizer.json");
    tokenizers::from_file(&path).map_err(|error| anyhow!("cannot read {}: {error}", path.display()))
}

/// A stream that multiplies in true `f32`, or says that the chip cannot.
pub fn create_stream<'c>(context: &'c Context) -> Result<Stream<'c>> {
    let mut stream = context.create_stream()?;
    let probe = stream.zero_tensor::<f32>(&[16, 16])?;
    match stream.matmul(&probe, &probe) {
        Err(error) if error.kind() == ErrorKind::Unsupported => {
            stream.set_precision(Precision::Reduced);
            stream.matmul(&probe, &probe)?;
            eprintln!("This chip has no f32 products, so they are rounded to about 3 digits.");
        }
        product => drop(product?),
    }
    Ok(stream)
}

/// Prints an error with its causes. A reader that has seen enough, such as `head`, is none.
pub fn exit(result: Result<()>) -> ExitCode {
    let Err(error) = result else {
        return ExitCode::SUCCESS;
    };
    // Errors from the network and from files come with a context.
    let from_output = error.chain().next().and_then(|error| error.downcast_ref::<io::Error>());
    if from_output.is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe) {
        return ExitCode::SUCCESS;
    }
    eprintln!("error: {error:#}");
    ExitCode::FAILURE
}
