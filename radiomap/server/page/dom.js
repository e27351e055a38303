// Building the page. Nothing here parses markup, so names stay text.

export const $ = (id) => document.getElementById(id);

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node[name] = attempt(value);
    else if (name === "color") node.style.color = value;
    else node.setAttribute(name, value);
  }
  node.append(...children.filter((child) => child || child === 0));
  return node;
}

export const html = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);
export const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const shown = new WeakMap();

/** Rebuild a list only when its data has changed: replacing it would close a menu or swallow a tap. */
export function showList(node, items, build) {
  const key = JSON.stringify(items);
  if (shown.get(node) !== key) node.replaceChildren(...items.map(build));
  shown.set(node, key);
}

let toastTimer;

export function toast(text) {
  Object.assign($("toast"), { textContent: text, hidden: false });
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => ($("toast").hidden = true), 5000);
}

/** A handler whose failure the user gets to see. */
export const attempt = (action) => async (...words) => {
  try {
    await action(...words);
  } catch (error) {
    toast(error.message);
  }
};

export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
export const coordinates = (x, y) => `(${x.toFixed(1)}, ${y.toFixed(1)})`;
