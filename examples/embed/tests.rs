use std::io::{BufRead, BufReader};
use std::net::TcpListener;
use std::time::Duration;
use std::{fs, thread};

use super::pretrained::hub::{Hub, is_model_name};
use super::*;

/// Runs the program on a simulated device of its own, and fails on a finding or a leak.
fn embed(arguments: &[&str]) -> Result<String> {
    let options = Options::try_parse_from([&["embed"], arguments].concat())?;
    let (mut out, mut result) = (Vec::new(), Ok(()));
    acl_rs::sim::test(|device| {
        result = run(device, &options, &mut out);
        Ok(())
    });
    result.map(|()| String::from_utf8(out).unwrap())
}

fn embeddings(texts: &[&str]) -> Vec<Vec<f32>> {
    let lines = embed(&[&["--json", "--"], texts].concat()).unwrap();
    assert_eq!(lines.lines().count(), texts.len());
    lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[track_caller]
fn assert_close(found: &[f32], expected: &[f32]) {
    assert_eq!(found.len(), expected.len());
    for (found, expected) in found.iter().zip(expected) {
        assert!((found - expected).abs() <= 1e-4, "{found} is not {expected}");
    }
}

#[track_caller]
fn assert_fails<T>(result: Result<T>, cause: &str) {
    let text = format!("{:#}", result.err().expect("an error"));
    assert!(text.contains(cause), "{text}");
}

/// `reference.jsonl` has the embeddings that ONNX Runtime computes.
#[test]
#[ignore = "downloads the model"]
fn matches_the_reference_whatever_else_is_in_the_batch() {
    #[derive(serde::Deserialize)]
    struct Case {
        text: String,
        embedding: Vec<f32>,
    }
    let cases = include_str!("reference.jsonl").lines();
    let cases: Vec<Case> = cases.map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(cases.len(), 3);
    let (full, too_long) = ("word ".repeat(254), "word ".repeat(5000));
    let mut texts: Vec<_> = cases.iter().map(|case| &*case.text).collect();
    texts.extend([&*full, &too_long, "", "-5 °C 桥 🌉", &full, &full, &full]);
    texts.extend(cases.iter().map(|case| &*case.text));

    let together = embeddings(&texts);
    for (index, case) in cases.iter().enumerate() {
        assert_close(&embeddings(&[&case.text])[0], &case.embedding);
        assert_close(&together[index], &case.embedding);
        assert_close(&together[index + 10], &case.embedding);
    }
    assert_close(&together[4], &together[3]);
}

#[test]
#[ignore = "downloads the model"]
fn prints_similarities_or_nearest_neighbours() {
    let table = embed(&["A cat.", "A cat.", "Tax\nlaw"]).unwrap();
    let rows: Vec<_> = table.lines().collect();
    assert!(rows.len() == 4 && rows[1].starts_with("    1  1.000  1.000  0."), "{table}");

    let texts: Vec<_> = (0..300).map(|number| (number % 150).to_string()).collect();
    let list = embed(&texts.iter().map(String::as_str).collect::<Vec<_>>()).unwrap();
    assert_eq!(list.lines().last(), Some("  300     150      1.000  \"149\""));
}

#[test]
fn bad_arguments_and_folders_are_explained() {
    assert_fails(embed(&[]), "<TEXT>");
    assert_fails(embed(&["-x"]), "use '-- -x'");
    let folder = tempfile::tempdir().unwrap();
    let write = |file, text| fs::write(folder.path().join(file), text).unwrap();
    let attempt = |model: &std::path::Path| embed(&["--model", model.to_str().unwrap(), "text"]);
    assert_fails(attempt(&folder.path().join("absent")), "neither a folder nor");
    assert_fails(attempt(folder.path()), "has no config.json");

    write("config.json", r#"{"model_type": "llama"}"#);
    write("tokenizer.json", "{");
    write("model.safetensors", "version https://git-lfs");
    assert_fails(attempt(folder.path()), "tokenizer.json");
    write(
        "tokenizer.json",
        r###"{"version": "1.0", "added_tokens": [], "model": {"type": "WordPiece", "unk_token": "?",
            "continuing_subword_prefix": "##", "max_input_chars_per_word": 9, "vocab": {"?": 0}}}"###,
    );
    assert_fails(attempt(folder.path()), r#"its model_type is "llama", not "bert""#);
    write(
        "config.json",
        r#"{"model_type": "bert", "vocab_size": 1, "type_vocab_size": 1, "max_position_embeddings": 8,
            "hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2,
            "hidden_act": "gelu", "layer_norm_eps": 1e-12}"#,
    );
    assert_fails(attempt(folder.path()), "model.safetensors: it is cut short or damaged");
}

#[test]
fn paths_are_not_taken_for_model_names() {
    assert!(is_model_name(DEFAULT_MODEL));
    for path in ["", "model", "./model", "../model", "/a/b", "a/b/c", "a/", "a/..", "a/b?c"] {
        assert!(!is_model_name(path), "{path}");
    }
}

#[test]
fn only_whole_downloads_are_cached() {
    let commit =
        format!("200 OK\r\nx-repo-commit: {}\r\ncontent-length: 0\r\n\r\n", "a".repeat(40));
    let answers = [
        "404 Not Found\r\ncontent-length: 0\r\n\r\n".to_owned(),
        commit.clone(),
        "200 OK\r\ncontent-length: 5\r\n\r\nwh".to_owned(),
        commit.replace("200 OK", "302 Found\r\nlocation: /storage"),
        "302 Found\r\nlocation: /storage\r\ncontent-length: 0\r\n\r\n".to_owned(),
        "200 OK\r\ncontent-length: 5\r\n\r\nwhole".to_owned(),
    ];
    let (listener, cache) =
        (TcpListener::bind("127.0.0.1:0").unwrap(), tempfile::tempdir().unwrap());
    let mut hub = Hub {
        endpoint: format!("http://{}/", listener.local_addr().unwrap()),
        cache: cache.path().into(),
        token: None,
        offline: true,
        show_progress: false,
        timeout: Duration::from_secs(60),
    };
    let server = thread::spawn(move || {
        for (answer, client) in answers.iter().zip(listener.incoming()) {
            let mut client = client.unwrap();
            BufReader::new(&client).lines().find(|line| line.as_ref().unwrap().is_empty());
            write!(client, "HTTP/1.1 {}", answer.replacen("\r\n", "\r\nconnection: close\r\n", 1))
                .unwrap();
        }
    });
    let fetch = |hub: &Hub| hub.fetch("owner/model", &["file"]);

    assert_fails(fetch(&hub), "HF_HUB_OFFLINE");
    hub.offline = false;
    assert_fails(fetch(&hub), "no such model");
    assert_fails(fetch(&hub), "/file");
    let folder = fetch(&hub).unwrap();
    server.join().unwrap();
    assert_eq!(fs::read(folder.join("file")).unwrap(), b"whole");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    hub.offline = true;
    assert_eq!(fetch(&hub).unwrap(), folder);
}
