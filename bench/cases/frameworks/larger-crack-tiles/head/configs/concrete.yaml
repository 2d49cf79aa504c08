model:
  tile_size: 22
  filters: 6
train:
  batch_size: 2
  epochs: 1
