"""Convert a SmolLM2 or SmolLM3 checkpoint to a GGUF file, without torch."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import gguf
import numpy as np
from gguf import GGMLQuantizationType as Precision
from numpy.typing import NDArray

CONFIG_FILE_NAMES = ("config.json", "tokenizer.json", "tokenizer_config.json")
TEMPLATE_FILE_NAME = "chat_template.jinja"


class ModelFamily(NamedTuple):
    architecture: gguf.MODEL_ARCH
    pre_tokenizer_steps: list[str]  # these distinguish it from other families of the same architecture
    pre_tokenizer_name: str  # llama.cpp's name for those steps
    precision: Precision


MODEL_FAMILIES = {
    "llama": ModelFamily(gguf.MODEL_ARCH.LLAMA, ["Digits", "ByteLevel"], "smollm", Precision.Q8_0),
    "smollm3": ModelFamily(gguf.MODEL_ARCH.SMOLLM3, ["Split", "ByteLevel"], "smaug-bpe", Precision.Q4_0),
}


def can_convert(directory: Path) -> bool:
    """Return whether the checkpoint in `directory` is BF16 and matches one of MODEL_FAMILIES.

    It must also have a chat template and no RoPE scaling. Others would convert incorrectly.
    """
    config, tokenizer, _ = _read_config_files(directory)
    family = MODEL_FAMILIES.get(config.get("model_type", ""))
    pre_tokenizer_steps = (tokenizer.get("pre_tokenizer") or {}).get("pretokenizers", [])
    return (
        family is not None
        and config.get("torch_dtype", config.get("dtype")) == "bfloat16"
        and not config.get("rope_scaling")
        and [step["type"] for step in pre_tokenizer_steps] == family.pre_tokenizer_steps
        and bool(_read_chat_template(directory))
    )


def convert_checkpoint(
    directory: Path,
    output_path: Path,
    on_progress: Callable[[float], None],
    precision: Precision | None = None,
) -> None:
    """Write the checkpoint in `directory` to `output_path`, calling `on_progress` with the fraction done.

    `precision` overrides the quantization of the model's family.
    """
    config, tokenizer, _ = _read_config_files(directory)
    family = MODEL_FAMILIES[config["model_type"]]
    precision = precision or family.precision
    writer = gguf.GGUFWriter(output_path, gguf.MODEL_ARCH_NAMES[family.architecture], use_temp_file=False)
    writer.add_file_type(gguf.LlamaFileType[f"MOSTLY_{precision.name}"])
    _add_network_metadata(writer, config)
    _add_tokenizer_metadata(writer, config, tokenizer)
    writer.add_tokenizer_pre(family.pre_tokenizer_name)
    writer.add_chat_template(_read_chat_template(directory))
    tensor_name_map = gguf.get_tensor_name_map(family.architecture, config["num_hidden_layers"])
    tensors: dict[str, NDArray[np.uint16]] = {}
    for shard_path in sorted(directory.glob("model*.safetensors")):
        tensors |= _map_tensors(shard_path)
    # Shapes are declared first so that only one tensor at a time is in memory.
    for name, bits in tensors.items():
        ggml_name = tensor_name_map.get_name(name, try_suffixes=(".weight",)) or name
        tensor_precision = _select_precision(name, bits, precision)
        shape = gguf.quant_shape_to_byte_shape(bits.shape, tensor_precision)
        writer.add_tensor_info(ggml_name, shape, np.dtype(np.uint8), int(np.prod(shape)), tensor_precision)
    try:
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_ti_data_to_file()
        for index, (name, bits) in enumerate(tensors.items()):
            on_progress(index / len(tensors))
            tensor_precision = _select_precision(name, bits, precision)
            writer.write_tensor_data(_convert_tensor(name, bits, config, tensor_precision))
    finally:
        writer.close()


def _read_config_files(directory: Path) -> list[dict[str, Any]]:
    """Return the parsed CONFIG_FILE_NAMES in `directory`, in that order."""
    return [json.loads((directory / name).read_bytes()) for name in CONFIG_FILE_NAMES]


def _read_chat_template(directory: Path) -> str:
    """Return the chat template of the checkpoint in `directory`, or "" if it has none."""
    if (directory / TEMPLATE_FILE_NAME).exists():
        return (directory / TEMPLATE_FILE_NAME).read_text(encoding="utf-8")
    return str(json.loads((directory / "tokenizer_config.json").read_bytes()).get("chat_template", ""))


def _select_precision(name: str, bits: NDArray[np.uint16], precision: Precision) -> Precision:
    """Return the precision for the tensor `name` with data `bits`, in a model quantized to `precision`."""
    if bits.ndim == 1:
        return Precision.F32
    # The embeddings are also the output layer, for which 4-bit quantization is too coarse.
    return Precision.Q8_0 if "embed_tokens" in name and precision is Precision.Q4_0 else precision


def _map_tensors(path: Path) -> dict[str, NDArray[np.uint16]]:
    """Memory-map the safetensors file `path`, and return the raw BF16 bits of each tensor by name."""
    # numpy has no BF16 type, so the safetensors library cannot load these tensors.
    file_bytes = np.memmap(path, mode="r")
    data_offset = 8 + int.from_bytes(file_bytes[:8].tobytes(), "little")
    header = json.loads(file_bytes[8:data_offset].tobytes())
    header.pop("__metadata__", None)
    return {
        name: file_bytes[data_offset:][slice(*entry["data_offsets"])].view(np.uint16).reshape(entry["shape"])
        for name, entry in header.items()
    }


def _convert_tensor(
    name: str, bits: NDArray[np.uint16], config: dict[str, Any], tensor_precision: Precision
) -> NDArray[Any]:
    """Return the BF16 `bits` of the tensor `name` in ggml's layout, quantized to `tensor_precision`."""
    values: NDArray[Any] = np.left_shift(np.asarray(bits), 16, dtype=np.uint32).view(np.float32)
    if name.endswith(("q_proj.weight", "k_proj.weight")):
        # Hugging Face stores the two halves of each rotary pair separately; ggml interleaves them.
        head_count = config["num_attention_heads" if "q_proj" in name else "num_key_value_heads"]
        values = values.reshape(head_count, 2, -1, values.shape[1]).swapaxes(1, 2).reshape(values.shape)
    return gguf.quantize(values, tensor_precision)


def _add_network_metadata(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    """Add the network's hyperparameters from `config` to the metadata of `writer`."""
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])


def _add_tokenizer_metadata(
    writer: gguf.GGUFWriter, config: dict[str, Any], tokenizer: dict[str, Any]
) -> None:
    """Add the vocabulary and merges of `tokenizer`, and the special IDs in `config`, to `writer`."""
    vocabulary = dict(tokenizer["model"]["vocab"])
    token_types = {}
    for token in tokenizer["added_tokens"]:
        vocabulary[token["content"]] = token["id"]
        token_type = gguf.TokenType.CONTROL if token["special"] else gguf.TokenType.USER_DEFINED
        token_types[token["content"]] = token_type
    tokens = sorted(vocabulary, key=vocabulary.__getitem__)
    merges = [merge if isinstance(merge, str) else " ".join(merge) for merge in tokenizer["model"]["merges"]]
    writer.add_tokenizer_model("gpt2")
    writer.add_token_list(tokens)
    writer.add_token_types([token_types.get(token, gguf.TokenType.NORMAL) for token in tokens])
    writer.add_token_merges(merges)
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
