"""A model as an R script for the package bmm."""

import textwrap
from collections.abc import Mapping, Sequence
from itertools import count

from mpt_core.checks import listed
from mpt_core.expr import Call, Expr, Name, Number, evaluate, names, substitute, to_text
from mpt_core.expr.nodes import fold
from mpt_core.formats.category_text import category_sums
from mpt_core.formats.r_code import r_comment, r_names, r_string, r_strings
from mpt_core.model import Model
from mpt_core.model.restriction import complemented
from mpt_core.model.rewrite import renamed, with_factors


def tree_call(name: str, branches: Mapping[str, str], impossible: Sequence[str] = ()) -> str:
    """A call of `mpt_tree`, from each category's safe name and the text of its equation."""
    listing = ",\n".join(f"    {label} = {r_string(text)}" for label, text in branches.items())
    arguments = [f"name = {r_string(name)}", f"branches = list(\n{listing}\n  )"]
    arguments += [f"impossible = {r_strings(impossible)}"] if impossible else []
    return _call("mpt_tree", arguments)


def model_call(
    trees: Sequence[str], covariates: Sequence[str] = (), restrictions: Sequence[str] = ()
) -> str:
    """A call of `mpt`, from the R variables that hold its trees."""
    arguments = [f"trees = list({', '.join(trees)})"]
    arguments += ['tree_id = "tree"'] if len(trees) > 1 else []
    arguments += [f"covariates = {r_strings(covariates)}"] if covariates else []
    arguments += [f"restrictions = {r_strings(restrictions)}"] if restrictions else []
    return _call("mpt", arguments)


def bmm_script(model: Model) -> str:
    """A script that builds the model and fits it to a data frame `my_data`."""
    labels = r_names(label for tree in model.trees for label in tree.categories)
    trees = r_names(tree.name for tree in model.trees)
    design = [*(covariate.name for covariate in model.covariates), *model.rates]
    # Covariates may hold underscores, and so keep the names that they have in users' data.
    kept = [name for name in design if _is_column_name(name)]
    others = [name for name in (*model.parameters, *design) if name not in kept]
    safe = r_names(others, taken=[*kept, *labels.values(), "tree"])
    changes = [f"{a} is {b}" for table in (safe, labels, trees) for a, b in table.items() if a != b]
    notes = [model.notes.title, model.notes.citation]
    notes += [f"bmm takes letters and digits only: {', '.join(changes)}."] if changes else []
    notes += [f"WARNING: {loss}" for loss in bmm_losses(model)]

    model = renamed(model, safe)
    simple = {name: _folded(value) for name, value in model.definitions.items()}
    products = {name: simple.pop(name) for name in list(simple) if isinstance(simple[name], Call)}
    columns: dict[Expr, str] = {}
    unused = (name for n in count(1) if (name := f"rate_{n}") not in kept)

    def factor(expression: Expr) -> Expr:
        used = names(expression)
        if not used or used[0] in model.parameters:
            return _folded(substitute(expression, products))
        if (inner := complemented(expression)) is not None:
            return 1 - factor(inner)
        # Stan divides whole numbers without a remainder, so R computes these factors beforehand.
        formula = model.resolve(expression)
        if formula not in columns:
            columns[formula] = expression.name if isinstance(expression, Name) else next(unused)
        return Name(columns[formula])

    code = ["\n".join(r_comment(line) for note in notes for line in textwrap.wrap(note, 94))]
    code.append("library(bmm)")
    for tree in with_factors(model, factor):
        sums = {labels[label]: to_text(paths) for label, paths in category_sums(tree).items()}
        absent = [label for label in labels.values() if label not in sums]
        code.append(f"tree_{trees[tree.name]} <- {tree_call(trees[tree.name], sums, absent)}")
    restrictions = [f"{name} = {to_text(value)}" for name, value in simple.items()]
    variables = [f"tree_{name}" for name in trees.values()]
    code.append(f"model <- {model_call(variables, list(columns.values()), restrictions)}")
    code.append(_data_code(model, list(labels.values()), columns))
    formula = f"formula = bmf({', '.join(f'{name} ~ 1' for name in model.free_parameters)})"
    code.append("fit <- " + _call("bmm", [formula, "data = my_data", "model = model"]))
    return "\n\n".join(filter(None, code)) + "\n"


def bmm_losses(model: Model) -> list[str]:
    """What the script cannot say of the model."""
    orders = [str(r) for r in model.restrictions if set(r.relations) != {"="}]
    if not orders:
        return []
    return [f"bmm has no order restrictions, so the script does not impose {listed(orders, 1000)}."]


def _data_code(model: Model, labels: Sequence[str], columns: Mapping[Expr, str]) -> str:
    needs = f"my_data needs a column of counts for each of {listed(labels, 40)}."
    if len(model.trees) > 1:
        needs += ' A row holds one tree, named in the column "tree", and 0 for other categories.'
    if model.covariates:
        needs += (
            f" It also needs {listed(covariate.name for covariate in model.covariates)}. Where a "
            "design rules a category out, give those rows a tree that lists it as impossible."
        )
    computed = [
        f"my_data${name} <- with(my_data, {_r_formula(formula)})"
        for formula, name in columns.items()
        if formula is not Name(name)
    ]
    if any("share(" in line for line in computed):
        computed.insert(0, "share <- function(part, whole) ifelse(part == 0, 0, part / whole)")
    return "\n".join([*map(r_comment, textwrap.wrap(needs, 94)), *computed])


def _r_formula(formula: Expr) -> str:
    """The formula in R, where 0/0 must be made 0."""

    def rebuild(node: Expr, args: list[Expr]) -> Expr:
        if not isinstance(node, Call):
            return node
        if node.op == "/" and names(args[0]) and names(args[1]):
            return Name(f"share({to_text(args[0])}, {to_text(args[1])})")
        return Call(node.op, tuple(args))

    return to_text(fold([formula], rebuild)[0])


def _is_column_name(name: str) -> bool:
    stem = name.replace("_", "x")
    return name[0].isalpha() and not name.startswith("NA_") and r_names([stem])[stem] == stem


def _folded(expression: Expr) -> Expr:
    """A constant as a decimal: Stan would take 1/4 for 0."""
    return expression if names(expression) else Number(float(evaluate(expression, {})))


def _call(function: str, arguments: Sequence[str]) -> str:
    return f"{function}(\n  " + ",\n  ".join(arguments) + "\n)"
