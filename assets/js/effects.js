// What a button can do besides changing a value: copy, save and scroll.

const DRAWING_STYLES = /^(fill|stroke|font-(family|size|style|weight)|text-anchor|opacity|display)/;

function save(blob, name) {
  const href = URL.createObjectURL(blob);
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 10_000);
}

/** A copy of a diagram that needs none of the page's style sheets. */
function detached(diagram) {
  const copy = diagram.cloneNode(true);
  const originals = [diagram, ...diagram.querySelectorAll("*")];
  [copy, ...copy.querySelectorAll("*")].forEach((element, index) => {
    const style = getComputedStyle(originals[index]);
    for (const name of element.getAttributeNames()) if (/^data-|^style$/.test(name)) element.removeAttribute(name);
    for (const name of style) if (DRAWING_STYLES.test(name)) element.style.setProperty(name, style.getPropertyValue(name));
  });
  for (const side of ["width", "height"]) copy.setAttribute(side, diagram.viewBox.baseVal[side]);
  return copy;
}

function figureAsSvg(panel, view) {
  const plot = view.child_views.find((child) => panel.contains(child.el));
  const svg = plot ? plot.export("svg").canvas : detached(panel.querySelector(".picture > svg:not([hidden])"));
  if (panel.dataset.key) {
    const height = Number(svg.getAttribute("height")) + 24;
    svg.setAttribute("height", height);
    const key = svg.appendChild(document.createElementNS(svg.namespaceURI, "text"));
    key.textContent = panel.dataset.key;
    key.setAttribute("transform", `translate(8 ${height - 9})`);
    key.style = `font: 10px Arial, sans-serif; fill: ${getComputedStyle(panel).color}`;
  }
  svg.style.background = getComputedStyle(panel).backgroundColor;
  return new Blob([new XMLSerializer().serializeToString(svg)], { type: "image/svg+xml" });
}

async function asPng(svg) {
  const image = Object.assign(new Image(), { src: URL.createObjectURL(svg) });
  await image.decode();
  URL.revokeObjectURL(image.src);
  const canvas = new OffscreenCanvas(3 * image.width, 3 * image.height);
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  return canvas.convertToBlob();
}

/** Each effect takes its computed argument, the button, and Panel's view. */
export const EFFECTS = {
  __proto__: null,
  "!copy": (id, button) => {
    // navigator.clipboard is missing on a class network's plain http, and in most iframes.
    const source = button.getRootNode().getElementById(id);
    getSelection().selectAllChildren(source);
    const fill = (event) => (event.clipboardData.setData("text/plain", source.textContent), event.preventDefault());
    document.addEventListener("copy", fill, { once: true });
    document.execCommand("copy");
    getSelection().removeAllRanges();
  },
  "!visit": (id, button) => {
    const target = button.getRootNode().getElementById(id);
    target.scrollIntoView();
    target.focus({ preventScroll: true });
  },
  "!svg": (name, button, view) => save(figureAsSvg(button.closest(".panel"), view), name),
  "!png": async (name, button, view) => save(await asPng(figureAsSvg(button.closest(".panel"), view)), name),
  "!csv": ([name, text]) => save(new Blob(["\ufeff", text], { type: "text/csv" }), name),
};
