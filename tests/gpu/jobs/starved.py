"""The GPU waits for a slow loader."""

import time

import torch


class Slow(torch.utils.data.Dataset):
    def __len__(self):
        return 10**6

    def __getitem__(self, index):
        time.sleep(0.1)  # here
        return torch.ones(64)


if __name__ == "__main__":
    model = torch.nn.Linear(64, 64).cuda()
    for step, batch in enumerate(torch.utils.data.DataLoader(Slow(), num_workers=1)):
        model(batch.cuda()).sum().backward()
        if step == 2:
            print("ready", flush=True)
