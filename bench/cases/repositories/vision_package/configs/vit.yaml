model:
  name: vit
  image_size: 40
  patch_size: 8
  dim: 48
  num_classes: 7
data:
  root: datasets/leaves
  image_size: 40
train:
  batch_size: 32
  epochs: 100
  lr: 0.0003
