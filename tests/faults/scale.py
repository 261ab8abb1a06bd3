"""How much of each fault test runs: a seeded sample, or with FAULTS=full all of it."""

import os
import random

FULL = os.environ.get("FAULTS") == "full"
SEED = int(os.environ.get("FAULT_SEED", "1"))


def sample(cases, quick):
    cases = list(cases)
    return cases if FULL or len(cases) <= quick else random.Random(SEED).sample(cases, quick)
