"""The samplers against Optuna's: what they find, and how long a suggestion takes.

Optuna's searches are slow and do not depend on gridwalk, so each is kept under GRIDWALK_SCRATCH.
"""

import json
import subprocess
import warnings
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict
from functools import partial
from multiprocessing import Pool

import numpy as np
import optuna
from harness import BUILD, Row, fastest, google_benchmark, speedup
from optuna.samplers import BaseSampler, NSGAIISampler, TPESampler
from scipy.stats import mannwhitneyu
from search_problems import CACHE, MODELS, ONE_OBJECTIVE, TWO_OBJECTIVES, Problem, table_of

SEEDS = range(20)
BUDGETS = (100, 300)
LAG = 8
PROBLEMS = {problem.name: problem for problem in ONE_OBJECTIVE + TWO_OBJECTIVES}
# Each comparison is with whichever of a sampler's peers did best in it.
PEERS: dict[str, dict[str, Callable[..., BaseSampler]]] = {
    "tpe": {
        "TPE, constant liar": partial(
            TPESampler, multivariate=True, group=True, constant_liar=True
        ),
        "TPE": partial(TPESampler, multivariate=True, group=True),
    },
    "evolution": {
        "NSGA-II": NSGAIISampler,
        "NSGA-II, population 20": partial(NSGAIISampler, population_size=20),
    },
}

optuna.logging.set_verbosity(optuna.logging.ERROR)
warnings.simplefilter("ignore", optuna.exceptions.ExperimentalWarning)


def peer_losses(problem: Problem, trial: optuna.Trial) -> Sequence[float]:
    models = list(problem.space)
    model = trial.suggest_categorical("model", models) if len(models) > 1 else models[0]
    values = {
        key: trial.suggest_int(f"{model}.{key}", int(each.min), int(each.max), log=each.log)
        if each.whole
        else trial.suggest_float(f"{model}.{key}", each.min, each.max, log=each.log)
        for key, each in problem.space[model].items()
    }
    return problem.losses(model, values)


def peer_search(name: str, sampler: str, peer: str, seed: int) -> np.ndarray:
    """Each trial's losses. As in gridwalk, trial n is chosen from trials up to n - LAG."""
    path = CACHE / f"optuna-{optuna.__version__}" / f"{name}, {peer}, lag {LAG}, seed {seed}.npy"
    if not path.exists():
        problem = PROBLEMS[name]
        directions = ["minimize"] * (2 if problem.reference else 1)
        study = optuna.create_study(directions=directions, sampler=PEERS[sampler][peer](seed=seed))
        losses = []
        running: deque[tuple[optuna.Trial, Sequence[float]]] = deque()
        for _ in range(max(BUDGETS)):
            if len(running) == LAG:
                study.tell(*running.popleft())
            trial = study.ask()
            losses.append(peer_losses(problem, trial))
            running.append((trial, losses[-1]))
        path.parent.mkdir(parents=True, exist_ok=True)
        np.save(path, losses)
    return np.load(path)


def our_search(name: str, sampler: str, seed: int) -> np.ndarray:
    problem = PROBLEMS[name]
    request = {"sampler": sampler, "seed": seed, "lag": LAG, "trials": max(BUDGETS)}
    command = [BUILD / "bench" / "ask_and_tell"]
    losses = []
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as ours:
        assert ours.stdin and ours.stdout
        tell = partial(print, file=ours.stdin, flush=True)
        tell(json.dumps({**request, "space": problem.space}, default=asdict))
        while line := ours.stdout.readline().strip():
            losses.append(problem.losses(*json.loads(line)))
            tell(json.dumps(losses[-1]))
    assert len(losses) == max(BUDGETS)
    return np.array(losses)


def hypervolume(losses: np.ndarray, reference: tuple[float, float]) -> float:
    inside = losses[(losses < reference).all(axis=1)]
    first, second = inside[np.argsort(inside[:, 0])].T
    widths = np.diff(first, append=reference[0])
    return float(widths @ (reference[1] - np.minimum.accumulate(second)))


def results(problem: Problem, searches: Sequence[np.ndarray], budget: int) -> np.ndarray:
    """One for each seed. Lower is better, so a hypervolume is negated."""
    if problem.reference:
        return np.array([-hypervolume(each[:budget], problem.reference) for each in searches])
    return np.array([each[:budget].min() for each in searches])


def quality(sampler: str) -> Iterator[Row]:
    verdicts = []
    with Pool() as pool:
        pool.map(table_of, MODELS, chunksize=1)
        for name, problem in PROBLEMS.items():
            searches = pool.map(partial(our_search, name, sampler), SEEDS)
            peers = {
                peer: pool.map(partial(peer_search, name, sampler, peer), SEEDS)
                for peer in PEERS[sampler]
            }
            measure, sign = ("hypervolume", -1) if problem.reference else ("best value", 1)
            for budget in BUDGETS:
                ours = results(problem, searches, budget)
                rivals = {peer: results(problem, each, budget) for peer, each in peers.items()}
                peer, theirs = min(rivals.items(), key=lambda rival: np.median(rival[1]))
                test = mannwhitneyu(ours, theirs)
                is_ahead = test.statistic < ours.size * theirs.size / 2
                verdicts.append(
                    "level" if test.pvalue > 0.05 else "better" if is_ahead else "worse"
                )
                yield Row(
                    f"`{sampler}`, {name}: median {measure} of {budget} trials",
                    f"{sign * np.median(ours):.5g}",
                    f"{peer}: {sign * np.median(theirs):.5g}",
                    verdicts[-1],
                    "",
                )
    counts = ", ".join(f"{verdicts.count(each)} {each}" for each in ("better", "level", "worse"))
    share = 1 - verdicts.count("worse") / len(verdicts)
    yield Row(f"`{sampler}`: level or better", counts, "Optuna", f"{share:.0%}", "80%")


def tpe_quality() -> Iterator[Row]:
    return quality("tpe")


def evolution_quality() -> Iterator[Row]:
    return quality("evolution")


def peer_suggestion_seconds(trials: int, objectives: int) -> float:
    """The work of bench/engine/search_bench.cpp."""
    space: dict[str, optuna.distributions.BaseDistribution] = {
        f"x{axis}": optuna.distributions.FloatDistribution(-5, 5) for axis in range(10)
    }

    def losses(point: np.ndarray) -> list[float]:
        return [((point - objective) ** 2).sum() for objective in range(objectives)]

    sampler = TPESampler(multivariate=True, seed=1)
    study = optuna.create_study(directions=["minimize"] * objectives, sampler=sampler)
    for point in np.random.default_rng(1).uniform(-5, 5, (trials, len(space))):
        values = dict(zip(space, point, strict=True))
        study.add_trial(
            optuna.create_trial(params=values, distributions=space, values=losses(point))
        )

    def one_trial() -> None:
        trial = study.ask(space)
        study.tell(trial, losses(np.array(list(trial.params.values()))))

    return fastest(one_trial, repeats=5)


def suggestion() -> Iterator[Row]:
    for case in google_benchmark("search_bench", "tpe_suggestion"):
        trials, objectives = int(case["trials"]), int(case["objectives"])
        goals = "one objective" if objectives == 1 else "two objectives"
        work = f"A TPE suggestion after {trials:,} trials, ten parameters, {goals}"
        peer = peer_suggestion_seconds(trials, objectives)
        yield speedup(work, case["seconds"], "Optuna", peer, 20)


CASES = [tpe_quality, evolution_quality, suggestion]
