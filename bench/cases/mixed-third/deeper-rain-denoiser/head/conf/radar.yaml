data:
  size: 20
  bands: 2   # rate, echo top
  batch: 3
net:
  _target_: rainfield.unet.Denoiser
  bands: 2
  widths: [16, 24, 32, 48]
  t_dim: 36
diffusion:
  steps: 80
optim:
  lr: 0.00015
  updates: 2
