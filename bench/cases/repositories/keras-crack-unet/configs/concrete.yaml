model:
  tile_size: 16
  filters: 4
train:
  batch_size: 2
  epochs: 1
