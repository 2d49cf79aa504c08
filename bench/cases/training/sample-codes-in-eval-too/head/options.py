import argparse

parser = argparse.ArgumentParser(description="Train a VAE on digits")
parser.add_argument("--digits", default="digits.npz")
parser.add_argument("--latent", type=int, default=12)
parser.add_argument("--beta", type=float, default=1.0)
parser.add_argument("--batch", type=int, default=100)
parser.add_argument("--epochs", type=int, default=25)
opt = parser.parse_args()
