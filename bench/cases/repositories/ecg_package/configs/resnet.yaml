data:
  signals: records/signals.npy
  labels: records/labels.npy
  length: 1000

model:
  leads: 12
  widths: [16, 32, 48]
  kernel_size: 7
  num_labels: 5
  dropout: 0.2

train:
  batch_size: 32
  epochs: 30
  lr: 0.001
  weight_decay: 0.01
