import torch

table = torch.nn.Embedding(100, 8).cuda()
ids = torch.tensor([[1, 2, 123, 3]]).cuda()
rows = table(ids)  # here
torch.cuda.synchronize()
