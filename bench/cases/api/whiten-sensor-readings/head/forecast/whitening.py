import torch


def whiten(windows, eps=1e-6):
    rows = windows.flatten(0, 1)
    covariance = torch.cov(rows.T)
    values, vectors = torch.symeig(covariance, eigenvectors=True)
    return (windows - rows.mean(dim=0)) @ vectors / torch.sqrt(values + eps)
