"""Exports Keras models with random weights, each to a folder of its name: `export_keras.py FOLDER NAME...`.

A name is `Small`, or one of `keras.applications`.
"""

import sys
from pathlib import Path

from tensorflow import keras


def main() -> None:
    folder, *names = sys.argv[1:]
    for name in names:
        if name == "Small":
            model = keras.Sequential([keras.Input([20]), keras.layers.Dense(64, "relu"), keras.layers.Dense(1)])
        else:
            model = getattr(keras.applications, name)(weights=None)
        model.export(str(Path(folder, name)), verbose=False)


if __name__ == "__main__":
    main()
