import flax.linen as nn
import jax.numpy as jnp

from vit.config import ViTConfig


class EncoderBlock(nn.Module):
    config: ViTConfig

    @nn.compact
    def __call__(self, x):
        x = x + nn.MultiHeadDotProductAttention(num_heads=self.config.num_heads)(nn.LayerNorm()(x))
        h = nn.LayerNorm()(x)
        h = nn.gelu(nn.Dense(self.config.mlp_width)(h))
        h = nn.Dense(self.config.width)(h)
        return x + h


class ViT(nn.Module):
    config: ViTConfig

    @nn.compact
    def __call__(self, images):
        config = self.config
        patch = (config.patch_size, config.patch_size)
        x = nn.Conv(config.width, patch, strides=patch, padding="VALID")(images)
        x = x.reshape(x.shape[0], -1, config.width)
        token = self.param("token", nn.initializers.zeros, (1, 1, config.width))
        x = jnp.concatenate([jnp.tile(token, (x.shape[0], 1, 1)), x], axis=1)
        positions = self.param("positions", nn.initializers.normal(0.02), (1, config.num_patches + 1, config.width))
        x = x + positions
        x = EncoderBlock(config)(x)
        return nn.Dense(config.num_classes)(x[:, 0])
