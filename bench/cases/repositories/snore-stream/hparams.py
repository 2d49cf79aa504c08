class hp:
    # features
    n_bands = 13
    chunk = 30      # frames
    # model
    conv_ch = 20
    kernel = 5
    rnn_size = 28
    rnn_layers = 1
    # training
    batch = 6
    lr = 2e-3
    n_chunks = 3
