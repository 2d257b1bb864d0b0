"""`check` must refuse just the vocabularies that TensorFlow's initializer refuses."""

import json
import subprocess
import sys
from random import Random

import pytest
from packages import findings, random_vocabulary, vocabulary_model

LOAD = """
import json, sys
import tensorflow.compat.v1 as tf
def is_refused(folder):
    with tf.Session(graph=tf.Graph()) as session:
        try:
            tf.saved_model.load(session, ["serve"], folder)
        except (tf.errors.OpError, UnicodeDecodeError):  # An error may quote bytes that are not UTF-8.
            return True
    return False
print(json.dumps(list(map(is_refused, sys.argv[1:]))))
"""


@pytest.mark.usefixtures("tensorflow")
def test_check_refuses_the_vocabularies_that_tensorflow_does(tmp_path):
    cases = [random_vocabulary(Random(seed)) for seed in range(100)]
    models = [vocabulary_model(tmp_path / str(seed), content, **rest) for seed, (content, rest) in enumerate(cases)]
    refused = json.loads(subprocess.run([sys.executable, "-c", LOAD, *models], capture_output=True, check=True).stdout)
    assert 20 < sum(refused) < 80
    assert [bool(findings(model, "invalid-vocabulary")) for model in models] == refused
