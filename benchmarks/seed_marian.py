"""Give an OPUS-MT folder's real configuration and tokenizer some seeded weights, for parity.py.

python benchmarks/seed_marian.py FOLDER OUTPUT
"""

import shutil
import sys

import torch
from transformers import GenerationConfig, MarianConfig, MarianMTModel

source, output = sys.argv[1:]
config = MarianConfig.from_pretrained(source, dtype="float32")
config.init_std = config.d_model**-0.5  # the usual 0.02 would give one output for every input
torch.manual_seed(0)
model = MarianMTModel(config)
with torch.no_grad():
    model.final_logits_bias.normal_(std=0.3)
    model.model.shared.weight[config.pad_token_id] = 0
model.generation_config = GenerationConfig.from_pretrained(source)
model.generation_config.update(max_length=41)
shutil.copytree(source, output, copy_function=shutil.copyfile)
model.save_pretrained(output)
