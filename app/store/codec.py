"""Named arrays as bytes, without pickle: a JSON header, then each array's memory."""

import math

import numpy as np
import orjson

from sparsephase.app.requests import Arrays


def pack(arrays: Arrays) -> bytes:
    values = {name: np.asarray(array) for name, array in arrays.items()}
    for name, value in values.items():
        if value.dtype.kind not in "biufcSU":
            raise TypeError(f"{name} holds {value.dtype}; only numbers and text can be stored")
    header = orjson.dumps([(name, v.dtype.str, v.shape) for name, v in values.items()])
    return b"".join([header, b"\n", *(value.tobytes() for value in values.values())])


def unpack(packed: bytes) -> Arrays:
    offset = packed.index(b"\n") + 1
    arrays = {}
    for name, dtype, shape in orjson.loads(packed[:offset]):
        # The copy is aligned and writable; Numba would compile anew for one that is not.
        flat = np.frombuffer(packed, dtype, math.prod(shape), offset).copy()
        arrays[name] = flat.reshape(shape)
        offset += flat.nbytes
    return arrays
