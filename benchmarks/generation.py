"""Times greedy generation with transformers and distilgpt2. Run it under each `torch`."""

import statistics
import time

import torch
from transformers import AutoModelForCausalLM

TOKENS, ROUNDS = 32, 5

model = AutoModelForCausalLM.from_pretrained("distilbert/distilgpt2")
prompt = torch.arange(100, 108)[None]
options = {"min_new_tokens": TOKENS, "max_new_tokens": TOKENS, "do_sample": False}


def seconds() -> float:
    start = time.perf_counter()
    model.generate(prompt, attention_mask=torch.ones_like(prompt), **options).tolist()
    return time.perf_counter() - start


seconds()
median = statistics.median(seconds() for _ in range(ROUNDS))
print(f"{torch.__version__}: {TOKENS / median:.1f} tokens a second")
