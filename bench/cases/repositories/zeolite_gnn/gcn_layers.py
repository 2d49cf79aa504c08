import torch
import torch.nn as nn

class GraphConv(nn.Module):
	def __init__(self, nin, nout):
		super().__init__()
		self.W_nb = nn.Linear(nin, nout)
		self.W_self = nn.Linear(nin, nout, bias=False)

	def forward(self, H, A):
		deg = A.sum(2, keepdim=True)
		M = torch.bmm(A / deg, self.W_nb(H))
		return torch.relu(M + self.W_self(H))
