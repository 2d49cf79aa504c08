model:
  tile_size: 24
  filters: 4
train:
  batch_size: 2
  epochs: 1
