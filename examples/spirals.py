"""The shortest whole training script: a small network learns to tell two spirals apart."""

import math

import torch
from torch import nn

torch.manual_seed(0)
device = "cuda" if torch.cuda.is_available() else "cpu"

radius = torch.rand(512, device=device) * 0.9 + 0.1
labels = torch.randint(2, (512,), device=device)
angle = 2 * math.pi * radius + math.pi * labels
points = torch.stack([radius * angle.cos(), radius * angle.sin()], dim=1)

layers = nn.Linear(2, 64), nn.Tanh(), nn.Linear(64, 64), nn.Tanh(), nn.Linear(64, 2)
model = nn.Sequential(*layers).to(device)
optimizer = torch.optim.Adam(model.parameters(), lr=0.01)
for _ in range(300):
    optimizer.zero_grad()
    nn.functional.cross_entropy(model(points), labels).backward()
    optimizer.step()

accuracy = (model(points).argmax(1) == labels).float().mean().item()
print(f"accuracy {accuracy:.1%} on {device}")
assert accuracy > 0.95
