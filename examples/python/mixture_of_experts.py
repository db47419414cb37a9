"""The dispatch and combine of a mixture-of-experts layer, on CPU tensors, with one expert on each PE.

    torchrun --standalone --nproc-per-node 2 mixture_of_experts.py

Each token goes to the experts that the router has chosen, and their weighted answers come back. The layer runs once
with Tally and once with torch.distributed. Both results are checked against a computation without communication.
"""

import argparse
import statistics
import time
from typing import Protocol

import torch
import torch.distributed as dist

import tally


class Exchange(Protocol):
    def dispatch(self, rows: torch.Tensor, counts: torch.Tensor) -> tuple[torch.Tensor, list[int]]:
        """Sends `counts[k]` rows to PE k. Returns the rows that have come, and how many each PE has sent."""

    def combine(self, rows: torch.Tensor, counts: list[int], expected: torch.Tensor) -> torch.Tensor:
        """Sends the answers back. `expected` is what this PE has dispatched."""


class TallyExchange:
    """Senders write straight into their targets' tensors, and the counts travel within the same call."""

    def __init__(self, world: tally.World, inbox: tuple[int, int], answers: tuple[int, int]) -> None:
        self.world = world
        self.inbox, self.answers = world.zeros(inbox, torch.float32), world.zeros(answers, torch.float32)
        self.inbox_tensor, self.answers_tensor = torch.from_dlpack(self.inbox), torch.from_dlpack(self.answers)

    def dispatch(self, rows: torch.Tensor, counts: torch.Tensor) -> tuple[torch.Tensor, list[int]]:
        received = self.world.all_to_all_v(self.inbox, rows, counts).tolist()
        return self.inbox_tensor[: sum(received)], received

    def combine(self, rows: torch.Tensor, counts: list[int], expected: torch.Tensor) -> torch.Tensor:
        self.world.all_to_all_v(self.answers, rows, counts)
        return self.answers_tensor


class TorchExchange:
    def __init__(self, inbox: tuple[int, int], answers: tuple[int, int]) -> None:
        self.inbox, self.answers = torch.zeros(inbox), torch.zeros(answers)

    def dispatch(self, rows: torch.Tensor, counts: torch.Tensor) -> tuple[torch.Tensor, list[int]]:
        received = torch.empty_like(counts)
        dist.all_to_all_single(received, counts)
        inbox = self.inbox[: int(received.sum())]
        dist.all_to_all_single(inbox, rows, received.tolist(), counts.tolist())
        return inbox, received.tolist()

    def combine(self, rows: torch.Tensor, counts: list[int], expected: torch.Tensor) -> torch.Tensor:
        dist.all_to_all_single(self.answers, rows, expected.tolist(), counts)
        return self.answers


def expert(number: int, rows: torch.Tensor) -> torch.Tensor:
    """A cheap function that differs between the experts, so that a token in the wrong place shows."""
    return torch.relu(rows + number) * (number + 2)


def layer(
    world: tally.World, exchange: Exchange, tokens: torch.Tensor, gates: torch.Tensor, choices: torch.Tensor
) -> tuple[torch.Tensor, float]:
    """Returns the layer's output, and the seconds that dispatch and combine have taken."""
    order = choices.flatten().argsort(stable=True)
    origins, counts = order // choices.shape[1], choices.flatten().bincount(minlength=world.n_pes)
    rows = tokens[origins]

    # The syncs keep one PE's computation out of another's timing.
    world.sync()
    start = time.perf_counter()
    inbox, received = exchange.dispatch(rows, counts)
    seconds = time.perf_counter() - start

    results = expert(world.pe, inbox)

    world.sync()
    start = time.perf_counter()
    answers = exchange.combine(results, received, counts)
    seconds += time.perf_counter() - start

    return torch.zeros_like(tokens).index_add_(0, origins, answers * gates.flatten()[order, None]), seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--tokens", type=int, default=512, help="tokens on each PE")
    parser.add_argument("--hidden", type=int, default=1024, help="numbers in a token")
    parser.add_argument("--top-k", type=int, default=2, help="experts for each token, if there are that many")
    parser.add_argument("--steps", type=int, default=50)
    options = parser.parse_args()

    world = tally.init()
    dist.init_process_group("gloo")
    torch.manual_seed(world.pe)
    top_k = min(options.top_k, world.n_pes)
    # At worst, every token of every PE chooses this PE's expert.
    shapes = (world.n_pes * options.tokens, options.hidden), (top_k * options.tokens, options.hidden)
    exchanges: dict[str, Exchange] = {
        "Tally all_to_all_v": TallyExchange(world, *shapes),
        "torch.distributed.all_to_all_single": TorchExchange(*shapes),
    }
    times: dict[str, list[float]] = {name: [] for name in exchanges}

    for _ in range(options.steps):
        tokens = torch.randn(options.tokens, options.hidden)
        gates, choices = torch.randn(options.tokens, world.n_pes).softmax(dim=1).topk(top_k)
        weights = torch.zeros(options.tokens, world.n_pes).scatter_(1, choices, gates)
        expected = sum(weights[:, number, None] * expert(number, tokens) for number in range(world.n_pes))
        for name, exchange in exchanges.items():
            output, seconds = layer(world, exchange, tokens, gates, choices)
            torch.testing.assert_close(output, expected)
            times[name].append(world.reduce_value(seconds, "max"))

    if world.pe == 0:
        print(f"{options.steps} steps on {world.n_pes} PEs are correct. The median of dispatch and combine:")
        for name, samples in times.items():
            print(f"  {name:36} {statistics.median(samples) * 1e6:8.0f} us")
    dist.destroy_process_group()
    world.finalize()


if __name__ == "__main__":
    main()
