import torch

scores = torch.randn(4, 10).cuda()
labels = torch.tensor([1, 2, 17, 3]).cuda()
loss = torch.nn.functional.cross_entropy(scores, labels)  # here
torch.cuda.synchronize()
