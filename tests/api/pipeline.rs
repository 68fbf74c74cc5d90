//! The pipeline example, run on a test's own device.

#[expect(dead_code, reason = "its main")]
#[path = "../../examples/pipeline.rs"]
mod example;

use std::io::Write;
use std::ops::Range;
use std::os::fd::AsRawFd;
use std::path::Path;

use acl_rs::Device;
use acl_rs::sim::twin::{StandInKernel, StandInObject};
use acl_rs::sim::{self, Lease, LeaseBuilder};
use clap::Parser;
use example::{CHUNK_BYTES, Options};
use serde_json::Value;

fn run(device: &Device, arguments: &[&str]) -> Result<String, String> {
    let (options, mut out) =
        (Options::parse_from(["pipeline"].iter().chain(arguments)), Vec::new());
    example::run(&options, device, &mut out).map_err(|error| format!("{error:#}"))?;
    Ok(String::from_utf8(out).unwrap())
}

/// Gives `check` a device, and a file that holds `bytes`.
fn with_file(setup: LeaseBuilder, bytes: &[u8], check: impl FnOnce(&Device, &str)) {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(bytes).unwrap();
    sim::test_with(setup, |devices, _| {
        check(&devices[0], file.path().to_str().unwrap());
        Ok(())
    });
}

/// Random bytes, and the line that `--counts` must print for them.
fn sample(len: usize) -> (Vec<u8>, Result<String, String>) {
    let (mut bytes, mut counts) = (vec![0; len], [0u64; 256]);
    fastrand::Rng::with_seed(len as u64).fill(&mut bytes);
    bytes.iter().for_each(|&byte| counts[usize::from(byte)] += 1);
    (bytes, Ok(counts.map(|count| count.to_string()).join(" ") + "\n"))
}

#[test]
fn counts_are_right_at_every_chunk_boundary() {
    for len in [0, 1, 67, CHUNK_BYTES - 1, CHUNK_BYTES, 2 * CHUNK_BYTES, 3 * CHUNK_BYTES + 5] {
        let (bytes, counts) = sample(len);
        with_file(Lease::builder(), &bytes, |device, file| {
            assert_eq!(run(device, &["--counts", file]), counts)
        });
    }
}

#[test]
fn a_pipe_is_read_to_its_end() {
    let ((bytes, counts), (reader, mut writer)) =
        (sample(CHUNK_BYTES + 100), std::io::pipe().unwrap());
    std::thread::spawn(move || writer.write_all(&bytes));
    with_file(Lease::builder(), b"", |device, _| {
        assert_eq!(run(device, &[&format!("/dev/fd/{}", reader.as_raw_fd()), "--counts"]), counts)
    });
}

#[test]
fn the_report_lists_the_commonest_bytes_first() {
    with_file(Lease::builder(), b"b\naaab\0a", |device, file| {
        let report = run(device, &[file]).unwrap().split_whitespace().collect::<Vec<_>>().join(" ");
        let start = r"commonest bytes: 0x61 'a' 4 50.00% 0x62 'b' 2 25.00% 0x00 '\x00' 1 12.50% 0x0a '\n' 1 12.50% 8 bytes in ";
        assert!(report.starts_with(start) && report.ends_with("MB/s"), "{report}");
    });
    with_file(Lease::builder(), b"", |device, file| {
        assert!(run(device, &[file]).unwrap().starts_with("0 bytes in"))
    });
}

#[test]
fn bad_paths_and_kernels_are_named() {
    let object = StandInObject::new().kernel(StandInKernel::new("add")).build();
    with_file(Lease::builder(), &object, |device, file| {
        let (missing, directory) = (format!("{file}.missing"), env!("CARGO_MANIFEST_DIR"));
        let manifest = format!("{directory}/Cargo.toml");
        for (arguments, text) in [
            (&[missing.as_str()][..], format!("cannot read {missing}: No such file")),
            (&[directory], format!("cannot read {directory}: Is a directory")),
            (&[file, "--kernel", &manifest], "not an ELF file".to_owned()),
            (&[file, "--kernel", file], r#"no kernel `byte_histogram`; it has ["add"]"#.to_owned()),
        ] {
            let error = run(device, arguments).unwrap_err();
            assert!(error.contains(&text), "{error}");
        }
    });
}

#[test]
fn a_compiled_kernel_is_loaded_and_runs_as_the_twin() {
    let (object, (bytes, counts)) = (tempfile::NamedTempFile::new().unwrap(), sample(1000));
    std::fs::write(
        &object,
        StandInObject::new().kernel(StandInKernel::new("byte_histogram")).build(),
    )
    .unwrap();
    with_file(Lease::builder(), &bytes, |device, file| {
        assert_eq!(
            run(device, &["--counts", "--kernel", object.path().to_str().unwrap(), file]),
            counts
        );
    });
}

/// When each task of that category that moved a whole chunk ran.
fn spans(trace: &Path, category: &str) -> Vec<Range<f64>> {
    let events: Vec<Value> = serde_json::from_slice(&std::fs::read(trace).unwrap()).unwrap();
    let is_wanted = |event: &&Value| {
        event["cat"] == category && event["args"]["bytes"].as_u64() >= Some(CHUNK_BYTES as u64)
    };
    let span =
        |event: &Value| Some(event["ts"].as_f64()?..event["ts"].as_f64()? + event["dur"].as_f64()?);
    events
        .iter()
        .filter(is_wanted)
        .filter(|event| !event["name"].to_string().contains("Memset"))
        .filter_map(span)
        .collect()
}

#[test]
fn the_trace_shows_copies_running_beside_kernels() {
    const CHUNKS: usize = 6;
    let trace = tempfile::NamedTempFile::new().unwrap();
    with_file(
        Lease::builder().trace(trace.path()),
        &vec![1; CHUNKS * CHUNK_BYTES],
        |device, file| drop(run(device, &[file]).unwrap()),
    );
    let (copies, kernels) = (spans(trace.path(), "copy"), spans(trace.path(), "kernel"));
    assert_eq!((copies.len(), kernels.len()), (CHUNKS, CHUNKS));
    let overlaps = |copy: &&Range<f64>| {
        kernels.iter().any(|kernel| kernel.start.max(copy.start) + 0.01 < kernel.end.min(copy.end))
    };
    assert!(
        copies.iter().filter(overlaps).count() >= CHUNKS / 2,
        "copies {copies:?}, kernels {kernels:?}"
    );
}
