"""Writes reference.jsonl: the greedy f32 tokens that `transformers` gives for a few prompts."""

import json
from pathlib import Path

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
MAX_TOKENS = 48
# The last prompt takes more than one pass.
PROMPTS = [
    ("What is the capital of France?", False),
    ("Write a Rust function that adds two numbers.", False),
    ("", False),
    ("Übersetze „Brücke“ ins Chinesische: 桥 🌉", False),
    ("Once upon a time", True),
    ("-1 + 20 =\n\t 19,  and 123456 ", True),
    (" ".join(f"Box {n} holds {n * 7 % 31} apples." for n in range(30)) + " What is in box 4?", False),
]

tokenizer = AutoTokenizer.from_pretrained(MODEL)
model = AutoModelForCausalLM.from_pretrained(MODEL, dtype=torch.float32)
with Path(__file__).with_suffix(".jsonl").open("w", encoding="utf-8") as out:
    for prompt, raw in PROMPTS:
        chat = [{"role": "user", "content": prompt}]
        text = prompt if raw else tokenizer.apply_chat_template(chat, tokenize=False, add_generation_prompt=True)
        inputs = tokenizer(text, return_tensors="pt")
        ids = model.generate(**inputs, do_sample=False, max_new_tokens=MAX_TOKENS)[0, inputs.input_ids.shape[1] :]
        answer = tokenizer.decode(ids, skip_special_tokens=True)
        case = {"prompt": prompt, "raw": raw, "max_tokens": MAX_TOKENS, "ids": ids.tolist(), "text": answer}
        print(json.dumps(case, ensure_ascii=False), file=out)
