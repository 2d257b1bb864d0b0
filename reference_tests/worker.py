"""Runs TensorFlow's passes for another process: a line of JSON in, a line of JSON out."""

import json
import sys

import tensorflow as tf

for line in sys.stdin:
    try:
        reply = {"text": tf.mlir.experimental.run_pass_pipeline(*json.loads(line))}
    except tf.errors.OpError as error:
        reply = {"error": error.message}
    print(json.dumps(reply), flush=True)
