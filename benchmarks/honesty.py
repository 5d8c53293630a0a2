"""Whether 95% intervals cover the truth 95% of the time, and what adaptive pairing gains.

python -m benchmarks.honesty
"""

from dataclasses import replace

from benchmarks.harness import report
from benchmarks.simulations import coverage, pairing_error
from ratings.stats.fitting import fit_bradley_terry

CONDITIONS = {
    "5,000 votes, voters with tastes": {"votes": 5000, "taste": 0.6},
    "5,000 votes, voters without": {"votes": 5000, "taste": 0},
    "200 votes, voters with tastes": {"votes": 200, "taste": 0.6},
    "200 votes, voters without": {"votes": 200, "taste": 0},
    "5,000 votes, tastes, and 40 prompts that suit some models": {"votes": 5000, "taste": 0.6, "prompts": 40},
}


def main() -> None:
    report("Coverage", "Votes taken as independent", "Ours", "Our bootstrap")
    for name, conditions in CONDITIONS.items():
        rates = (
            coverage(lambda votes: fit_bradley_terry(replace(votes, voter=None, prompt=None)), 1000, **conditions),
            coverage(fit_bradley_terry, 1000, **conditions),
            coverage(lambda votes: fit_bradley_terry(votes, "bootstrap", 100), 150, **conditions),
        )
        report(name, *(f"{rate:.1%}" for rate in rates))
    print()
    report("Squared error after 500 votes", "Uniform", "Adaptive", "Ratio")
    for name, settled_votes in (("One new model among 19", 2000), ("All 20 new", 0)):
        uniform, adaptive = (
            pairing_error(adaptive=each, settled_votes=settled_votes, runs=300) for each in (False, True)
        )
        for what, index in (("all models", 0), ("the new model", 1))[: 2 if settled_votes else 1]:
            ratio = adaptive[index] / uniform[index]
            report(f"{name}: {what}", f"{uniform[index]:,.0f}", f"{adaptive[index]:,.0f}", f"{ratio:.2f}")


if __name__ == "__main__":
    main()
