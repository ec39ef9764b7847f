"""Runs NumPyro's NUTS in short stretches, with one compilation for all chains and phases.

The first half of the warm-up is a pilot. It shows how well each person's effects are known, and
the rest of the run uses that to standardise them (see `density.unpack`). This changes how fast
the chains mix, and not the posterior.
"""

import os
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache, partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from numpyro.infer.hmc import hmc

from mpt_core import limits
from mpt_core.bayes.density import Arrays, Draw, Form, energy, unpack
from mpt_core.bayes.options import BayesOptions
from mpt_core.bayes.watch import Meter
from mpt_core.errors import MptError

_STRETCH = 50  # the most iterations between two looks at the meter
_SECONDS = 0.2  # and about the most time
_COMPILER = {"xla_backend_optimization_level": 1}  # compiles sooner, and runs as fast


class Trace(NamedTuple):
    """What the sampler records. Arrays start with the axes (chain, draw)."""

    draws: Draw
    statistics: dict[str, Any]
    """Under ArviZ's names."""


def sample(form: Form, arrays: Arrays, options: BayesOptions, meter: Meter) -> Trace:
    """Draws from the posterior. They depend on the seed, and not on the machine's load."""
    _refuse_too_many(form, arrays, options)
    pilot = options.warmup // 2 if form.sds else 0
    warmup = options.warmup - options.warmup // 2 if form.sds else options.warmup
    with jax.enable_x64():
        shapes = jax.tree.map(lambda a: jax.ShapeDtypeStruct(a.shape, a.dtype), arrays)
        start, advance = _compiled(form, shapes, warmup, float(options.target_accept))
    random = np.random.default_rng(int(options.seed))
    seeds = random.integers(2**62, size=(2, options.chains))
    positions = random.uniform(-1, 1, (options.chains, sum(form.sizes)))

    def run(arrays: Arrays, seeds: Any, dropped: int, kept: int) -> tuple[Any, Trace]:
        chain = partial(_chain, start, advance, arrays, dropped, kept, meter)
        with ThreadPoolExecutor(min(options.chains, os.cpu_count() or 1)) as pool:
            ends, traces = zip(*pool.map(chain, seeds, positions), strict=True)
        return np.array(ends), _joined(np.stack, traces)

    if pilot:
        positions, trace = run(arrays, seeds[0], pilot // 2, pilot - pilot // 2)
        arrays = _standardised(arrays, trace.draws)
        fresh = random.normal(size=(options.chains, form.deviations))
        positions[:, -form.deviations :] = fresh
    return run(arrays, seeds[1], warmup, options.draws)[1]


def _refuse_too_many(form: Form, arrays: Arrays, options: BayesOptions) -> None:
    each = sum(form.sizes[:3]) + arrays.places.size + bool(form.pairs) * arrays.pair_places.size
    if each * options.chains * max(options.draws, options.warmup // 4) > limits.POSTERIOR_VALUES:
        most = limits.POSTERIOR_VALUES // (each * options.chains)
        raise MptError(
            f"A Bayesian fit keeps {limits.POSTERIOR_VALUES:,} values at most. With {each:,} "
            f"unknowns and {options.chains} chains, that allows {most:,} draws a chain."
        )


@lru_cache(maxsize=4)
def _compiled(form: Form, shapes: Arrays, warmup: int, target_accept: float) -> tuple[Any, Any]:
    """Functions that start a chain, and that take it some steps further."""
    begin, step = hmc(potential_fn_gen=lambda arrays: partial(energy, form, arrays), algo="NUTS")

    def start(arrays: Arrays, seed: Any, position: Any) -> Any:
        return begin(
            position,
            warmup,
            target_accept_prob=target_accept,
            trajectory_length=None,
            model_args=(arrays,),
            rng_key=jax.random.key(seed),
        )

    def record(arrays: Arrays, state: Any) -> Trace:
        draw = unpack(form, arrays, state.z)[0]
        statistics = {
            "diverging": state.diverging,
            "energy": state.energy,
            "lp": -state.potential_energy,
            "n_steps": state.num_steps,
        }
        return Trace(draw._replace(persons=draw.persons.astype(np.float32)), statistics)

    def advance(arrays: Arrays, state: Any, steps: Any) -> Any:
        def once(index: Any, carried: Any) -> Any:
            state = step(carried[0], (arrays,))
            latest = record(arrays, state)
            return state, jax.tree.map(lambda kept, x: kept.at[index].set(x), carried[1], latest)

        shape = jax.eval_shape(record, arrays, state)
        empty = jax.tree.map(lambda x: jnp.zeros((_STRETCH, *x.shape), x.dtype), shape)
        return jax.lax.fori_loop(0, steps, once, (state, empty))

    first = jax.jit(start).lower(shapes, np.int64(0), np.zeros(sum(form.sizes)))
    further = jax.jit(advance).lower(shapes, first.out_info, np.int64(0))
    return first.compile(_COMPILER), further.compile(_COMPILER)


def _chain(
    start: Any,
    advance: Any,
    arrays: Arrays,
    dropped: int,
    kept: int,
    meter: Meter,
    seed: Any,
    position: Any,
) -> tuple[Any, Trace]:
    """One chain's last position, and its trace after the iterations that are dropped."""
    meter.advance()
    with jax.enable_x64():  # holds for this thread alone
        arrays = jax.device_put(arrays)
        state = start(arrays, seed, position)
        if not np.isfinite(np.asarray(state.potential_energy)):
            raise MptError("The data hold responses that the model, as restricted, rules out.")
        parts, left, steps = [], dropped + kept, 1
        while left:
            steps, began = min(steps, left - kept if left > kept else left), time.monotonic()
            state, trace = jax.block_until_ready(advance(arrays, state, np.int64(steps)))
            if left <= kept:
                parts.append(jax.tree.map(partial(_first, steps), trace))
            left -= steps
            meter.advance(steps)
            quick = time.monotonic() - began < _SECONDS
            steps = min(2 * steps, _STRETCH) if quick else max(steps // 2, 1)
        return np.asarray(state.z), _joined(np.concatenate, parts)


def _first(count: int, values: Any) -> Any:
    return np.asarray(values)[:count].copy()


def _joined(join: Callable[[Any], Any], traces: Sequence[Trace]) -> Trace:
    joined: Trace = jax.tree.map(lambda *parts: join(parts), *traces)
    return joined


def _standardised(arrays: Arrays, pilot: Draw) -> Arrays:
    """The arrays with a normal approximation to each person's likelihood, from its moments."""
    prior = 1 / np.mean(pilot.sds**2, axis=(0, 1))[:, None]
    posterior = 1 / np.maximum(pilot.persons.var(axis=(0, 1), dtype=float), 1e-8)
    slopes = arrays.shifted * pilot.slopes.mean(axis=(0, 1))
    centres = pilot.means.mean(axis=(0, 1))[:, None] + slopes @ arrays.person_shifts
    pull = pilot.persons.mean(axis=(0, 1), dtype=float) * posterior - centres * prior
    # Where the data add little to the prior, the pilot cannot tell how little.
    informed = posterior > 1.5 * prior
    return arrays._replace(precision=informed * (posterior - prior), pull=informed * pull)
