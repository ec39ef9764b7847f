// The entry point of a live view. Python declares all that it shows: see app/live/scene.py.
import { bindElements, bindHighlights, bindModels } from "./bindings.js";
import { EFFECTS } from "./effects.js";
import { evaluator } from "./evaluate.js";
import { currentLink, fitFrame, readQuery } from "./link.js";

// Python, the address bar and screen readers hear of a change once the controls have rested.
const REST_MS = 250;
const MEDIA = { ":dark": "(prefers-color-scheme: dark)", ":calm": "(prefers-reduced-motion: reduce)" };

export function render({ model, view, el }) {
  const program = JSON.parse(model.program);
  const { settings } = program;
  const values = evaluator(program.nodes, { ...program.variables, ...JSON.parse(model.values), ":workbench": model.workbench });
  el.innerHTML = model.markup;
  view.el.dataset.lmSuppressShortcuts = "true"; // or JupyterLab takes typed letters for its commands
  const root = el.firstElementChild;
  const figures = model.get_child("figures");
  for (const slot of root.querySelectorAll("[data-figure]")) slot.append(figures[slot.dataset.figure]);
  const refreshElements = bindElements(el, values, act);
  const refreshModels = bindModels(view.model.document, program.models, values);
  let restTimer, frame;

  function change(changes, source) {
    values.set({ ...changes, ":now": performance.now() });
    values.set(values.computeAll(program.rules));
    refreshElements(source);
    refreshModels();
    cancelAnimationFrame(frame);
    if (values.compute(program.moving)) frame = requestAnimationFrame(() => (change({}), restSoon()));
  }

  function act(action, event) {
    const control = event.currentTarget;
    const input = { checkbox: +control.checked, search: control.value, "select-one": control.value };
    values.set({
      ":input": event.key ?? input[control.type] ?? control.valueAsNumber,
      ":random": Math.random(),
      ":now": performance.now(),
    });
    const changes = values.computeAll(action);
    change(changes, event.type === "input" ? control : null);
    if (event.type === "click") rest();
    for (const [name, argument] of Object.entries(changes)) EFFECTS[name]?.(argument, control, view);
    restSoon();
  }

  function restSoon() {
    clearTimeout(restTimer);
    restTimer = setTimeout(rest, REST_MS);
  }

  function rest() {
    model.values = JSON.stringify(Object.fromEntries(settings.map(({ key }) => [key, values.get(key)])));
    if (!model.owns_page) return change(values.computeAll(program.rested));
    const link = currentLink(settings, values);
    if (link.href !== location.href && link.protocol !== "about:") history.replaceState(null, "", link);
    document.documentElement.style.colorScheme = getComputedStyle(root).colorScheme;
    const shared = model.cached_page ? new URL(model.cached_page + link.search, link) : link;
    change({ ...values.computeAll(program.rested), ":link": shared.href });
    if (!values.compute(program.sharing)) return;
    model.shared_link = shared.href;
    if (model.qr_route) model.qr_code = `${model.qr_route}?link=${encodeURIComponent(shared.href)}`;
  }

  function open(query) {
    change({ ":complaints": readQuery(query, settings, values) });
    rest();
  }

  root.addEventListener("click", (event) => {
    const link = event.target.closest('.prose a[href^="?"]');
    if (!link || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    values.set(values.computeAll(program.reset));
    values.set({ ":followed": link.id });
    open(link.search);
    EFFECTS["!visit"]("stage", link);
    root.querySelector(link.hash).scrollIntoView({ block: "nearest" });
  });
  bindHighlights(root, (subject) => change({ ":subject": subject }));
  for (const [name, query] of Object.entries(MEDIA)) {
    const media = matchMedia(query);
    values.set({ [name]: +media.matches });
    media.addEventListener("change", () => change({ [name]: +media.matches }));
  }
  model.on("values", () => (change(JSON.parse(model.values)), rest()));
  model.on("qr_code", () => change({ ":qr code": model.qr_code }));
  model.on("remove", () => (cancelAnimationFrame(frame), clearTimeout(restTimer)));
  root.toggleAttribute("data-fills-window", model.owns_page && parent === window);
  if (model.owns_page) fitFrame(root, (height) => values.set({ ":height": height }));
  open(model.owns_page ? location.search : "");
}
