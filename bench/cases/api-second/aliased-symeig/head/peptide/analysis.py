import torch as th


def main_variance(embeddings):
    centred = embeddings - embeddings.mean(0)
    values, vectors = th.symeig(centred.T @ centred, eigenvectors=True)
    return values[-1] / values.sum(), vectors[:, -1]
