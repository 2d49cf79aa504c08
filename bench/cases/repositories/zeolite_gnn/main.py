import torch
import torch.nn.functional as F
from Models import UptakeNet
from utils import *

params = {'nhid': 32, 'nlayers': 2}
BS = 8

def fit():
	types, A, y = fake_units(24)
	model = UptakeNet(N_ATOM_TYPES, **params)
	opt = torch.optim.Adam(model.parameters(), 5e-3)
	for s in range(0, len(y), BS):
		pred = model(types[s:s+BS], A[s:s+BS])
		loss = F.l1_loss(pred, y[s:s+BS])
		opt.zero_grad(); loss.backward(); opt.step()
		print('MAE', float(loss.detach()))
	return model

if __name__ == '__main__':
	fit()
