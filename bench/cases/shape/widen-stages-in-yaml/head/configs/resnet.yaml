model:
  name: resnet_basic
  widths: [16, 32, 64]
  head_features: 48
  num_classes: 7
data:
  root: datasets/leaves
  image_size: 40
train:
  batch_size: 32
  epochs: 50
  lr: 0.001
