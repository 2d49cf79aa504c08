class hp:
    # features
    n_bands = 13
    chunk = 30      # frames
    # model
    conv_ch = 20
    kernel = 5
    rnn_size = 22
    rnn_layers = 3
    rnn_drop = 0.1
    # training
    batch = 6
    lr = 1e-3
    n_chunks = 3
