model:
  signals: 3
  channels: 10
  kernel: 3
  dilations: [1, 2, 4]
data:
  patients: 16
  readings: 36
batch_size: 4
epochs: 30
lr: 0.003
