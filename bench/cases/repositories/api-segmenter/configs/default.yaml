model:
  in_channels: 3
  num_classes: 2
data:
  tile_size: 32
  batch_size: 2
train:
  steps: 2
  lr: 0.001
