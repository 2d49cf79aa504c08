data:
  size: 20
  bands: 2   # rate, echo top
  batch: 3
net:
  _target_: rainfield.unet.Denoiser
  bands: 2
  widths: [16, 24, 32]
  t_dim: 28
diffusion:
  steps: 50
optim:
  lr: 0.0002
  updates: 2
