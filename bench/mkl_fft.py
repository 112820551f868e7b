"""oneMKL's own 3-D transform, with its plan and its arrays made beforehand."""

import ctypes
import sys
from pathlib import Path

import torch

from torch_operations import Operation

LIBRARY = Path(sys.prefix) / "lib/libmkl_rt.so"
# From mkl_dfti.h.
NUMBER_OF_TRANSFORMS, CONJUGATE_EVEN_STORAGE, PLACEMENT = 7, 10, 11
INPUT_STRIDES, OUTPUT_STRIDES, INPUT_DISTANCE, OUTPUT_DISTANCE = 12, 13, 14, 15
COMPLEX, REAL, COMPLEX_COMPLEX, NOT_INPLACE = 32, 33, 39, 44


def mkl_fft(is_complex: bool, batch: int, side: int) -> Operation:
    mkl = ctypes.CDLL(str(LIBRARY))
    signal = torch.rand(batch, side, side, side, dtype=torch.cfloat if is_complex else torch.float)
    right = (torch.fft.fftn if is_complex else torch.fft.rfftn)(signal, dim=(1, 2, 3))
    spectrum = torch.zeros(right.shape, dtype=torch.cfloat)
    plan = ctypes.c_void_p()

    def call(name: str, *arguments: object) -> None:
        if status := getattr(mkl, name)(*arguments):
            raise RuntimeError(f"{name} gave status {status}")

    def longs(*values: int) -> object:
        return (ctypes.c_long * len(values))(*values)

    domain, sides = COMPLEX if is_complex else REAL, longs(side, side, side)
    call("DftiCreateDescriptor_s_md", ctypes.byref(plan), domain, ctypes.c_long(3), sides)
    for setting, value in (
        (PLACEMENT, NOT_INPLACE),
        (CONJUGATE_EVEN_STORAGE, COMPLEX_COMPLEX),
        (NUMBER_OF_TRANSFORMS, ctypes.c_long(batch)),
        (INPUT_DISTANCE, ctypes.c_long(signal.stride(0))),
        (OUTPUT_DISTANCE, ctypes.c_long(spectrum.stride(0))),
        (INPUT_STRIDES, longs(0, *signal.stride()[1:])),
        (OUTPUT_STRIDES, longs(0, *spectrum.stride()[1:])),
    ):
        call("DftiSetValue", plan, setting, value)
    call("DftiCommitDescriptor", plan)

    def transform() -> None:
        arrays = (ctypes.c_void_p(array.data_ptr()) for array in (signal, spectrum))
        call("DftiComputeForward", plan, *arrays)

    transform()
    if (spectrum - right).norm() > 1e-4 * right.norm():
        raise RuntimeError("oneMKL did not compute the transform that it is timed for")
    return transform
