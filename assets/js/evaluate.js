// Evaluates the expressions that Python declares. The operations mirror mpt_core/expr/operations.py.

/** Lifts a function of one or two numbers to lists of them. */
const each = (operation) => (a, b) => {
  const [listA, listB] = [Array.isArray(a), Array.isArray(b)];
  if (!listA && !listB) return operation(a, b);
  const result = new Array((listA ? a : b).length);
  for (let i = 0; i < result.length; i++) result[i] = operation(listA ? a[i] : a, listB ? b[i] : b);
  return result;
};
const chain = (operation) => {
  const pair = each(operation);
  return (...values) => values.reduce((a, b) => pair(a, b));
};
const position = (index, length) => Math.min(Math.max(Math.trunc(index) || 0, 0), length - 1);
const indices = (length) => Array.from({ length }, (_, index) => index);
const decimal = new Intl.NumberFormat("en", { maximumSignificantDigits: 21, useGrouping: false });

const OPERATIONS = {
  "+": chain((a, b) => a + b),
  "*": chain((a, b) => a * b),
  "-": each((a, b) => a - b),
  "/": each((a, b) => (a === 0 ? 0 : a / b)),
  "^": each((a, b) => a ** b),
  neg: each((a) => -a),
  min: chain(Math.min),
  max: chain(Math.max),
  floor: each(Math.floor),
  log: each(Math.log),
  exp: each(Math.exp),
  "<": each((a, b) => +(a < b)),
  "<=": each((a, b) => +(a <= b)),
  "==": each((a, b) => +(a === b)),
  xor32: each((a, b) => (a ^ b) >>> 0),
  mul32: each((a, b) => Math.imul(a, b) >>> 0),
  list: (...items) => items,
  range: indices,
  at: (items, index) => each((i) => items[position(i, items.length)] ?? NaN)(index),
  running: (items) => {
    const sums = new Array(items.length + 1).fill(0);
    for (let i = 0; i < items.length; i++) sums[i + 1] = sums[i] + items[i];
    return sums;
  },
  order: (items) => indices(items.length).sort((a, b) => items[a] - items[b]),
  fixed: (value, digits) => (Number.isFinite(value) ? value.toFixed(digits) : "–"),
  plain: (value) => decimal.format(value + 0),
  join: (...texts) => texts.join(""),
  contains: (text, part) => +text.toLowerCase().includes(part.toLowerCase()),
  matches: (text, pattern) => +new RegExp(`^(?:${pattern})$`).test(text),
};

/** Named values, and nodes computed from them on demand and again only if an argument changed. */
export function evaluator(nodes, values) {
  const state = new Map(Object.entries(values));
  const cells = nodes.map((node) => ({ node, args: [], checked: -1, value: undefined }));
  let version = 0;

  function compute(index) {
    const cell = cells[index];
    const { node, args } = cell;
    if (!Array.isArray(node)) return typeof node === "object" ? state.get(node.name) : node;
    if (node[0] === "pick") return compute(node[2 + position(compute(node[1]), node.length - 2)]);
    if (cell.checked === version) return cell.value;
    let changed = cell.checked < 0;
    for (let i = 1; i < node.length; i++) {
      const arg = compute(node[i]);
      changed ||= !Object.is(arg, args[i - 1]);
      args[i - 1] = arg;
    }
    if (changed) cell.value = OPERATIONS[node[0]](...args);
    cell.checked = version;
    return cell.value;
  }

  function set(changes) {
    for (const [name, value] of Object.entries(changes)) state.set(name, value);
    version++;
  }

  const computeAll = (named) =>
    Object.fromEntries(Object.entries(named).map(([name, index]) => [name, compute(index)]));
  return { compute, computeAll, set, get: (name) => state.get(name) };
}
