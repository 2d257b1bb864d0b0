"""TensorFlow's C++ loader, reached through the C API of the wheel."""

import ctypes
from ctypes import c_char_p, c_int, c_int64, c_size_t, c_void_p
from pathlib import Path

import numpy as np
import tensorflow as tf

STRING_BYTES = 24  # the size of a TF_TString
P = c_void_p
PROTOTYPES = {  # the result, then the parameters
    "NewStatus": (P,),
    "DeleteStatus": (None, P),
    "GetCode": (c_int, P),
    "Message": (c_char_p, P),
    "NewGraph": (P,),
    "DeleteGraph": (None, P),
    "GraphOperationByName": (P, P, c_char_p),
    "NewSessionOptions": (P,),
    "DeleteSessionOptions": (None, P),
    "SetConfig": (None, P, c_char_p, c_size_t, P),
    "LoadSessionFromSavedModel": (P, P, P, c_char_p, P, c_int, P, P, P),
    "SessionRun": (None, P, P, P, P, c_int, P, P, c_int, P, c_int, P, P),
    "CloseSession": (None, P, P),
    "DeleteSession": (None, P, P),
    "AllocateTensor": (P, c_int, P, c_int, c_size_t),
    "DeleteTensor": (None, P),
    "TensorType": (c_int, P),
    "NumDims": (c_int, P),
    "Dim": (c_int64, P, c_int),
    "TensorData": (P, P),
    "StringInit": (None, P),
    "StringCopy": (None, P, c_char_p, c_size_t),
    "StringGetDataPointer": (P, P),
    "StringGetSize": (c_size_t, P),
}


class Api:
    """The functions of `PROTOTYPES`, each as an attribute."""

    def __init__(self):
        library = ctypes.CDLL(str(Path(tf.__file__).with_name("libtensorflow_cc.so.2")))
        for name, (result, *parameters) in PROTOTYPES.items():
            setattr(self, name, ctypes.CFUNCTYPE(result, *parameters)((f"TF_{name}", library)))


api = Api()


class Port(ctypes.Structure):
    """A TF_Output."""

    _fields_ = (("node", P), ("number", c_int))


def with_status(function, *arguments):
    """Calls a function whose last parameter is a status, and raises the error that it leaves there."""
    status = api.NewStatus()
    try:
        result = function(*arguments, status)
        if api.GetCode(status):
            raise RuntimeError(api.Message(status).decode(errors="replace"))
        return result
    finally:
        api.DeleteStatus(status)


def array_of(kind, items):
    return (kind * len(items))(*items)


def pack(array):
    is_text = array.dtype == object
    size = array.size * (STRING_BYTES if is_text else array.itemsize)
    kind = tf.as_dtype(array.dtype).as_datatype_enum
    tensor = api.AllocateTensor(kind, array_of(c_int64, array.shape), array.ndim, size)
    start = api.TensorData(tensor)
    if is_text:
        for address, text in zip(range(start, start + size, STRING_BYTES), array.flat, strict=True):
            api.StringInit(address)
            api.StringCopy(address, text, len(text))
    else:
        ctypes.memmove(start, array.tobytes(), size)
    return tensor


def unpack(tensor):
    shape = [api.Dim(tensor, axis) for axis in range(api.NumDims(tensor))]
    array = np.empty(shape, tf.as_dtype(api.TensorType(tensor)).as_numpy_dtype)
    start = api.TensorData(tensor)
    if array.dtype == object:
        for position in range(array.size):
            address = start + position * STRING_BYTES
            array.flat[position] = ctypes.string_at(api.StringGetDataPointer(address), api.StringGetSize(address))
    elif array.size:
        ctypes.memmove(array.ctypes.data, start, array.nbytes)
    return array


class Session:
    """A loaded SavedModel with the tag `serve`."""

    def __init__(self, folder, config):
        self._graph, options = api.NewGraph(), api.NewSessionOptions()
        try:
            encoded = config.SerializeToString()
            with_status(api.SetConfig, options, encoded, len(encoded))
            tags = array_of(c_char_p, [b"serve"])
            self._session = with_status(
                api.LoadSessionFromSavedModel, options, None, bytes(folder), tags, 1, self._graph, None
            )
        except RuntimeError:
            api.DeleteGraph(self._graph)
            raise
        finally:
            api.DeleteSessionOptions(options)

    def run(self, fetches, feeds, targets=()):
        """Takes and gives dictionaries, as a session in Python does. Tensors go by their names."""
        fed, fetched = self._ports(feeds), self._ports(fetches.values())
        given, results = array_of(P, [pack(each) for each in feeds.values()]), (P * len(fetches))()
        try:
            arguments = fed, given, len(given), fetched, results, len(results)
            nodes = array_of(P, [port.node for port in self._ports(targets)])
            with_status(api.SessionRun, self._session, None, *arguments, nodes, len(nodes), None)
            return dict(zip(fetches, map(unpack, results), strict=True))
        finally:
            for tensor in filter(None, [*given, *results]):
                api.DeleteTensor(tensor)

    def close(self):
        with_status(api.CloseSession, self._session)
        with_status(api.DeleteSession, self._session)
        api.DeleteGraph(self._graph)

    def _ports(self, names):
        ports = []
        for name in names:
            node_name, _, number = name.partition(":")
            if not (node := api.GraphOperationByName(self._graph, node_name.encode())):
                raise RuntimeError(f"the graph has no node '{node_name}'")
            ports.append(Port(node, int(number or 0)))
        return array_of(Port, ports)
