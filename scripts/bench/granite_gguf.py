"""Downloads a small Granite model that can call tools, and writes it as GGUF for llama.cpp.

    python granite_gguf.py MODEL OUTPUT

llama.cpp's own converter is not in its package, and needs PyTorch. This one handles only Granite's
dense models. It runs in an environment of its own, which real_model.py makes.
"""

# mypy: disable-error-code="import-not-found"

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gguf
import ml_dtypes  # noqa: F401 (it gives NumPy the type bfloat16)
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file

# The tensors of a layer that only change their names.
RENAMED = {
    "input_layernorm": "attn_norm",
    "post_attention_layernorm": "ffn_norm",
    "self_attn.v_proj": "attn_v",
    "self_attn.o_proj": "attn_output",
    "shared_mlp.output_linear": "ffn_down",
}


def interleaved(weight: Any, heads: int) -> Any:
    """Reorders each head's rows, since llama.cpp rotates neighbours and not halves."""
    return weight.reshape(heads, 2, -1, weight.shape[1]).swapaxes(1, 2).reshape(weight.shape)


def tensors(weights: dict[str, Any], config: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    yield "token_embd", weights["model.embed_tokens.weight"]
    yield "output_norm", weights["model.norm.weight"]
    for index in range(config["num_hidden_layers"]):
        old = f"model.layers.{index}"
        new = f"blk.{index}"
        for name, renamed in RENAMED.items():
            yield f"{new}.{renamed}", weights[f"{old}.{name}.weight"]
        for letter, heads in [("q", "num_attention_heads"), ("k", "num_key_value_heads")]:
            weight = weights[f"{old}.self_attn.{letter}_proj.weight"]
            yield f"{new}.attn_{letter}", interleaved(weight, config[heads])
        joined = weights[f"{old}.shared_mlp.input_linear.weight"]
        yield f"{new}.ffn_gate", joined[: len(joined) // 2]
        yield f"{new}.ffn_up", joined[len(joined) // 2 :]


def add_shape(writer: Any, config: dict[str, Any]) -> None:
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_feed_forward_length(config["shared_intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_attention_scale(config["attention_multiplier"])
    writer.add_embedding_scale(config["embedding_multiplier"])
    writer.add_residual_scale(config["residual_multiplier"])
    writer.add_logit_scale(config["logits_scaling"])


def add_tokenizer(writer: Any, tokenizer: dict[str, Any], config: dict[str, Any]) -> None:
    ids = tokenizer["model"]["vocab"]
    kinds = [gguf.TokenType.NORMAL] * len(ids)
    for added in tokenizer["added_tokens"]:
        special = added["special"]
        kinds[added["id"]] = gguf.TokenType.CONTROL if special else gguf.TokenType.USER_DEFINED
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("dbrx")
    writer.add_token_list(sorted(ids, key=ids.get))
    writer.add_token_types(kinds)
    writer.add_token_merges([" ".join(pair) for pair in tokenizer["model"]["merges"]])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)


def main() -> None:
    model, output = sys.argv[1:]

    def text(name: str) -> str:
        return Path(hf_hub_download(model, name)).read_text()

    config = json.loads(text("config.json"))
    writer = gguf.GGUFWriter(output, "granite")
    add_shape(writer, config)
    add_tokenizer(writer, json.loads(text("tokenizer.json")), config)
    writer.add_chat_template(text("chat_template.jinja"))
    for name, weight in tensors(load_file(hf_hub_download(model, "model.safetensors")), config):
        kind = gguf.GGMLQuantizationType["Q8_0" if weight.ndim == 2 else "F32"]
        packed = gguf.quantize(weight.astype("float32"), kind)
        writer.add_tensor(f"{name}.weight", packed, raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    main()
