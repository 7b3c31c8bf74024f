"""Takes the GPU's memory in twentieths until there is none."""

import time

import torch

_, total = torch.cuda.mem_get_info()
held = []
while True:
    held.append(torch.empty(total // 20, dtype=torch.uint8, device="cuda"))
    time.sleep(1 if len(held) == 1 else 0.02)  # so that `cuwhy run` sees it at work
