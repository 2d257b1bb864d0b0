import codecs

import pytest

import tfacts

MODULE = """\
module {
  func.func @"größe"(%arg0: tensor<f32>) -> tensor<f32> {
    %0 = "tf.Neg"(%arg0) {label = "重み"} : (tensor<f32>) -> tensor<f32>
    return %0 : tensor<f32>
  }
}
"""
CLEAN = tfacts.parse(MODULE).to_mlir()
BANNERS = [
    "// -----// IR Dump After Canonicalizer (canonicalize) //----- //",
    "// -----// IR Dump Before CSE (cse) ('func.func' operation: @main) //----- //",
    "// -----// IR Dump After Inliner Failed //----- //",
    "// *** IR Dump After Canonicalizer ***",
    "*** IR Dump After Canonicalizer ***",
    "*** IR Dump Before CSE *** ('func' operation: @main)",
]
SAVED = {
    "crlf": MODULE.replace("\n", "\r\n").encode(),
    "cr": MODULE.replace("\n", "\r").encode(),
    "byte order mark": codecs.BOM_UTF8 + MODULE.encode(),
    "powershell": codecs.BOM_UTF16_LE + f"{BANNERS[4]}\n{MODULE}".replace("\n", "\r\n").encode("utf-16-le"),
    "utf-16 big endian": codecs.BOM_UTF16_BE + MODULE.encode("utf-16-be"),
    "no final newline": MODULE.rstrip().encode(),
    "tabs and trailing spaces": MODULE.replace("  ", "\t").replace("\n", "  \n").encode(),
    "one line": MODULE.replace("\n", " ").encode(),
    **{banner: f"\n{banner}\n{MODULE}\n\n".encode() for banner in BANNERS},
}


@pytest.mark.parametrize("way", SAVED)
def test_a_module_is_the_same_however_it_was_saved(way, tmp_path):
    path = tmp_path / "mein größtes.mlir"
    path.write_bytes(SAVED[way])
    assert tfacts.load(path).to_mlir() == CLEAN


def test_names_that_are_not_ascii_reach_the_facts():
    assert [row[1] for row in tfacts.parse(MODULE).query("symbol_name").rows] == ["größe"]


def test_an_error_under_a_banner_has_its_line_in_the_file():
    with pytest.raises(tfacts.InputError, match=r"^log:4:19: error: use of undefined value %x"):
        tfacts.parse(f"{BANNERS[4]}\n{MODULE.replace('(%arg0) {', '(%x) {')}", "log")


@pytest.mark.parametrize("banner", BANNERS)
def test_a_log_of_several_dumps_is_refused_at_the_second_with_what_to_do(banner):
    with pytest.raises(tfacts.InputError, match=r"^log:8:1: error: .* holds 3; .*--split-input-file"):
        tfacts.parse(f"{banner}\n{MODULE}" * 3, "log")


def test_a_banner_with_no_dump_is_an_empty_input():
    with pytest.raises(tfacts.InputError, match="empty"):
        tfacts.parse(BANNERS[4])


def test_splitting_takes_each_dump_as_a_module(cli):
    log = "".join(f"{banner}\n{MODULE}\n" for banner in BANNERS)
    done = cli("rewrite", "-", "--split-input-file", stdin=f"{log}// -----\n{BANNERS[0]}\n{MODULE}")
    assert done.stdout.split("\n// -----\n") == [CLEAN] * (len(BANNERS) + 1)


def test_damaged_utf16_is_an_error_that_names_the_file(tmp_path):
    (tmp_path / "cut.mlir").write_bytes("func.func private @f()".encode("utf-16")[:-1] + b"\0\n")
    with pytest.raises(tfacts.InputError, match=r"cut.mlir: error: this is not valid UTF-16-LE text: truncated"):
        tfacts.load(tmp_path / "cut.mlir")
