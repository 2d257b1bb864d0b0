"""Arithmetic gives the right number or a located error, on either engine."""

import shutil

import pytest

import tfacts

MODULE = "func.func private @f()"
MOST, LEAST = 2**63 - 1, -(2**63)


def answer(expression):
    ((number,),) = tfacts.parse(MODULE).query(f"n = {expression}").rows
    return number


@pytest.mark.parametrize(
    ("expression", "number"),
    [
        ("50001*64*4*200", 2_560_051_200),
        ("-2147483648 - 1", -(2**31) - 1),
        ("-(-2147483648)", 2**31),
        ("-2147483648 / -1", 2**31),
        ("3 ^ 39", 3**39),
        ("(-2) ^ 63", LEAST),
        (f"(-1) ^ {MOST}", -1),
        ("2 ^ 100 / 2 ^ 60", 2**40),
        ("1 bshl 40", 2**40),
        ("2 ^ 40 bshr 33", 128),
        ("-1 bshru 1", MOST),
        ("-1 bshru 0", -1),
        ("0xFFFFFFFF", 2**32 - 1),
        (f"{LEAST} % -1", 0),
        (f'to_number("{LEAST}")', LEAST),
        (f'to_number("{"0" * 40}7")', 7),
        ("sum x : { x = range(2000000000, 2000000002) }", 4_000_000_001),
    ],
)
def test_a_large_number_is_right(expression, number):
    assert answer(expression) == number


@pytest.mark.parametrize(
    "expression",
    [
        f"{MOST} + 1",
        f"{LEAST} - 1",
        "4294967296 * 4294967296",
        f"-({LEAST})",
        f"{LEAST} / -1",
        "2 ^ 63",
        f"2 ^ {MOST}",
        "2 ^ 1000 * 2 ^ 1000 * 0",
        "2 ^ 64 bshru 10",
        "1 bshl 63",
        "1 bshl 64",
        "1 bshr -1",
        "1 bshru 64",
        f"{MOST + 1}",
        "0xFFFFFFFFFFFFFFFF",
        pytest.param("9" * 5000, id="thousands of digits"),
        f'to_number("{MOST + 1}")',
        f"sum x : {{ x = range({MOST - 2}, {MOST}) }}",
        f"range({LEAST}, {MOST})",
    ],
)
def test_a_number_that_is_too_large_is_refused(expression):
    with pytest.raises(tfacts.InputError, match=r"^<goal>:1:\d+: error: .*(64-bit number|a shift by|more than)"):
        answer(expression)


@pytest.fixture
def on_souffle(tmp_path):
    def query(rules):
        (tmp_path / "mine.dl").write_text(f".decl size(n: number)\n{rules}")
        return tfacts.parse(MODULE, rules=[tmp_path / "mine.dl"], engine="souffle").query("size").rows

    return query


@pytest.fixture
def stand_in(tmp_path, monkeypatch):
    """A program that answers as a Soufflé with numbers of `bits` bits would, with one row for `size`."""

    def install(bits, row):
        (tmp_path / "souffle").write_text(f"""#!/bin/sh
            [ "$1" = --version ] && echo "Word size: {bits} bits" && exit
            touch $(grep -o '[A-Za-z0-9_]*[.]rows' main.dl)
            echo {row} > size.rows""")
        (tmp_path / "souffle").chmod(0o755)
        monkeypatch.setenv("SOUFFLE", str(tmp_path / "souffle"))

    return install


BEYOND_THE_SUBSET = "\n.decl half(x: float)\nhalf(-0.5). half(x * 0.5) :- half(x), x < -0.25. // a-b"


def test_a_number_that_souffle_wrapped_is_refused(on_souffle, stand_in):
    stand_in(32, 2_560_051_200 - 2**32)
    with pytest.raises(tfacts.InputError, match=r"mine.dl:2:1: error: .* 32-bit arithmetic wraps"):
        on_souffle("size(50001*64*4*200).")
    stand_in(64, 2_560_051_200)
    assert on_souffle("size(50001*64*4*200).") == [(2_560_051_200,)]
    with pytest.raises(tfacts.InputError, match=r"mine.dl:2:1: error: .* 64-bit arithmetic wraps"):
        on_souffle(f"size({MOST} + 1).")


def test_arithmetic_that_cannot_be_checked_needs_64_bits(on_souffle, stand_in):
    stand_in(32, 6)
    assert on_souffle("size(2 * 3).") == on_souffle(f"size(6).{BEYOND_THE_SUBSET}") == [(6,)]
    with pytest.raises(tfacts.InputError, match=r"mine.dl:2:8: error: this may wrap around"):
        on_souffle(f"size(2 * 3).{BEYOND_THE_SUBSET}")
    stand_in(64, 6)
    assert on_souffle(f"size(2 * 3).{BEYOND_THE_SUBSET}") == [(6,)]


@pytest.mark.skipif(shutil.which("souffle") is None, reason="the souffle program is not installed")
@pytest.mark.parametrize("expression", ["2 * 3", "50001*64*4*200", "3 ^ 39", "1 bshl 40", "0xFFFFFFFF", "3000000000"])
def test_the_real_souffle_gives_no_wrong_number(on_souffle, expression):
    try:
        assert on_souffle(f"size({expression}).") == [(answer(expression),)]
    except tfacts.InputError as error:
        assert "mine.dl" in str(error) and expression != "2 * 3"
