"""Fills a folder with real models for the benchmarks: real_models.py FOLDER

Three are downloaded as their makers publish them. The others are exported here, with random weights and two layers or
the like, since the graph matters and the weights don't. Needs the `hosts` extra, and transformers.
"""

from __future__ import annotations

import argparse
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import torch
import transformers
from huggingface_hub import hf_hub_download
from onnxruntime.quantization import quantize_dynamic
from onnxruntime.transformers.optimizer import optimize_model

PUBLISHED = {
    "minilm": ("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"),
    "piper": ("rhasspy/piper-voices", "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"),
    "kokoro": ("onnx-community/Kokoro-82M-v1.0-ONNX", "onnx/model.onnx"),
}
SMALL = {"hidden_size": 64, "intermediate_size": 128, "num_hidden_layers": 2, "num_attention_heads": 4}


class Input(NamedTuple):
    example: torch.Tensor
    names: dict[int, str]  # of the axes whose size is open


class Export(NamedTuple):
    name: str
    module: torch.nn.Module
    input: Input
    is_dynamo: bool  # Otherwise it goes through TorchScript.


class FirstOutput(torch.nn.Module):
    def __init__(self, inner: torch.nn.Module) -> None:
        super().__init__()
        self.inner = inner

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        result = self.inner(x)
        return result if isinstance(result, torch.Tensor) else next(iter(result.values()))


def transformer(kind: str, **settings: object) -> torch.nn.Module:
    config = transformers.AutoConfig.for_model(kind, use_cache=False, **settings)
    return transformers.AutoModel.from_config(config, attn_implementation="eager")


def exports() -> Iterator[Export]:
    tokens = Input(torch.ones(2, 16, dtype=torch.int64), {0: "batch", 1: "tokens"})
    image = Input(torch.ones(2, 3, 224, 224), {0: "batch", 2: "height", 3: "width"})
    square = Input(image.example, {0: "batch"})
    sound = Input(torch.ones(2, 4000), {0: "batch", 1: "samples"})
    yield Export("bert", transformer("bert", vocab_size=99, **SMALL), tokens, True)
    yield Export("gpt2", transformer("gpt2", vocab_size=99, n_embd=64, n_layer=2, n_head=4), tokens, True)
    yield Export("llama", transformer("llama", vocab_size=99, **SMALL), tokens, True)
    yield Export("deberta", transformer("deberta-v2", vocab_size=99, relative_attention=True, **SMALL), tokens, False)
    yield Export("wav2vec2", transformer("wav2vec2", conv_dim=[32] * 7, **SMALL), sound, True)
    yield Export("dinov2", transformer("dinov2", **SMALL), image, False)
    yield Export("segformer", transformer("segformer"), image, False)
    yield Export("resnet", transformer("resnet", depths=[2, 2, 2, 2], hidden_sizes=[32, 64, 128, 256]), image, True)
    yield Export("convnext", transformer("convnext", hidden_sizes=[16, 32, 64, 128]), image, False)
    yield Export("mobilenet_v2", transformer("mobilenet_v2", tf_padding=False), image, False)
    yield Export("swin", transformer("swin", embed_dim=24, depths=[2, 2, 2, 2]), image, False)
    yield Export("mobilevit", transformer("mobilevit"), square, False)


def write(export: Export, path: Path) -> None:
    module, (example, names) = FirstOutput(export.module).eval(), export.input
    if export.is_dynamo:
        torch.onnx.export(module, (example,), path, dynamic_shapes=(names,), external_data=False, verbose=False)
    else:
        torch.onnx.export(module, (example,), path, dynamo=False, input_names=["x"], dynamic_axes={"x": names})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    for name, (repository, file) in PUBLISHED.items():
        shutil.copyfile(hf_hub_download(repository, file), folder / f"{name}.onnx")
    quantize_dynamic(folder / "minilm.onnx", folder / "minilm_int8.onnx")
    optimize_model(str(folder / "minilm.onnx"), opt_level=0).save_model_to_file(str(folder / "minilm_fused.onnx"))
    torch.manual_seed(0)
    for export in exports():
        write(export, folder / f"{export.name}.onnx")


if __name__ == "__main__":
    main()
