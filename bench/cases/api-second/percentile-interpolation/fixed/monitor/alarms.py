from numpy import asarray, percentile


def threshold(errors, level=90):
    """The smallest observed error at or above the given percentile."""
    return float(percentile(asarray(errors), level, method="higher"))
