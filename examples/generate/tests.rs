use super::*;

/// Runs the program on a simulated device of its own, and fails on a finding or a leak.
fn generate(options: &Options) -> String {
    let mut out = Vec::new();
    acl_rs::sim::test(|device| {
        run(device, options, &mut out).unwrap();
        Ok(())
    });
    String::from_utf8(out).unwrap()
}

/// `reference.py` writes the cases.
#[test]
#[ignore = "downloads the model"]
fn greedy_tokens_equal_those_of_transformers() {
    #[derive(serde::Deserialize)]
    struct Case {
        prompt: String,
        raw: bool,
        max_tokens: usize,
        ids: Vec<u32>,
        text: String,
    }
    let cases: Vec<_> = include_str!("reference.jsonl").lines().collect();
    assert_eq!(cases.len(), 7);
    for line in cases {
        let Case { prompt, raw, max_tokens, ids, text } = serde_json::from_str(line).unwrap();
        let mut options =
            Options { prompt, raw, max_tokens, ids: true, model: DEFAULT_MODEL.into() };
        let found: Vec<u32> =
            generate(&options).split_whitespace().map(|id| id.parse().unwrap()).collect();
        assert_eq!(found, ids, "{}", options.prompt);
        options.ids = false;
        assert_eq!(generate(&options), text + "\n");
    }
}
