import torch

N_ATOM_TYPES = 7
MAX_ATOMS = 11

def fake_units(n):
	"""random graphs in the format of the real loader: types, adjacency, uptake"""
	types = torch.randint(0, N_ATOM_TYPES, (n, MAX_ATOMS))
	A = (torch.rand(n, MAX_ATOMS, MAX_ATOMS) < 0.2).float()
	A = ((A + A.transpose(1,2) + torch.eye(MAX_ATOMS)) > 0).float()
	y = (types == 2).float().mean(1)
	return types, A, y
