import torch
from main import fit
from utils import fake_units

def rank(model, n=4):
	model.eval()
	scores = []
	with torch.no_grad():
		for i in range(n):
			types, A, _ = fake_units(1)
			scores.append((model(types, A).item(), i))
	return sorted(scores, reverse=True)

if __name__ == '__main__':
	print(rank(fit()))
