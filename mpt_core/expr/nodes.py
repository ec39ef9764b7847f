"""The nodes of an expression, and the ways to build and walk one."""

from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from dataclasses import dataclass
from threading import Lock
from typing import Any, TypeAlias, TypeVar
from weakref import WeakValueDictionary

T = TypeVar("T")
Operand: TypeAlias = "Expr | float | str"

_nodes: WeakValueDictionary[tuple[Any, ...], Any] = WeakValueDictionary()
_nodes_lock = Lock()


class _Shared(type):
    """Makes equal nodes one object: comparing is instant, and a shared part is computed once."""

    def __call__(cls, *fields: Any) -> Any:
        with _nodes_lock:
            if (node := _nodes.get(key := (cls, *fields))) is None:
                node = _nodes[key] = super().__call__(*fields)
            return node


def _operator(op: str, *, swapped: bool = False) -> Callable[["Expr", Operand], "Expr"]:
    return lambda self, other: call(op, other, self) if swapped else call(op, self, other)


class Expr(metaclass=_Shared):
    """An immutable formula. Python's arithmetic and order operators build larger ones."""

    __add__, __radd__ = _operator("+"), _operator("+", swapped=True)
    __sub__, __rsub__ = _operator("-"), _operator("-", swapped=True)
    __mul__, __rmul__ = _operator("*"), _operator("*", swapped=True)
    __truediv__, __rtruediv__ = _operator("/"), _operator("/", swapped=True)
    __lt__, __gt__ = _operator("<"), _operator("<", swapped=True)
    __le__, __ge__ = _operator("<="), _operator("<=", swapped=True)
    __pow__ = _operator("^")

    def __neg__(self) -> "Expr":
        return call("neg", self)

    def __bool__(self) -> bool:
        raise TypeError("An expression is neither true nor false until it is evaluated.")

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), tuple(vars(self).values())


@dataclass(frozen=True, eq=False)
class Number(Expr):
    """A constant."""

    value: float


@dataclass(frozen=True, eq=False)
class Text(Expr):
    """Literal text, for sentences and code that follow the controls."""

    value: str


@dataclass(frozen=True, eq=False)
class Name(Expr):
    """A parameter, a covariate or a control."""

    name: str


@dataclass(frozen=True, eq=False)
class Call(Expr):
    """An operation of `operations.OPERATIONS` on arguments. `+` and `*` take any number."""

    op: str
    args: tuple[Expr, ...]


def as_expr(value: Operand) -> Expr:
    """The value itself, or a constant that holds it."""
    if isinstance(value, Expr):
        return value
    return Text(str(value)) if isinstance(value, str) else Number(float(value))


def call(op: str, *args: Operand) -> Expr:
    """The expression that applies an operation to arguments."""
    return Call(op, tuple(map(as_expr, args)))


def total(terms: Iterable[Operand]) -> Expr:
    """The sum of the terms; 0 if there are none."""
    return _chain("+", terms, empty=0)


def product(factors: Iterable[Operand]) -> Expr:
    """The product of the factors; 1 if there are none."""
    return _chain("*", factors, empty=1)


def _chain(op: str, operands: Iterable[Operand], empty: float) -> Expr:
    args = tuple(map(as_expr, operands)) or (as_expr(empty),)
    return Call(op, args) if len(args) > 1 else args[0]


def walk(*roots: Expr, skip: Container[Expr] = ()) -> Iterator[Expr]:
    """Every distinct node outside `skip`, left to right, arguments before their call."""
    seen: set[Expr] = set()
    calls: list[Expr] = []
    unread = [iter(roots)]
    while unread:
        for node in unread[-1]:
            if node not in seen and node not in skip:
                seen.add(node)
                if type(node) is Call:
                    calls.append(node)
                    unread.append(iter(node.args))
                    break
                yield node
        else:
            unread.pop()
            if calls:
                yield calls.pop()


def fold(roots: Iterable[Expr], combine: Callable[[Expr, list[T]], T]) -> list[T]:
    """One result per root, made by combining each node with its arguments' results."""
    roots = tuple(roots)
    results: dict[Expr, T] = {}
    for node in walk(*roots):
        args = [results[arg] for arg in node.args] if type(node) is Call else []
        results[node] = combine(node, args)
    return [results[root] for root in roots]


def names(*roots: Expr) -> tuple[str, ...]:
    """The names in the expressions, in order of first appearance."""
    return tuple(node.name for node in walk(*roots) if isinstance(node, Name))


def substitute(root: Expr, replacements: Mapping[str, Operand]) -> Expr:
    """The expression with the given names replaced, all at once."""

    def rebuild(node: Expr, args: list[Expr]) -> Expr:
        if isinstance(node, Name):
            return as_expr(replacements.get(node.name, node))
        return Call(node.op, tuple(args)) if isinstance(node, Call) else node

    return fold([root], rebuild)[0] if replacements else root
