"""TimeSformer with divided attention, from transformers, and its start from a ViT."""

from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch import Tensor, nn
from transformers import TimesformerConfig, TimesformerModel

from kinesics.engagement.networks import NETWORKS
from kinesics.engagement.networks.base import Network, normalised, token_grid

_SMALL = {"hidden_size": 48, "num_hidden_layers": 3, "num_attention_heads": 3}
_SMALL |= {"intermediate_size": 96}


class TimeSformer(Network):
    def __init__(self, classes: int, is_small: bool) -> None:
        super().__init__()
        spec = NETWORKS["timesformer"].sized(is_small)
        settings: dict[str, Any] = {"num_frames": spec.frames, "image_size": spec.side}
        config = TimesformerConfig(**settings | (_SMALL if is_small else {}))
        self.timesformer: Any = TimesformerModel(config)
        self.head = nn.Linear(config.hidden_size, classes)
        # From scratch, the library's small start leaves it blind to the order of frames for long.
        embeddings = self.timesformer.embeddings
        for own in (embeddings.position_embeddings, embeddings.time_embeddings):
            nn.init.normal_(own, std=0.5)
        for layer in self.timesformer.modules() if is_small else ():
            if isinstance(layer, nn.Linear):
                nn.init.xavier_normal_(layer.weight)

    def features(self, clips: Tensor) -> Tensor:
        return self.timesformer(normalised(clips).transpose(1, 2)).last_hidden_state[:, 0]

    def freezable(self) -> Sequence[nn.Module]:
        return [self.timesformer.embeddings, *self.timesformer.encoder.layer]

    def watched(self) -> Sequence[nn.Module]:
        """What the class token last attends to."""
        return [self.timesformer.encoder.layer[-1].layernorm_before]

    def as_grid(self, output: Tensor) -> Tensor:
        return token_grid(output)

    def adopted(self, weights: Mapping[str, Tensor]) -> dict[str, Tensor]:
        """From a TimeSformer, or from a ViT, in which case attention over time starts silent."""
        own = self.state_dict()
        if (times := "timesformer.embeddings.time_embeddings") in weights:
            stretched = nn.functional.interpolate(weights[times].mT, own[times].shape[1]).mT
            return {**weights, times: stretched}
        found = {f"timesformer.{name.removeprefix('vit.')}": each for name, each in weights.items()}
        for name in [name for name in found if ".query." in name]:
            three = [found[name.replace("query", part)] for part in ("query", "key", "value")]
            found[name.replace("query", "qkv")] = torch.cat(three)
        for name, each in own.items():
            spatial = name.replace("temporal_layernorm", "layernorm_before").replace(
                "temporal_", ""
            )
            if "temporal_dense" in name or name == times:
                found[name] = torch.zeros_like(each)
            elif spatial in found:
                found[name] = found[spatial]
        return found


build = TimeSformer
