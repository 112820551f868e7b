"""Prove the architectures: with published weights, our outputs must be the transformers library's.

It downloads about 1.4 GB from Hugging Face.
"""

import sys
import tempfile
from pathlib import Path

import torch
import transformers
from huggingface_hub import hf_hub_download, snapshot_download
from safetensors.torch import load_file

from running import hotsoak_command, output_of

MODELS = {
    "resnet50": "microsoft/resnet-50",
    "bert": "google-bert/bert-base-uncased",
    "gpt2": "openai-community/gpt2",
}
PUBLISHED_LLAMA = "HuggingFaceTB/SmolLM2-135M-Instruct"
CONTEXT = 48
NEW_TOKENS = 32
LIMIT = 1e-3


def their_output(model: str, inputs: torch.Tensor) -> torch.Tensor:
    if model == "resnet50":
        network = transformers.AutoModelForImageClassification.from_pretrained(MODELS[model])
        return network(inputs.float().permute(0, 3, 1, 2)).logits
    answer = transformers.AutoModel.from_pretrained(MODELS[model])(inputs.long())
    if model == "gpt2":
        return answer.last_hidden_state
    return torch.cat([answer.last_hidden_state, answer.pooler_output[:, None]], dim=1)


def largest_difference(model: str, programs: Path, folder: str) -> float:
    weights = hf_hub_download(MODELS[model], "model.safetensors")
    command = hotsoak_command(programs, f"infer --model {model} --batch 2 --iterations 1", folder)
    output_of([*command, "--weights", weights, "--save-outputs", folder])
    ours = load_file(Path(folder) / f"{model}-fp32-cpu.safetensors")
    with torch.inference_mode():
        theirs = their_output(model, ours["input"])
    if theirs.shape != ours["output"].shape:
        sys.exit(f"{model}: our output is {ours['output'].shape} and theirs {theirs.shape}")
    return float((ours["output"] - theirs).abs().max())


def seeded_checkpoints(folder: Path) -> dict[str, Path]:
    """Small models in several files, with what the published one lacks."""
    sizes = {
        "vocab_size": 300,
        "hidden_size": 64,
        "intermediate_size": 100,
        "num_hidden_layers": 3,
        "num_attention_heads": 4,
        "num_key_value_heads": 2,
        "initializer_range": 0.1,
    }
    stretched = {
        "rope_type": "llama3",
        "rope_theta": 500000.0,
        "factor": 8.0,
        "low_freq_factor": 1.0,
        "high_freq_factor": 4.0,
        "original_max_position_embeddings": 64,
    }
    configs = {
        "llama3": transformers.LlamaConfig(**sizes, rope_parameters=stretched, head_dim=32),
        "mistral": transformers.MistralConfig(**sizes),
        "qwen2": transformers.Qwen2Config(**sizes, tie_word_embeddings=True),
    }
    torch.manual_seed(1)
    for name, config in configs.items():
        model = transformers.AutoModelForCausalLM.from_config(config)
        for weight in model.parameters():
            if weight.dim() == 1:
                weight.data += 0.2 * torch.randn_like(weight)
        model.save_pretrained(folder / name, max_shard_size="100KB")
    return {f"seeded {name}": folder / name for name in configs}


def served_difference(checkpoint: Path, programs: Path, folder: str) -> float:
    """Exits unless the greedy tokens are the same."""
    sizes = f"--batch 2 --context {CONTEXT} --new-tokens {NEW_TOKENS}"
    command = hotsoak_command(programs, f"serve --phase decode {sizes} --iterations 1", folder)
    saved = Path(tempfile.mkdtemp(dir=folder))
    output_of([*command, "--weights", str(checkpoint), "--save-outputs", str(saved)])
    ours = load_file(next(saved.iterdir()))
    tokens = ours["tokens"].long()
    model = transformers.AutoModelForCausalLM.from_pretrained(checkpoint, dtype=torch.float32)
    model.generation_config.eos_token_id = None
    prompts = tokens[:, :CONTEXT]
    with torch.inference_mode():
        greedy = model.generate(
            prompts,
            attention_mask=torch.ones_like(prompts),
            do_sample=False,
            max_new_tokens=1 + NEW_TOKENS,
        )
        # One pass with no cache, over the prompt and all that we decoded with ours.
        logits = model(tokens[:, :-1], use_cache=False).logits[:, CONTEXT - 1 :]
    if not torch.equal(greedy, tokens):
        sys.exit(f"{checkpoint}: our tokens are {tokens} and theirs {greedy}")
    return float((ours["logits"] - logits).abs().max())


def main() -> None:
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    programs = Path(sys.argv[1])
    published = snapshot_download(PUBLISHED_LLAMA, allow_patterns=["config.json", "*.safetensors"])
    with tempfile.TemporaryDirectory() as folder:
        differences = {name: largest_difference(name, programs, folder) for name in MODELS}
        checkpoints = {PUBLISHED_LLAMA: Path(published), **seeded_checkpoints(Path(folder))}
        for name, checkpoint in checkpoints.items():
            differences[name] = served_difference(checkpoint, programs, folder)
            print(f"{name}: the first token and the {NEW_TOKENS} decoded ones are the same")
    for name, difference in differences.items():
        print(f"{name}: the largest difference from transformers is {difference:.1e}")
    sys.exit(not all(difference <= LIMIT for difference in differences.values()))


if __name__ == "__main__":
    main()
