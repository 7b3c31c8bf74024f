"""Two ranks of NCCL wait for each other in different groups."""

import torch
import torch.distributed as dist


def main(rank, meeting):
    torch.cuda.set_device(rank)
    dist.init_process_group("nccl", meeting, rank=rank, world_size=2)
    other = dist.new_group()
    values = torch.ones(1 << 20).cuda()
    for group in (None, other):
        dist.all_reduce(values, group=group)
    torch.cuda.synchronize()
    print("ready", flush=True)
    if rank == 0:
        dist.all_reduce(values)
        torch.cuda.synchronize()
    else:
        dist.all_reduce(values, group=other)
        torch.cuda.synchronize()


if __name__ == "__main__":
    import os

    torch.multiprocessing.spawn(main, (f"file://{os.getcwd()}/meeting",), nprocs=2)
