def whiten(x, eps=1e-8):
    """zero mean, unit variance, column by column"""
    x = x.reshape(len(x), -1)
    return (x - x.mean(0)) / (x.std(0) + eps)
