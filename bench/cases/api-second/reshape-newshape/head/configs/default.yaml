model:
  width: 12
  depth: 2
  scale: 2
data:
  patch: 10
lr: 0.0005
