import os
import re
import signal
import subprocess
import sys

import pytest

from tfacts.datalog.__main__ import main
from tfacts.datalog.engine.fact_files import FileFormat, format_rows, read_rows
from tfacts.support.diagnostics import InputError

PROGRAM = ".decl age(name: symbol, years: number)\n.input age\n.decl adult(name: symbol)\n.output adult\nadult(n) :- age(n, y), y >= 18.\n"


def run(folder, facts):
    (folder / "p.dl").write_text(PROGRAM)
    if facts is not None:
        (folder / "age.facts").write_bytes(facts)
    main([str(folder / "p.dl"), "-F", str(folder), "-D", str(folder / "out")])


@pytest.mark.parametrize("facts", [b"oak\t90\nash\t3\n", b"\xef\xbb\xbfoak\t90\r\nash\t3\r\n\r\n", b"ash\t3\noak\t90"])
def test_facts_in_and_rows_out(tmp_path, facts):
    run(tmp_path, facts)
    assert (tmp_path / "out" / "adult.csv").read_text() == "oak\n"


@pytest.mark.parametrize(
    ("facts", "message"),
    [
        (None, "age.facts: error: cannot read"),
        (b"oak\t90\nash\n", "age.facts:2:1: error: expected 2 field(s), found 1"),
        (b"oak\told\n", "age.facts:1:1: error: field 2 is not a 64-bit number"),
    ],
)
def test_bad_facts(tmp_path, facts, message):
    with pytest.raises(InputError, match=re.escape(message)):
        run(tmp_path, facts)
    assert not (tmp_path / "out").exists()


def test_quoted_fields_hold_any_text(tmp_path):
    texts = ["", "a\tb", "a\nb", "a\r\nb", "a\r", '"', '"a" b', "a\\", "\n\n", "\udcff"]
    rows, form = {(a, b) for a in texts for b in texts}, FileFormat(quoted=True)
    (tmp_path / "r.facts").write_bytes(format_rows(rows, (), form).encode("utf-8", "surrogateescape"))
    assert set(read_rows(tmp_path / "r.facts", ["symbol", "symbol"], form)) == rows


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_files_may_be_saved_in_any_way(tmp_path, encoding, newline):
    folder = tmp_path / "mes règles"
    folder.mkdir()
    (folder / "p.dl").write_text('// é\n#include "âge légal.dl"\nage("å", 20).', encoding, newline=newline)
    (folder / "âge légal.dl").write_text(f"#pragma once\n{PROGRAM}// end", encoding, newline=newline)
    (folder / "age.facts").write_text("chêne\t90\nash\t3\n松\t40", encoding, newline=newline)
    main([str(folder / "p.dl"), "-F", str(folder), "-D", str(folder)])
    assert (folder / "adult.csv").read_bytes() == "chêne\nå\n松\n".encode()


def test_a_missing_file_is_an_error_though_no_rule_comes_to_it(tmp_path):
    (tmp_path / "p.dl").write_text(".decl none, gone, r() .input gone .output r r() :- none(), gone().")
    with start(tmp_path / "p.dl", "-F", tmp_path, stderr=subprocess.PIPE) as process:
        assert b"gone.facts: error: cannot read" in process.stderr.read() and process.wait() == 2


def start(program, *flags, **streams):
    command = [sys.executable, "-m", "tfacts.datalog", program, "-D", "-", *flags]
    return subprocess.Popen(command, env={**os.environ, "TFACTS_MAX_ROWS": "1G"}, **streams)


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
def test_an_interrupt_ends_it_quietly(tmp_path):
    (tmp_path / "p.dl").write_text(
        '.decl r() .output r r() :- match("(", ""); x = range(0, 99999), range(0, 99999) < -x.'
    )
    with start(tmp_path / "p.dl", stderr=subprocess.PIPE) as process:
        assert b"warning" in process.stderr.readline()
        process.send_signal(signal.SIGINT)
        assert (process.stderr.read(), process.wait()) == (b"", 130)


def test_a_closed_pipe_is_no_failure(tmp_path):
    (tmp_path / "p.dl").write_text(".decl r(x: number) .output r r(range(0, 50000)).")
    with start(tmp_path / "p.dl", "--profile", stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
        process.stdout.close()
        assert process.wait() == 0
