// Drawing the map. Marks are placed in screen pixels, so they keep their size at any zoom.
import { $, svg } from "./dom.js";
import { changed, currentPlan, onFloor, silence, state } from "./state.js";
import { surface } from "./surface.js";
import { fit, toScreen, toWorld, view } from "./view.js";

const FEW_SCANS = 10;
const GLIDE_MS = 700;
const SILENT_S = 30;

const polyline = (points, attributes) => svg("polyline", { points: points.map(toScreen).join(" "), ...attributes });
const at = (point, attributes, ...children) =>
  svg("g", { transform: `translate(${toScreen(point)})`, ...attributes }, ...children);
/** Thousands of discs as one path: a line of no length with round caps. */
const discs = (points, width, attributes) =>
  svg("path", { d: points.map((point) => `M${toScreen(point)}h0`).join(""), "stroke-width": width, ...attributes });

function corners({ width_px, height_px, metres_per_pixel: metres, origin_px: [left, top] }) {
  return [
    { x: -left * metres, y: top * metres },
    { x: (width_px - left) * metres, y: (top - height_px) * metres },
  ];
}

function placed(box) {
  const [[x, y], [right, bottom]] = box.map(toScreen);
  return { x, y, width: right - x, height: bottom - y };
}

function extent(plan) {
  const points = state.draft ? [] : onFloor([...state.site.points, ...state.site.walk_points]);
  if (plan) return [...corners(plan), ...points];
  const padded = points.flatMap(({ x, y }) => [{ x: x - 3, y: y - 3 }, { x: x + 3, y: y + 3 }]);
  return padded.length ? padded : [{ x: 0, y: 0 }, { x: 20, y: 20 }];
}

function drawPlan(plan) {
  const [image, url] = [$("plan"), state.draft?.url ?? state.images.get(state.floor)?.url];
  image.style.display = plan && url ? "" : "none";
  if (!plan || !url) return;
  if (image.getAttribute("href") !== url) image.setAttribute("href", url);
  for (const pair of Object.entries(placed(corners(plan)))) image.setAttribute(...pair);
}

/** The scale bar, and without a plan a grid of the same step. */
function drawScale(hasPlan) {
  const power = 10 ** Math.floor(Math.log10(110 / view.scale));
  const metres = [5, 2, 1].map((digit) => digit * power).find((step) => step * view.scale <= 110.01);
  const [step, corner] = [metres * view.scale, toWorld(0, 0)];
  Object.assign($("scale"), { textContent: `${+metres.toPrecision(1)} m`, hidden: Boolean(state.draft) });
  $("scale").style.width = `${step}px`;
  let [left, top] = toScreen({ x: Math.floor(corner.x / metres) * metres, y: Math.ceil(corner.y / metres) * metres });
  let d = "";
  for (; left < view.width; left += step) d += `M${left} 0V${view.height}`;
  for (; top < view.height; top += step) d += `M0 ${top}H${view.width}`;
  $("grid").replaceChildren(...(hasPlan ? [] : [svg("path", { d })]));
}

function coverage() {
  const [points, size] = [onFloor(state.site.points), Math.min(Math.max(view.scale * 0.4, 5), 11)];
  const walks = Map.groupBy(onFloor(state.site.walk_points), (point) => point.trajectory);
  const isSurveying = state.tab === "survey";
  return [
    ...(isSurveying ? [discs(points, 3 * view.scale, { class: "halo" })] : []),
    ...[...walks.values()].map((walk) => polyline(walk, { class: "walked" })),
    discs(points.filter((point) => point.scans >= FEW_SCANS), size, { class: "full" }),
    discs(points.filter((point) => point.scans < FEW_SCANS), size, { class: "thin" }),
    ...(isSurveying ? onFloor(state.suggestions).map((next) => at(next, {}, svg("circle", { r: 10, class: "next" }))) : []),
  ];
}

function heat() {
  const levels = onFloor(state.heat);
  if (!levels.length) return [];
  const { url, box } = surface(state.heat, state.floor, levels);
  const image = svg("image", { href: url, preserveAspectRatio: "none", ...placed(box) });
  return [image, discs(levels, 3, { class: "sample" })];
}

function taps() {
  if (state.draft) {
    const { ends, origin } = state.draft;
    const zero = at(origin, {}, svg("circle", { r: 4 }), svg("text", { x: 16, y: -9 }, "(0, 0)"));
    return [polyline(ends), ...ends.map((end) => at(end, {}, svg("circle", { r: 6 }))), zero];
  }
  const surveys = [...state.devices.values()].map((device) => device.survey);
  return surveys.filter((survey) => survey && survey.mode !== "idle").flatMap(({ mode, marks, scans, wanted }) => {
    const points = onFloor(marks.map(([x, y, floor]) => ({ x, y, floor })));
    const ring = () => [
      svg("circle", { r: 16, class: "track" }),
      svg("circle", { r: 16, class: "ring", pathLength: wanted, "stroke-dasharray": `${scans} ${wanted}` }),
    ];
    return [polyline(points), ...points.map((point) => at(point, {}, ...(mode === "point" ? ring() : []), svg("circle", { r: 6 })))];
  });
}

function dot(device) {
  const { position, glide, colour } = device;
  const share = Math.min((performance.now() - glide.at) / GLIDE_MS, 1);
  const eased = (name) => position[name] + (glide.from[name] - position[name]) * (1 - share) ** 2;
  device.shown = { x: eased("x"), y: eased("y"), radius: eased("radius") };
  if (share < 1) changed();
  const marks = [
    svg("circle", { r: device.shown.radius * view.scale, class: "radius" }),
    svg("circle", { r: 8, class: "dot" }),
    svg("text", { y: -15 }, device.name.slice(0, 30)),
  ];
  const attributes = { color: colour, class: silence(device) > SILENT_S ? "silent" : "" };
  return svg("g", attributes, polyline([...onFloor(device.trail.slice(0, -1)), device.shown]), at(device.shown, {}, ...marks));
}

let drawnFor = [];

export function drawMap() {
  if (!view.width || !view.height) return;
  const { tab, draft, site, floor } = state;
  const plan = draft?.plan ?? currentPlan();
  if (view.isFitted) fit(extent(plan));
  drawPlan(plan);
  drawScale(Boolean(plan));
  // A gliding dot redraws every frame, and a large survey must not.
  const inputs = [view.x, view.y, view.scale, view.width, view.height, tab, draft, site, floor, state.heat, state.suggestions];
  if (inputs.some((input, index) => input !== drawnFor[index])) {
    $("coverage").replaceChildren(...(draft || tab === "signal" ? [] : coverage()));
    $("coverage").classList.toggle("faint", tab === "live");
    $("heat").replaceChildren(...(tab === "signal" ? heat() : []));
    drawnFor = inputs;
  }
  $("taps").replaceChildren(...taps());
  const here = [...state.devices.values()].filter((device) => onFloor([device.position]).length);
  $("dots").replaceChildren(...(tab === "live" || tab === "train" ? here.map(dot) : []));
}
