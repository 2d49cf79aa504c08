model:
  name: resnet_basic
  widths: [16, 24, 48]
  head_features: 48
  num_classes: 7
data:
  root: datasets/leaves
  image_size: 40
train:
  batch_size: 32
  epochs: 50
  lr: 0.001
