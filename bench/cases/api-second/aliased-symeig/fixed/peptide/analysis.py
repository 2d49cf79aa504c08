import torch as th


def main_variance(embeddings):
    centred = embeddings - embeddings.mean(0)
    values, vectors = th.linalg.eigh(centred.T @ centred, UPLO="U")
    return values[-1] / values.sum(), vectors[:, -1]
