"""Four programs unlike the workloads, which show whether a gain in speed is general."""

import torch
import torch.nn.functional as F
from torch import nn
from workloads import Setup, Step, train


class UNet(nn.Module):
    def __init__(self, width: int, classes: int) -> None:
        super().__init__()

        def block(before: int, after: int) -> nn.Module:
            first = nn.Conv2d(before, after, 3, padding=1), nn.GroupNorm(4, after), nn.SiLU()
            second = nn.Conv2d(after, after, 3, padding=1), nn.GroupNorm(4, after), nn.SiLU()
            return nn.Sequential(*first, *second)

        self.top, self.middle = block(3, width), block(width, 2 * width)
        self.bottom = block(2 * width, 4 * width)
        self.rise = nn.ConvTranspose2d(4 * width, 2 * width, 2, stride=2)
        self.middle_again, self.top_again = block(4 * width, 2 * width), block(3 * width, width)
        self.head = nn.Conv2d(width, classes, 1)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        top = self.top(x)
        middle = self.middle(F.max_pool2d(top, 2))
        y = self.rise(self.bottom(F.avg_pool2d(middle, 2)))
        y = self.middle_again(torch.cat([y, middle], dim=1))
        y = F.interpolate(y, scale_factor=2, mode="bilinear", align_corners=False)
        return self.head(self.top_again(torch.cat([y, top], dim=1)))


def unet(s: Setup) -> Step:
    """Train a segmentation network with skip connections."""
    batch, side, width = (16, 256, 32) if s.large else (4, 64, 16)
    model = s.place(UNet(width, 5))
    x, y, net = s.normal(batch, 3, side, side), s.labels(5, batch, side, side), s.wrap(model)
    return train(model, lambda: F.cross_entropy(net(x), y))


class GraphAttention(nn.Module):
    def __init__(self, before: int, after: int) -> None:
        super().__init__()
        self.project, self.score = nn.Linear(before, after), nn.Linear(after, 2, bias=False)

    def forward(self, x: torch.Tensor, source: torch.Tensor, target: torch.Tensor) -> torch.Tensor:
        x = self.project(x)
        sending, receiving = self.score(x).unbind(1)
        scores = F.leaky_relu(sending[source] + receiving[target], 0.2)
        peaks = scores.new_zeros(len(x)).scatter_reduce(0, target, scores.detach(), "amax")
        weights = (scores - peaks[target]).exp()
        totals = weights.new_zeros(len(x)).index_add(0, target, weights)
        messages = x[source] * (weights / totals[target]).unsqueeze(1)
        return F.elu(x + torch.zeros_like(x).index_add(0, target, messages))


def graph(s: Setup) -> Step:
    """Train a graph attention network that passes messages along a list of edges."""
    nodes, edges = (200_000, 2_000_000) if s.large else (5000, 50_000)
    model = s.place(nn.ModuleList([GraphAttention(64, 64), GraphAttention(64, 16)]))
    x, y, (source, target) = s.normal(nodes, 64), s.labels(16, nodes), s.labels(nodes, 2, edges)
    net = s.wrap(lambda: model[1](model[0](x, source, target), source, target))
    return train(model, lambda: F.cross_entropy(net(), y))


def policy(s: Setup) -> Step:
    """Swing pendulums for 32 steps, then improve the policy by PPO's clipped objective."""
    count = 4096 if s.large else 32
    layers = nn.Linear(3, 64), nn.Tanh(), nn.Linear(64, 64), nn.Tanh(), nn.Linear(64, 4)
    model = s.place(nn.Sequential(*layers))
    optimizer = torch.optim.Adam(model.parameters(), lr=3e-4)
    # Gumbel noise, drawn beforehand, lets every engine choose the same actions.
    noise = torch.tensor(s.rng.gumbel(size=(32, count, 3)).astype("float32")).to(s.device)
    start, net = s.normal(count), s.wrap(model)

    @torch.no_grad()
    def play() -> list[torch.Tensor]:
        angle, speed, steps = start, torch.zeros_like(start), []
        for jitter in noise:
            seen = torch.stack([angle.cos(), angle.sin(), speed / 8], dim=1)
            logits, value = net(seen).split([3, 1], dim=1)
            action = (logits + jitter).argmax(1)
            chance = torch.distributions.Categorical(logits=logits).log_prob(action)
            speed = (speed + 0.75 * angle.sin() + 0.3 * (action - 1)).clamp(-8, 8)
            angle = angle + 0.05 * speed
            steps.append((seen, action, chance, value[:, 0], angle.cos() - 0.01 * speed**2))
        seen, action, chance, value, reward = map(torch.stack, zip(*steps, strict=True))
        advantage, running, later = torch.zeros_like(reward), 0.0, 0.0
        for t in reversed(range(len(reward))):
            running = reward[t] + 0.99 * later - value[t] + 0.94 * running
            advantage[t], later = running, value[t]
        return [part.flatten(0, 1) for part in (seen, action, chance, advantage, advantage + value)]

    def step() -> float:
        for seen, action, old, advantage, gain in zip(*(p.chunk(4) for p in play()), strict=True):
            logits, value = net(seen).split([3, 1], dim=1)
            choice = torch.distributions.Categorical(logits=logits)
            ratio = (choice.log_prob(action) - old).exp()
            advantage = (advantage - advantage.mean()) / (advantage.std() + 1e-8)
            clipped = torch.min(ratio * advantage, ratio.clamp(0.8, 1.2) * advantage)
            loss = F.mse_loss(value[:, 0], gain) - clipped.mean() - 0.01 * choice.entropy().mean()
            optimizer.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(model.parameters(), 0.5)
            optimizer.step()
        return loss.item()

    return step


def hamiltonian(s: Setup) -> Step:
    """One transition of Hamiltonian Monte Carlo, in several chains, on a logistic regression."""
    chains, rows, width = (1024, 10_000, 100) if s.large else (16, 1000, 25)
    x, y = s.normal(rows, width, scale=0.3), s.labels(2, rows).float()
    state = s.normal(chains, width, scale=0.1)

    @s.wrap
    def energy(w: torch.Tensor) -> torch.Tensor:
        likelihood = torch.distributions.Bernoulli(logits=w @ x.T).log_prob(y)
        return -likelihood.sum(1) - torch.distributions.Normal(0.0, 1.0).log_prob(w).sum(1)

    def energy_and_slope(w: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        w = w.detach().requires_grad_()
        height = energy(w)
        return height.detach(), torch.autograd.grad(height.sum(), w)[0]

    def step() -> float:
        w, momentum = state, s.normal(chains, width)
        height, slope = energy_and_slope(w)
        before = height + momentum.square().sum(1) / 2
        for _ in range(20):
            momentum = momentum - 0.01 * slope
            w = w + 0.02 * momentum
            height, slope = energy_and_slope(w)
            momentum = momentum - 0.01 * slope
        gain = before - height - momentum.square().sum(1) / 2
        is_accepted = gain > -s.normal(chains, 2).square().sum(1) / 2
        state.copy_(torch.where(is_accepted[:, None], w, state))
        return state.square().mean().item()

    return step


APPLICATIONS = {builder.__name__: builder for builder in (unet, graph, policy, hamiltonian)}
