"""Generates TensorFlow programs from seeds, rewrites them, and compares what TensorFlow answers before and after."""

import os

# TensorFlow reads these as it starts. With one thread, a worker keeps to one core.
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")  # Its default depends on the processor.
for _name in ("TF_NUM_INTEROP_THREADS", "TF_NUM_INTRAOP_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
    os.environ.setdefault(_name, "1")
