"""Launches kernel.cu from the library that is named, as an extension would."""

import ctypes
import sys

import torch

launch = ctypes.CDLL(sys.argv[1]).launch
launch.restype = ctypes.c_char_p
values = torch.zeros(32).cuda()
error = launch(ctypes.c_void_p(values.data_ptr()))
if error:
    raise RuntimeError("CUDA error: " + error.decode())
torch.cuda.synchronize()
