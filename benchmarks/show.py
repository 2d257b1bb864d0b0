"""`tfacts show --all` beside `saved_model_cli show --all`, as whole processes that take turns.

uv run --group reference benchmarks/show.py [--runs N] [SAVED_MODEL...]

Without a model, it exports three from Keras.
"""

from __future__ import annotations

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from measuring import Meter

KERAS_MODELS = ("Small", "MobileNetV2", "ResNet50")
SCRIPTS = Path(sys.executable).parent


def exported(folder: Path) -> list[Path]:
    script = Path(__file__).with_name("export_keras.py")
    subprocess.run([sys.executable, script, folder, *KERAS_MODELS], check=True, capture_output=True)
    return [folder / name for name in KERAS_MODELS]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("models", nargs="*", type=Path)
    parser.add_argument("--runs", type=int, default=5)
    arguments = parser.parse_args()
    print("| Model | `tfacts show` | `saved_model_cli show` | Faster | By CPU time |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        for model in arguments.models or exported(Path(scratch)):
            ours, theirs = Meter(arguments.runs, timeout=600).compare(
                [str(SCRIPTS / "tfacts"), "show", "--all", str(model)],
                [str(SCRIPTS / "saved_model_cli"), "show", "--all", "--dir", str(model)],
            )
            costs = " | ".join(f"{each.wall:.2f} s, {each.memory:,.0f} MB" for each in (ours, theirs))
            ratios = f"{theirs.wall / ours.wall:.1f}x | {theirs.cpu / ours.cpu:.1f}x"
            print(f"| {model.name} | {costs} | {ratios} |", flush=True)


if __name__ == "__main__":
    main()
