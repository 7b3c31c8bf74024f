"""Holds most of the GPU's memory until its input ends."""

import sys

import torch

free, _ = torch.cuda.mem_get_info()
held = torch.empty(free * 7 // 10, dtype=torch.uint8, device="cuda")
print("holding", flush=True)
sys.stdin.read()
