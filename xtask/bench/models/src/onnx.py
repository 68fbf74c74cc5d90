"""Times the model in argv[1] on ONNX Runtime. Reads a `Job`, and writes an `Outcome`; see main.rs."""

import json
import sys
import timeit

import numpy as np
import onnxruntime

job = json.load(sys.stdin)
session = onnxruntime.InferenceSession(sys.argv[1], providers=["CPUExecutionProvider"])
tokens = np.array(job["sentences"], dtype=np.int64)
inputs = {"input_ids": tokens, "attention_mask": np.ones_like(tokens), "token_type_ids": np.zeros_like(tokens)}


def embed():
    means = session.run(None, inputs)[0].mean(axis=1)
    return means / np.linalg.norm(means, axis=1, keepdims=True)


embeddings = embed().ravel().tolist()
json.dump({"embeddings": embeddings, "seconds": timeit.repeat(embed, number=1, repeat=job["repeats"])}, sys.stdout)
