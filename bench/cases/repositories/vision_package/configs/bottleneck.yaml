model:
  name: resnet_bottleneck
  widths: [8, 12, 20]
  head_features: 80
  num_classes: 7
data:
  root: datasets/leaves
  image_size: 40
train:
  batch_size: 16
  epochs: 60
  lr: 0.001
