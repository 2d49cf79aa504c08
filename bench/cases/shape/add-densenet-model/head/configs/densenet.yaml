model:
  name: densenet
  growth: 6
  depth: 3
  num_classes: 7
data:
  root: datasets/leaves
  image_size: 40
train:
  batch_size: 32
  epochs: 40
  lr: 0.001
