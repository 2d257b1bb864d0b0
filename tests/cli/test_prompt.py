import os
import select
import signal
import subprocess
import sys
from contextlib import contextmanager

import pytest

pty = pytest.importorskip("pty")

EXAMPLE = "examples/ranker.mlir"
READY = "\x1b[?2004h"  # the prompt turns on bracketed paste when it starts to read


@contextmanager
def on_terminal(*arguments):
    """Gives the process, and a function that types some keys and waits for some texts in order."""
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "tfacts", "query", *arguments]
    environment = {**os.environ, "TERM": "xterm", "PROMPT_TOOLKIT_NO_CPR": "1"}
    process = subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs, env=environment)
    os.close(theirs)

    def exchange(keys, *expected):
        os.write(ours, keys.encode())
        seen = b""
        for text in expected:
            while text.encode() not in seen:
                assert select.select([ours], [], [], 60)[0], f"no {text!r} in {seen!r}"
                seen += os.read(ours, 65536)
            seen = seen.partition(text.encode())[2]

    try:
        yield process, exchange
    finally:
        process.kill()
        process.wait()
        os.close(ours)


def test_the_prompt_completes_and_outlives_errors_and_interrupts():
    with on_terminal(EXAMPLE) as (process, exchange):
        exchange("", READY)
        exchange("writs(o, r)\r", "did you mean 'writes'?", READY)
        exchange("half a line\x03", READY)
        exchange("!not_read_o\t", "nly")
        exchange('("bias", _, _)\r', "true", READY)
        exchange("n = count : { x = range(0, 2000000000), x < 0 }\r", "\x1b[?2004l")
        with pytest.raises(subprocess.TimeoutExpired):
            process.wait(1)
        process.send_signal(signal.SIGINT)
        exchange("", READY)
        exchange("read_only\r", "bias", "weights", READY)
        exchange("?\r", "writes(op: Op, resource: Resource)", READY)
        exchange("\x04")
        assert process.wait(60) == 0


@pytest.mark.parametrize("output", ["-", "/dev/stdout"])
def test_parquet_is_not_written_to_a_terminal(output):
    with on_terminal(EXAMPLE, "read_only", "--format", "parquet", "-o", output) as (process, exchange):
        exchange("", "Parquet is not for a terminal")
        assert process.wait(60) == 2
