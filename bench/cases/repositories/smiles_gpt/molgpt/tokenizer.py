import torch

PAD, BOS, EOS = 0, 1, 2
ALPHABET = "CNOSFPcnos()[]=#@+-H12345"
MOLECULES = [
    "CC(=O)Oc1ccccc1C(=O)O",
    "Cn1cnc2c1c(=O)n(C)c(=O)n2C",
    "CC(C)Cc1ccc(cc1)C(C)C(=O)O",
    "CC(=O)Nc1ccc(O)cc1",
    "NCCc1ccc(O)c(O)c1",
    "N#Cc1ccccc1F",
]


def encode(smiles, length):
    ids = [BOS] + [ALPHABET.index(ch) + 3 for ch in smiles] + [EOS]
    return (ids + [PAD] * length)[:length]


def sample_batch(batch_size, max_len):
    picks = torch.randint(len(MOLECULES), (batch_size,))
    ids = torch.tensor([encode(MOLECULES[i], max_len + 1) for i in picks])
    return ids[:, :-1], ids[:, 1:]
