import torch
import torch.nn as nn

class GraphConv(nn.Module):
	def __init__(self, nin, nout, hops=(2, 3)):
		super().__init__()
		self.W_nb = nn.Linear(nin, nout)
		self.W_self = nn.Linear(nin, nout, bias=False)
		self.W_far = nn.ModuleDict()
		for k in hops:
			self.W_far[str(k)] = nn.Linear(nin, nout, bias=False)

	def forward(self, H, A):
		deg = A.sum(2, keepdim=True)
		P = A / deg
		M = torch.bmm(P, self.W_nb(H))
		for k, W in self.W_far.items():
			M = M + torch.bmm(torch.matrix_power(P, int(k)), W(H))
		return torch.relu(M + self.W_self(H))
