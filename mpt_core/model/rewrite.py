"""The same model under other names, or with its covariates filled in."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache

from mpt_core.checks import known
from mpt_core.expr import Expr, Name, Number, evaluate, names, substitute
from mpt_core.expr.scan import NAME
from mpt_core.model.model import Model
from mpt_core.model.parts import Branch, Tree


def renamed(model: Model, new_names: Mapping[str, str]) -> Model:
    """The model with some parameters, covariates or rates renamed, in its notes too."""
    nodes = {old: Name(new) for old, new in new_names.items()}
    rewrite = cache(lambda expression: substitute(expression, nodes))
    notes = model.notes

    def new(name: str) -> str:
        return new_names.get(name, name)

    return Model(
        with_factors(model, rewrite),
        tuple(replace(covariate, name=new(covariate.name)) for covariate in model.covariates),
        {new(name): rewrite(rate) for name, rate in model.rates.items()},
        replace(
            notes,
            meanings={new(name): words for name, words in notes.meanings.items()},
            starts={new(name): value for name, value in notes.starts.items()},
            states={rewrite(factor): words for factor, words in notes.states.items()},
            suggestions=tuple(re.sub(NAME, lambda n: new(n[0]), s) for s in notes.suggestions),
        ),
        tuple(restriction.renamed(new_names) for restriction in model.restrictions),
    )


def with_constants(model: Model, covariates: Mapping[str, float]) -> Model:
    """The model for one design: what follows from these covariates alone becomes a number."""
    declared = {covariate.name: covariate for covariate in model.covariates}
    numbers: dict[str, Expr] = {
        name: Number(float(declared[known("covariate", name, declared)].checked(value)))
        for name, value in covariates.items()
    }

    @cache
    def rewrite(expression: Expr) -> Expr:
        filled = substitute(expression, numbers)
        return filled if names(filled) else Number(float(evaluate(filled, {})))

    rates = {name: rewrite(rate) for name, rate in model.rates.items()}
    numbers |= {name: rate for name, rate in rates.items() if isinstance(rate, Number)}
    notes = model.notes
    return Model(
        with_factors(model, rewrite),
        tuple(covariate for covariate in model.covariates if covariate.name not in numbers),
        {name: rate for name, rate in rates.items() if name not in numbers},
        replace(
            notes,
            meanings={name: words for name, words in notes.meanings.items() if name not in numbers},
            starts={name: value for name, value in notes.starts.items() if name not in numbers},
            states={f: words for f, words in notes.states.items() if rewrite(f) is f},
        ),
        model.restrictions,
    )


def with_factors(model: Model, rewrite: Callable[[Expr], Expr]) -> tuple[Tree, ...]:
    """The trees with every factor rewritten."""

    def branch(old: Branch) -> Branch:
        return Branch(old.category, tuple(map(rewrite, old.factors)))

    return tuple(Tree(tree.name, tuple(map(branch, tree.branches))) for tree in model.trees)
