//! Times all-MiniLM-L6-v2 from token ids to normalised embeddings: the `embed` example's model on
//! the simulator, candle, and ONNX Runtime. ONNX Runtime needs `onnxruntime` in `python3`, or in the
//! interpreter that `PYTHON` names.

#[allow(dead_code)]
#[path = "../../../../examples/embed/bert.rs"]
mod bert;
#[allow(dead_code)]
#[path = "../../../../examples/pretrained/hub.rs"]
mod hub;
#[path = "../../../../examples/pretrained/weights.rs"]
mod weights;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;
use std::{env, fs};

use anyhow::{Result, ensure};
use candle_core::{DType, Device, Tensor};
use candle_transformers::models::bert::BertModel;
use serde::{Deserialize, Serialize};

/// The contestants take turns, so that a change in the machine's load falls on all of them.
const ROUNDS: usize = 3;

#[derive(Serialize, Deserialize)]
struct Job {
    name: String,
    /// All of one length, so that nobody pads.
    sentences: Vec<Vec<u32>>,
    repeats: usize,
}

#[derive(Serialize, Deserialize)]
struct Outcome {
    seconds: Vec<f64>,
    embeddings: Vec<f32>,
}

impl Job {
    fn new(count: u32, length: u32, repeats: usize) -> Self {
        let sentence = |row: u32| {
            let words =
                (2..length).map(move |column| 2000 + (row * 7919 + column * 104_729) % 25_000);
            [101].into_iter().chain(words).chain([102]).collect()
        };
        Self {
            name: format!("{count} × {length} tokens"),
            sentences: (0..count).map(sentence).collect(),
            repeats,
        }
    }

    /// Times `embed`, after one run to warm up.
    fn time(&self, embed: impl Fn(&[Vec<u32>]) -> Result<Vec<f32>>) -> Result<Outcome> {
        let embeddings = embed(&self.sentences)?;
        let once = |_| {
            let start = Instant::now();
            embed(&self.sentences).map(|_| start.elapsed().as_secs_f64())
        };
        Ok(Outcome { seconds: (0..self.repeats).map(once).collect::<Result<_>>()?, embeddings })
    }
}

fn main() -> Result<()> {
    // Each contestant is a process of its own, with its own threads and settings.
    match &env::args().skip(1).collect::<Vec<_>>()[..] {
        [contestant, folder] => {
            let job = serde_json::from_reader(io::stdin().lock())?;
            let run = if contestant == "candle" { on_candle } else { on_simulator };
            Ok(serde_json::to_writer(io::stdout().lock(), &run(&job, Path::new(folder))?)?)
        }
        _ => compare(),
    }
}

fn compare() -> Result<()> {
    let hub = hub::Hub::from_env()?;
    let folder =
        hub.fetch("sentence-transformers/all-MiniLM-L6-v2", &["config.json", "model.safetensors"])?;
    let this = |contestant, sanitizer| -> Result<Command> {
        let mut command = Command::new(env::current_exe()?);
        command.arg(contestant).arg(&folder).env("ASCEND_SIM_SANITIZER", sanitizer);
        // It would make the sanitizer note a backtrace for every task.
        command.env_remove("RUST_BACKTRACE");
        Ok(command)
    };
    let mut contestants =
        vec![this("simulator", "1")?, this("simulator", "0")?, this("candle", "0")?];
    contestants.extend(onnx_runtime(&hub)?);

    println!(
        "| MiniLM, median | sanitizer on | sanitizer off | candle | ONNX Runtime | on / candle (≤ 1) | on / off (≤ 1.25) |"
    );
    println!("|---|---|---|---|---|---|---|");
    for job in [Job::new(1, 10, 100), Job::new(32, 256, 3)] {
        let times = median_milliseconds(&job, &mut contestants)?;
        let (on, off, candle) = (times[0], times[1], times[2]);
        let onnx = times.get(3).map_or("not measured".into(), |time| format!("{time:.2} ms"));
        println!(
            "| {} | {on:.2} ms | {off:.2} ms | {candle:.2} ms | {onnx} | {:.2} | {:.2} |",
            job.name,
            on / candle,
            on / off
        );
    }
    Ok(())
}

fn onnx_runtime(hub: &hub::Hub) -> Result<Option<Command>> {
    let python = env::var_os("PYTHON").map_or("python3".into(), PathBuf::from);
    let import = Command::new(&python).args(["-c", "import onnxruntime"]).output();
    if !import.is_ok_and(|import| import.status.success()) {
        eprintln!("{} has no onnxruntime; set PYTHON to one that has", python.display());
        return Ok(None);
    }
    let model = "onnx/model.onnx";
    let mut command = Command::new(python);
    command
        .args(["-c", include_str!("onnx.py")])
        .arg(hub.fetch("Xenova/all-MiniLM-L6-v2", &[model])?.join(model));
    Ok(Some(command))
}

/// Also checks that all contestants compute the same embeddings.
fn median_milliseconds(job: &Job, contestants: &mut [Command]) -> Result<Vec<f64>> {
    let mut seconds = vec![Vec::new(); contestants.len()];
    let mut first = None;
    for _ in 0..ROUNDS {
        for (command, seconds) in contestants.iter_mut().zip(&mut seconds) {
            let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
            child.stdin.take().expect("it is piped").write_all(&serde_json::to_vec(job)?)?;
            let output = child.wait_with_output()?;
            ensure!(output.status.success(), "{command:?} failed");
            let outcome: Outcome = serde_json::from_slice(&output.stdout)?;
            let first = first.get_or_insert_with(|| outcome.embeddings.clone());
            let close = first.iter().zip(&outcome.embeddings).all(|(a, b)| (a - b).abs() < 1e-4);
            ensure!(
                close && first.len() == outcome.embeddings.len(),
                "{command:?} gave other embeddings"
            );
            seconds.extend(outcome.seconds);
        }
    }
    let median = |mut seconds: Vec<f64>| {
        seconds.sort_by(f64::total_cmp);
        seconds[seconds.len() / 2] * 1e3
    };
    Ok(seconds.into_iter().map(median).collect())
}

fn on_simulator(job: &Job, folder: &Path) -> Result<Outcome> {
    let stream = acl_rs::Context::shared(0)?.create_stream()?;
    let bert = bert::Bert::load(&stream, folder)?;
    job.time(|sentences| bert.embed(&stream, sentences))
}

fn on_candle(job: &Job, folder: &Path) -> Result<Outcome> {
    let config = serde_json::from_slice(&fs::read(folder.join("config.json"))?)?;
    let weights = fs::read(folder.join("model.safetensors"))?;
    let weights =
        candle_nn::VarBuilder::from_buffered_safetensors(weights, DType::F32, &Device::Cpu)?;
    let bert = BertModel::load(weights, &config)?;
    job.time(|sentences| {
        let tokens = Tensor::new(sentences.to_vec(), &Device::Cpu)?;
        let means = bert.forward(&tokens, &tokens.zeros_like()?, None)?.mean(1)?;
        let lengths = means.sqr()?.sum_keepdim(1)?.sqrt()?;
        Ok(means.broadcast_div(&lengths)?.flatten_all()?.to_vec1()?)
    })
}
