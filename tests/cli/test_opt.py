import pytest
from support import HOIST

import tfacts

EXAMPLE = "examples/ranker.mlir"
GOOD, BAD = "func.func private @f()\n", "func.func @g()\n"


@pytest.mark.parametrize(
    "flags",
    [
        ["-tfrt-lower-tf-savedmodel=hoist-invariant-ops=true"],
        ["--tfrt-lower-tf-savedmodel=hoist-invariant-ops=true fuse-get-resource-ops=true"],
        [f"-pass-pipeline=builtin.module({HOIST})"],
        ["--pass-pipeline", HOIST],
    ],
)
def test_spellings_of_a_pass(cli, flags):
    assert cli("opt", EXAMPLE, *flags).stdout == tfacts.load(EXAMPLE).rewrite(HOIST).to_mlir() + "\n"


@pytest.mark.parametrize(
    ("flag", "sign"), [("-mlir-print-op-generic", '"func.return"'), ("-mlir-print-debuginfo", f'loc("{EXAMPLE}":')]
)
def test_other_forms_of_output_read_back_as_the_same_module(cli, tmp_path, flag, sign):
    assert cli("opt", flag, EXAMPLE, "-o", tmp_path / "out.mlir").returncode == 0
    assert sign in (tmp_path / "out.mlir").read_text()
    assert tfacts.load(tmp_path / "out.mlir").to_mlir() == tfacts.load(EXAMPLE).to_mlir()


def test_written_locations_are_kept():
    text = tfacts.parse('"a.b"() : () -> () loc(#at)\n#at = loc("node")').to_mlir(locations=True)
    assert '"a.b"() : () -> () loc(#at)\n' in text
    assert text.endswith('#at = loc("node")\n')


def test_a_part_that_fails_does_not_stop_the_next_and_notes_are_left_out(cli):
    done = cli("opt", "-split-input-file", stdin=f"{GOOD}{GOOD}// -----\n{GOOD}")
    assert (done.returncode, done.stdout.count("@f")) == (2, 1)
    assert done.stderr == "<stdin>:2:1: error: 'func.func' op redefines the symbol @f\n"


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (f"// expected-error @+1 {{{{must be private}}}}\n{BAD}", ""),
        (f"{BAD}// expected-error-re@above {{{{has {{{{.*}}}} body}}}}\n", ""),
        (BAD, "unexpected error"),
        (f"// expected-error @below {{{{anything}}}}\n{GOOD}", 'expected error "anything" was not produced'),
        (f"// expected-error @+2 {{{{must be private}}}}\n{BAD}", "unexpected error"),
    ],
)
def test_verify_diagnostics(cli, text, complaint):
    done = cli("opt", "-verify-diagnostics", stdin=text)
    assert done.returncode == (1 if complaint else 0)
    assert complaint in done.stderr


def test_an_unknown_flag_is_refused(cli):
    done = cli("opt", "-split-inputfile", EXAMPLE)
    assert done.returncode == 2
    assert "did you mean 'split-input-file'?" in done.stderr
