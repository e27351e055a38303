// The Plan tab: upload an image, and set its scale by two taps.
import { request } from "./api.js";
import { $, attempt, toast } from "./dom.js";
import { changed, currentPlan, forgetImages, loadSite, state } from "./state.js";
import { refit } from "./view.js";

const MAX_BYTES = 20e6;
// Until its scale is known, a plan is drawn at this one.
const DRAFT_METRES_PER_PIXEL = 0.05;

async function begin(blob, floor, existing) {
  if (blob.size > MAX_BYTES) throw new Error("A plan may have 20 MB. Scale it down.");
  const image = Object.assign(new Image(), { src: URL.createObjectURL(blob) });
  await image.decode().catch(() => Promise.reject(new Error("The plan is not a PNG, JPEG or WebP image.")));
  const [width_px, height_px] = [image.naturalWidth, image.naturalHeight];
  const plan = existing ?? { width_px, height_px, metres_per_pixel: DRAFT_METRES_PER_PIXEL, origin_px: [0, height_px] };
  $("plan-scale").reset();
  changed({ draft: { blob, floor, plan, url: image.src, ends: [], origin: { x: 0, y: 0 } } });
  refit();
}

function end() {
  if (state.draft) URL.revokeObjectURL(state.draft.url);
  changed({ draft: null });
  refit();
}

async function save(event) {
  event.preventDefault();
  const { blob, floor, plan, origin, ends: [a, b] } = state.draft;
  const [metres, [left, top]] = [plan.metres_per_pixel, plan.origin_px];
  const query = [
    ["floor", floor],
    ["metres_per_pixel", (metres * $("plan-metres").valueAsNumber) / Math.hypot(a.x - b.x, a.y - b.y)],
    ["origin_px", left + origin.x / metres],
    ["origin_px", top - origin.y / metres],
  ];
  await request("PUT", "plan", { query, body: blob });
  forgetImages();
  changed({ floor });
  await loadSite();
  end();
  changed({ tab: "survey" });
  toast("The plan is saved.");
}

$("plan-file").onchange = attempt(async ({ target }) => {
  const [[file], floor] = [target.files, $("plan-floor").valueAsNumber];
  target.value = "";
  if (!$("plan-floor").reportValidity() || !file) return;
  await begin(file, Number.isNaN(floor) ? null : floor);
});
$("plan-adjust").onclick = attempt(() => begin(state.images.get(state.floor).blob, state.floor, currentPlan()));
$("plan-scale").onsubmit = attempt(save);
$("plan-cancel").onclick = end;

let shownFloor;

export const plan = {
  takesTaps: () => Boolean(state.draft),
  leave: () => state.draft && end(),

  tap(point) {
    const { draft } = state;
    if ($("plan-origin").checked) draft.origin = point;
    else draft.ends = draft.ends.length === 1 ? [...draft.ends, point] : [point];
    $("plan-origin").checked = false;
    changed();
  },

  render() {
    const [{ draft }, current] = [state, currentPlan()];
    $("plan-choose").hidden = Boolean(draft);
    $("plan-scale").hidden = !draft;
    $("plan-adjust").hidden = !state.images.has(state.floor);
    if (shownFloor !== state.floor) $("plan-floor").value = (shownFloor = state.floor) ?? "";
    const metres = (pixels) => (pixels * current.metres_per_pixel).toFixed(1);
    $("plan-about").textContent = current
      ? `This plan is ${metres(current.width_px)} by ${metres(current.height_px)} m. To add a floor, give its number and upload.`
      : "Start with a floor plan: a PNG, JPEG or WebP image. A photo of the fire escape plan will do.";
    $("plan-step").textContent = [
      "Tap one end of a length you know, such as a long wall.",
      "Now tap its other end.",
      "How long is it? Tap again to start over.",
    ][draft?.ends.length ?? 0];
    $("plan-save").disabled = draft?.ends.length !== 2;
  },
};
