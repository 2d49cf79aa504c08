import numpy as np


def split_by_site(sites, held_out):
    """Keeps all recordings of a site on one side of the split."""
    sites = np.asarray(sites)
    is_test = np.isin(sites, held_out)
    return np.flatnonzero(~is_test), np.flatnonzero(is_test)
