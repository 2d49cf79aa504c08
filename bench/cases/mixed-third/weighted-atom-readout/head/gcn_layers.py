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

class Readout(nn.Module):
	def __init__(self, nhid):
		super().__init__()
		self.score = nn.Sequential(nn.Linear(nhid, nhid // 2), nn.Tanh(), nn.Linear(nhid // 2, 1, bias=False))

	def forward(self, H):
		w = torch.softmax(self.score(H), 1)
		return torch.bmm(w.transpose(1,2), H).squeeze()
