import torch
import torch.nn as nn
from gcn_layers import GraphConv

class UptakeNet(nn.Module):
	def __init__(self, ntypes, nhid=32, nlayers=2):
		super().__init__()
		self.embed = nn.Embedding(ntypes, nhid)
		self.convs = nn.ModuleList([GraphConv(nhid, nhid) for _ in range(nlayers)])
		self.out = nn.Linear(nhid, 1)

	def forward(self, types, A):
		H = self.embed(types)
		for conv in self.convs:
			H = conv(H, A)
		g = H.mean(1)
		return self.out(g)[:, 0]
