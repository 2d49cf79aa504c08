model:
  width: 12
  depth: 3
  scale: 3
data:
  patch: 10
lr: 0.0005
