"""Convert a SmolLM2 checkpoint to a Q8_0 GGUF file: convert.py FOLDER OUTPUT.

llama.cpp's own converter is not part of its binary packages, and needs PyTorch.
"""

import json
import sys
from pathlib import Path
from typing import Any

import gguf
import numpy as np
import safetensors
from numpy.typing import NDArray

Json = dict[str, Any]
Q8_0 = gguf.GGMLQuantizationType.Q8_0


def read_json(path: Path) -> Json:
    """Return the object in a JSON file."""
    value: Json = json.loads(path.read_bytes())
    return value


def is_smollm2(config: Json, tokenizer: Json) -> bool:
    """Tell whether this is the one layout handled here; another would convert to gibberish."""
    steps = (tokenizer.get("pre_tokenizer") or {}).get("pretokenizers", [])
    return (
        config.get("model_type") == "llama"
        and config.get("torch_dtype") == "bfloat16"
        and not config.get("rope_scaling")
        and [step["type"] for step in steps] == ["Digits", "ByteLevel"]
    )


def add_shape(writer: gguf.GGUFWriter, config: Json) -> None:
    """Describe the network."""
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
    writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])


def add_tokenizer(writer: gguf.GGUFWriter, folder: Path, tokenizer: Json) -> None:
    """Store the vocabulary, its special tokens and the chat template."""
    ids: dict[str, int] = tokenizer["model"]["vocab"]
    tokens = sorted(ids, key=ids.__getitem__)
    special = {token["content"] for token in tokenizer["added_tokens"] if token["special"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens])
    writer.add_add_bos_token(False)  # The chat template writes it.
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer)


def widen(tensor: Json) -> NDArray[np.float32]:
    """Return bfloat16 data, which numpy lacks, as float32: it is the upper half of one."""
    halves = np.frombuffer(tensor["data"], dtype="<u2").astype(np.uint32)
    return (halves << 16).view(np.float32).reshape(tensor["shape"])


def interleave(rows: NDArray[np.float32], heads: int) -> NDArray[np.float32]:
    """Reorder each head: transformers rotates row i with i + half, llama.cpp with its neighbour."""
    return rows.reshape(heads, 2, -1, rows.shape[1]).swapaxes(1, 2).reshape(rows.shape)


def add_tensors(writer: gguf.GGUFWriter, folder: Path, config: Json) -> None:
    """Store matrices as Q8_0 and vectors as float32, under llama.cpp's names."""
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    tensors = dict(safetensors.deserialize((folder / "model.safetensors").read_bytes()))
    for source in sorted(tensors):
        name = names.get_name(source, try_suffixes=[".weight"])
        if name is None:
            sys.exit(f"unknown tensor {source}: choose a repository of GGUF files")
        values = widen(tensors.pop(source))
        if name.endswith("attn_q.weight"):
            values = interleave(values, config["num_attention_heads"])
        elif name.endswith("attn_k.weight"):
            values = interleave(values, config["num_key_value_heads"])
        if values.ndim == 1:
            writer.add_tensor(name, values)
        else:
            writer.add_tensor(name, gguf.quantize(values, Q8_0), raw_dtype=Q8_0)


def convert(folder: Path, output: Path) -> None:
    """Write the checkpoint in folder to output."""
    config = read_json(folder / "config.json")
    tokenizer = read_json(folder / "tokenizer.json")
    if not is_smollm2(config, tokenizer):
        sys.exit("only SmolLM2 models can be converted: choose a repository of GGUF files")
    writer = gguf.GGUFWriter(output, "llama")
    add_shape(writer, config)
    add_tokenizer(writer, folder, tokenizer)
    add_tensors(writer, folder, config)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    convert(Path(sys.argv[1]), Path(sys.argv[2]))
