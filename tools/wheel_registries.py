"""What the C++ library of a Linux wheel of TensorFlow registers, read without importing the Python package.

Each library is opened in a process of its own, since two releases cannot share one.
"""

from __future__ import annotations

import ctypes
import multiprocessing
import os
import re
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

_PLATFORMS = ("manylinux2010_x86_64", "manylinux2014_x86_64", "manylinux_2_27_x86_64", "manylinux_2_28_x86_64")
_WANTED = re.compile(r"\.so(\.[0-9.]+)?$|/core/public/version\.h$|/test_ops\.py$")
_APPLIED_OP = re.compile(r'_apply_op_helper\(\s*"([^"]+)"')
_REGISTER_XLA_KERNELS = "_ZN10tensorflow13XlaOpRegistry26RegisterCompilationKernelsEv"

_CONSTANT_OPERANDS = (
    "_ZN10tensorflow13XlaOpRegistry32CompileTimeConstantInputArgNames"
    "ERKNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE"
)


class Registries(NamedTuple):
    graph_version: int
    ops: bytes  # an OpList
    kernels: bytes  # a KernelList
    all_ops: bytes  # an OpList, with those of the custom libraries
    test_ops: Sequence[str]  # which an old wheel has among its ops


class _Buffer(ctypes.Structure):
    _fields_ = (("data", ctypes.c_void_p), ("length", ctypes.c_size_t), ("deallocator", ctypes.c_void_p))

    def read(self) -> bytes:
        return ctypes.string_at(self.data, self.length)


class _String(ctypes.Structure):
    """A `std::string` of libstdc++."""

    _fields_ = (("data", ctypes.c_char_p), ("length", ctypes.c_size_t), ("inline", ctypes.c_char * 16))


class _SetNode(ctypes.Structure):
    _fields_ = (("next", ctypes.c_void_p), ("string", _String))


class _StringSet(ctypes.Structure):
    """The start of a `std::unordered_set<std::string>` of libstdc++."""

    _fields_ = (("buckets", ctypes.c_void_p), ("bucket_count", ctypes.c_size_t), ("first", ctypes.c_void_p))


@contextmanager
def unpacked(*requirements: str) -> Iterator[Path]:
    """A temporary folder with the libraries of these wheels, which pip downloads."""
    with tempfile.TemporaryDirectory() as name:
        options = ["--quiet", "--no-deps", "--only-binary=:all:", "--python-version=3.10", f"--dest={name}"]
        options += (f"--platform={each}" for each in _PLATFORMS)
        subprocess.run([sys.executable, "-m", "pip", "download", *options, *requirements], check=True)
        for wheel in list(Path(name).glob("*.whl")):
            with zipfile.ZipFile(wheel) as archive:
                archive.extractall(name, [each for each in archive.namelist() if _WANTED.search(each)])
            wheel.unlink()
        yield Path(name)


def read_registries(package: Path, custom_libraries: Sequence[Path] = ()) -> Registries:
    """`package` is the folder `tensorflow`."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(_read, package, custom_libraries).result()


def _read(package: Path, custom_libraries: Sequence[Path]) -> Registries:
    os.environ["TF_CPP_MIN_LOG_LEVEL"] = "3"
    path, test_ops = package / "libtensorflow_cc.so.2", []
    if not path.exists():  # Before 2.12, the only library is Python's wrapper.
        path = package / "python/_pywrap_tensorflow_internal.so"
        test_ops = _APPLIED_OP.findall((package / "python/framework/test_ops.py").read_text())
    library = ctypes.CDLL(str(path))
    library.TF_GetAllOpList.restype = library.TF_GetAllRegisteredKernels.restype = ctypes.POINTER(_Buffer)
    library.TF_NewStatus.restype = ctypes.c_void_p
    status = ctypes.c_void_p(library.TF_NewStatus())
    library[_REGISTER_XLA_KERNELS]()
    ops = library.TF_GetAllOpList().contents.read()
    kernels = library.TF_GetAllRegisteredKernels(status).contents.read()
    for custom in custom_libraries:
        ctypes.CDLL(str(custom))
    all_ops = library.TF_GetAllOpList().contents.read()
    header = (package / "include/tensorflow/core/public/version.h").read_text()
    (version,) = re.findall(r"#define TF_GRAPH_DEF_VERSION ([0-9]+)", header)
    return Registries(int(version), ops, kernels, all_ops, test_ops)


def read_constant_operands(package: Path, op_types: Sequence[str]) -> dict[str, list[str]]:
    """The operands that XLA registers as compile-time constants, for each op type that has any."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(_read_constant_operands, package, op_types).result()


def _read_constant_operands(package: Path, op_types: Sequence[str]) -> dict[str, list[str]]:
    os.environ["TF_CPP_MIN_LOG_LEVEL"] = "3"
    names_of = ctypes.CDLL(str(package / "libtensorflow_cc.so.2"))[_CONSTANT_OPERANDS]
    names_of.restype = ctypes.POINTER(_StringSet)
    found: dict[str, list[str]] = {}
    for op_type in op_types:
        address = names_of(ctypes.byref(_String(op_type.encode(), len(op_type)))).contents.first
        while address:
            node = _SetNode.from_address(address)
            found.setdefault(op_type, []).append(node.string.data.decode())
            address = node.next
    return found
