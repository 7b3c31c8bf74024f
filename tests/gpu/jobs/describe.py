"""Prints the GPUs as torch sees them."""

import json

import torch

gpus = map(torch.cuda.get_device_properties, range(torch.cuda.device_count()))
keys = ("name", "major", "minor", "total_memory", "is_integrated")
print(json.dumps([{key: getattr(gpu, key) for key in keys} for gpu in gpus]))
