import torch


class Samples(torch.utils.data.Dataset):
    def __len__(self):
        return 4

    def __getitem__(self, index):
        return torch.zeros(2).cuda()


if __name__ == "__main__":
    torch.zeros(1).cuda()
    for _ in torch.utils.data.DataLoader(Samples(), num_workers=1, multiprocessing_context="fork"):
        pass
