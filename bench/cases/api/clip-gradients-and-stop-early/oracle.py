def works():
    from denoiser.fit import fit

    assert fit().global_step > 0
