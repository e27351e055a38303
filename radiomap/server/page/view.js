// Panning and zooming. The world is in metres with y up; the screen is in pixels with y down.
import { $ } from "./dom.js";
import { changed } from "./state.js";

const TAP_SLOP_PX = 8;
const map = $("map");
const pointers = new Map();
let press = null;

/** (x, y) is the world's point at the middle of the map. Until the user moves it, the view fits the site. */
export const view = { x: 0, y: 0, scale: 20, width: 0, height: 0, isFitted: true, onTap() {} };

export const toScreen = ({ x, y }) => [
  view.width / 2 + (x - view.x) * view.scale,
  view.height / 2 - (y - view.y) * view.scale,
];
export const toWorld = (left, top) => ({
  x: view.x + (left - view.width / 2) / view.scale,
  y: view.y - (top - view.height / 2) / view.scale,
});

export function fit(points) {
  const range = (axis) => points.reduce(([a, b], p) => [Math.min(a, p[axis]), Math.max(b, p[axis])], [Infinity, -Infinity]);
  const [[west, east], [south, north]] = [range("x"), range("y")];
  // The margins above and below leave room for the buttons.
  const scale = Math.min((view.width - 24) / (east - west), Math.max(view.height - 104, view.height / 2) / (north - south));
  Object.assign(view, { x: (west + east) / 2, y: (south + north) / 2, scale: Math.max(scale, 1e-3) });
}

export function refit() {
  view.isFitted = true;
  changed();
}

export function centre({ x, y }) {
  Object.assign(view, { x, y, isFitted: false });
  changed();
}

/** Zoom by `factor`, and bring the point that was at `from` on the screen to `to`. */
function move(from, to, factor) {
  const held = toWorld(...from);
  view.scale = Math.min(Math.max(view.scale * factor, 0.02), 1000);
  const now = toWorld(...to);
  centre({ x: view.x + held.x - now.x, y: view.y + held.y - now.y });
}

const middle = () => [view.width / 2, view.height / 2];
const zoom = (factor) => move(middle(), middle(), factor);
const pan = (right, down) => move([right * 40, down * 40], [0, 0], 1);

function where(event) {
  const box = map.getBoundingClientRect();
  return [event.clientX - box.left, event.clientY - box.top];
}

function grip() {
  const [a, b = a] = pointers.values();
  return { at: [(a[0] + b[0]) / 2, (a[1] + b[1]) / 2], span: Math.hypot(a[0] - b[0], a[1] - b[1]) || 1 };
}

map.onpointerdown = (event) => {
  if (event.button) return;
  map.setPointerCapture(event.pointerId);
  pointers.set(event.pointerId, where(event));
  press = pointers.size === 1 ? where(event) : null;
};
map.onpointermove = (event) => {
  const [left, top] = where(event);
  if (!pointers.has(event.pointerId) || (press && Math.hypot(left - press[0], top - press[1]) < TAP_SLOP_PX)) return;
  const before = grip();
  pointers.set(event.pointerId, [left, top]);
  press = null;
  move(before.at, grip().at, grip().span / before.span);
};
map.onpointerup = map.onpointercancel = (event) => {
  if (pointers.delete(event.pointerId) && press && event.type === "pointerup") view.onTap(toWorld(...press));
  press = null;
};
map.addEventListener("wheel", (event) => {
  event.preventDefault();
  move(where(event), where(event), Math.exp(-event.deltaY * (event.deltaMode || event.ctrlKey ? 0.02 : 0.002)));
}, { passive: false });

const KEYS = {
  ArrowLeft: () => pan(-1, 0),
  ArrowRight: () => pan(1, 0),
  ArrowUp: () => pan(0, -1),
  ArrowDown: () => pan(0, 1),
  "+": () => zoom(1.5),
  "-": () => zoom(1 / 1.5),
  Enter: () => view.onTap(toWorld(...middle())),
};
map.onkeydown = (event) => void KEYS[event.key]?.();
$("zoom-in").onclick = KEYS["+"];
$("zoom-out").onclick = KEYS["-"];
$("zoom-fit").onclick = refit;

new ResizeObserver(([{ contentRect }]) => {
  Object.assign(view, { width: contentRect.width, height: contentRect.height });
  changed();
}).observe(map.parentNode);
