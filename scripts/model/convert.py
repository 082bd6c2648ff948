"""Download the first available Hugging Face model and write it as GGUF.

llama.cpp's own converter is not in its binary packages and needs PyTorch. This one
knows only what serve-model.sh serves: SmolLM2, Qwen2, Qwen3 and BERT, in one file.
"""

import argparse
import json
import sys
from pathlib import Path

import gguf
import numpy as np
import safetensors
from huggingface_hub import hf_hub_download

FILES = ["config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"]
ARCHS = {
    "llama": gguf.MODEL_ARCH.LLAMA,
    "qwen2": gguf.MODEL_ARCH.QWEN2,
    "qwen3": gguf.MODEL_ARCH.QWEN3,
    "bert": gguf.MODEL_ARCH.BERT,
}


def tensors(path):
    for name, t in sorted(safetensors.deserialize(path.read_bytes())):
        if t["dtype"] == "BF16":  # numpy lacks it; it is the top half of a float32
            data = (np.frombuffer(t["data"], "<u2").astype("<u4") << 16).view("<f4")
        else:
            dtype = {"F32": "<f4", "F16": "<f2", "I64": "<i8"}[t["dtype"]]
            data = np.frombuffer(t["data"], dtype).astype("<f4")
        yield name, data.reshape(t["shape"])


def vocabulary(tokenizer, size):
    tokens = [f"[PAD{i}]" for i in range(size)]
    kinds = [gguf.TokenType.UNUSED] * size
    for text, i in tokenizer["model"]["vocab"].items():
        tokens[i], kinds[i] = text, gguf.TokenType.NORMAL
    for t in tokenizer["added_tokens"]:
        tokens[t["id"]] = t["content"]
        kinds[t["id"]] = gguf.TokenType.CONTROL if t["special"] else gguf.TokenType.USER_DEFINED
    return tokens, kinds


def describe_decoder(w, config, tokenizer):
    heads = config["num_attention_heads"]
    head_size = config.get("head_dim") or config["hidden_size"] // heads
    w.add_head_count_kv(config["num_key_value_heads"])
    w.add_key_length(head_size)
    w.add_value_length(head_size)
    w.add_rope_dimension_count(head_size)
    w.add_rope_freq_base(config["rope_theta"])
    w.add_layer_norm_rms_eps(config["rms_norm_eps"])

    tokens, kinds = vocabulary(tokenizer, config["vocab_size"])
    merges = tokenizer["model"]["merges"]
    w.add_tokenizer_model("gpt2")
    w.add_tokenizer_pre("smollm" if config["model_type"] == "llama" else "qwen2")
    w.add_token_list(tokens)
    w.add_token_types(kinds)
    w.add_token_merges([m if isinstance(m, str) else " ".join(m) for m in merges])
    w.add_bos_token_id(config["bos_token_id"])
    w.add_eos_token_id(config["eos_token_id"])
    w.add_add_bos_token(False)


def describe_encoder(w, config, tokenizer):
    w.add_layer_norm_eps(config["layer_norm_eps"])
    w.add_causal_attention(False)
    w.add_pooling_type(gguf.PoolingType.MEAN)
    w.add_token_type_count(config["type_vocab_size"])

    tokens, kinds = vocabulary(tokenizer, config["vocab_size"])
    w.add_unk_token_id(tokens.index("[UNK]"))
    w.add_pad_token_id(tokens.index("[PAD]"))
    w.add_bos_token_id(tokens.index("[CLS]"))
    w.add_sep_token_id(tokens.index("[SEP]"))
    w.add_mask_token_id(tokens.index("[MASK]"))
    # WordPiece marks the pieces that continue a word; llama.cpp, those that start one.
    for i, text in enumerate(tokens):
        if kinds[i] == gguf.TokenType.NORMAL:
            tokens[i] = text[2:] if text.startswith("##") else "\u2581" + text
    w.add_tokenizer_model("bert")
    w.add_token_list(tokens)
    w.add_token_types(kinds)


def interleave(weight, heads):
    """Reorder rows for llama.cpp, which rotates neighbours where the original rotates halves."""
    return weight.reshape(heads, 2, -1, weight.shape[1]).swapaxes(1, 2).reshape(weight.shape)


def convert(repo, config_path, tokenizer_path, settings_path, weights_path, out):
    config = json.loads(config_path.read_bytes())
    tokenizer = json.loads(tokenizer_path.read_bytes())
    family = config["model_type"]
    arch = ARCHS[family]

    w = gguf.GGUFWriter(out, gguf.MODEL_ARCH_NAMES[arch])
    w.add_name(repo)
    w.add_block_count(config["num_hidden_layers"])
    w.add_context_length(config["max_position_embeddings"])
    w.add_embedding_length(config["hidden_size"])
    w.add_feed_forward_length(config["intermediate_size"])
    w.add_head_count(config["num_attention_heads"])
    (describe_encoder if family == "bert" else describe_decoder)(w, config, tokenizer)
    if template := json.loads(settings_path.read_bytes()).get("chat_template"):
        w.add_chat_template(template)

    names = gguf.get_tensor_name_map(arch, config["num_hidden_layers"])
    for name, data in tensors(weights_path):
        if name.startswith("pooler.") or name.endswith("position_ids"):
            continue
        if family == "llama" and name.endswith("q_proj.weight"):
            data = interleave(data, config["num_attention_heads"])
        if family == "llama" and name.endswith("k_proj.weight"):
            data = interleave(data, config["num_key_value_heads"])
        target = names.get_name(name, try_suffixes=(".weight", ".bias"))
        if target is None:
            sys.exit(f"{repo}: no GGUF name for tensor {name}")
        if family == "bert" or data.ndim == 1:
            w.add_tensor(target, data)
        else:
            q8 = gguf.GGMLQuantizationType.Q8_0
            w.add_tensor(target, gguf.quantize(data, q8), raw_dtype=q8)

    w.write_header_to_file()
    w.write_kv_data_to_file()
    w.write_tensors_to_file()
    w.close()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cache", type=Path)
    parser.add_argument("repos", nargs="+")
    args = parser.parse_args()
    outs = {r: args.cache / "models" / f"{r.split('/')[-1].lower()}.gguf" for r in args.repos}

    # A model converted earlier wins, so that runs stay comparable and need no network.
    for out in outs.values():
        if out.exists():
            return print(out)

    for repo, out in outs.items():
        try:
            paths = [Path(hf_hub_download(repo, f, cache_dir=args.cache / "hub")) for f in FILES]
        except Exception as e:  # the client's error types differ between its versions
            print(f"{repo}: not downloaded: {' '.join(str(e).split())[:200]}", file=sys.stderr)
            continue
        print(f"{repo}: converting", file=sys.stderr)
        out.parent.mkdir(parents=True, exist_ok=True)
        partial = out.with_suffix(".partial")
        convert(repo, *paths, partial)
        partial.replace(out)
        return print(out)
    sys.exit("no model could be downloaded")


if __name__ == "__main__":
    main()
