// What the page knows. Whoever changes it calls `changed`, and the next frame draws it.
import { get, request } from "./api.js";

const TRAIL_POSITIONS = 30;
const COLOURS = ["#1d5fd6", "#d9480f", "#9c36b5", "#0b7285", "#c2255c", "#5c7f0d"];

export const state = {
  tab: null,
  floor: null,
  isOnline: false,
  info: null,
  model: null,
  training: { status: "idle" },
  site: { plans: [], points: [], walk_points: [] },
  images: new Map(), // by floor: { blob, url }
  devices: new Map(),
  draft: null, // a plan that is being scaled
  suggestions: [],
  heat: [],
};

export const renderers = [];
let isQueued = false;

export function changed(fields = {}) {
  Object.assign(state, fields);
  if (isQueued) return;
  isQueued = true;
  requestAnimationFrame(() => {
    isQueued = false;
    for (const render of renderers) render();
  });
}

export const onFloor = (things) => things.filter((thing) => thing.x !== null && thing.floor === state.floor);
export const currentPlan = () => state.site.plans.find((plan) => plan.floor === state.floor);
export const silence = (device) => (performance.now() - device.heardAt) / 1000;

/** From the top down. */
export function floors() {
  const { plans, points, walk_points } = state.site;
  const placed = [...plans, ...points, ...walk_points].filter((thing) => thing.x !== null);
  return [...new Set(placed.map((thing) => thing.floor))].sort((a, b) => (b ?? -Infinity) - (a ?? -Infinity));
}

export function updateDevice(news) {
  const { position } = news;
  const colour = COLOURS[state.devices.size % COLOURS.length];
  const device = state.devices.get(position.device) ?? { name: position.device, colour, trail: [] };
  const heardAt = performance.now() - news.silent_s * 1000;
  if (position.x === null || heardAt - device.heardAt > 60_000) device.trail = [];
  if (position.x !== null && position.time_ms !== device.trail.at(-1)?.time_ms) {
    device.trail = [...device.trail.slice(-TRAIL_POSITIONS), position];
    device.glide = { from: device.shown ?? position, at: performance.now() };
  }
  state.devices.set(device.name, Object.assign(device, news, { heardAt }));
  changed();
}

export async function loadSite() {
  const [site, info] = await Promise.all([get("map"), get("info")]);
  if (JSON.stringify(site.plans) !== JSON.stringify(state.site.plans)) forgetImages();
  changed({ site, info });
  if (!floors().includes(state.floor)) changed({ floor: floors().at(-1) ?? null });
  await loadImage();
}

export async function loadImage() {
  const { floor } = state;
  if (!currentPlan() || state.images.has(floor)) return;
  const blob = await (await request("GET", "plan", { query: [["floor", floor]] })).blob();
  state.images.set(floor, { blob, url: URL.createObjectURL(blob) });
  changed();
}

export function forgetImages() {
  for (const image of state.images.values()) URL.revokeObjectURL(image.url);
  state.images.clear();
}
