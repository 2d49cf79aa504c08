import torch
import torch.nn as nn

class GraphConv(nn.Module):
	def __init__(self, nin, nout):
		super().__init__()
		self.W_nb = nn.Linear(nin, nout)
		self.W_self = nn.Linear(nin, nout, bias=False)
		self.W_gate = nn.Linear(nin, 8)

	def forward(self, H, A):
		deg = A.sum(2, keepdim=True)
		K = self.W_gate(H)
		gate = torch.sigmoid(torch.bmm(K, K.transpose(1,2)) / 8 ** 0.5)
		gate = gate.masked_fill(A == 0, 0)   # no bond, no message
		M = torch.bmm(gate / deg, self.W_nb(H))
		return torch.relu(M + self.W_self(H))
