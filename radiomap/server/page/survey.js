// The Survey tab: tap where you stand, or along a walk.
import { get, post } from "./api.js";
import { $, attempt, coordinates, counted, html, showList, toast } from "./dom.js";
import { changed, onFloor, silence, state, updateDevice } from "./state.js";
import { view } from "./view.js";

const SNAP_PX = 8;
const STALE_SCANS = 8;
const SILENT_S = 15;

const chosen = () => state.devices.get($("survey-device").value);
const act = async (action, body = {}) => updateDevice(await post(`survey/${action}`, { device: chosen().name, ...body }));

$("survey-stop").onclick = attempt(() => act("stop"));
$("survey-undo").onclick = attempt(async () => {
  await act("undo");
  toast("Undone. Its scans are retracted.");
});
$("survey-device").onchange = ({ target }) => {
  localStorage.setItem("radiomap-device", target.value);
  changed();
};
$("mode-point").onchange = $("mode-walk").onchange = attempt(async () => {
  if (chosen()?.survey) await act("stop");
  changed();
});

/** A tap on a surveyed point adds to it. */
function snapped(tap) {
  const pixels = (point) => Math.hypot(point.x - tap.x, point.y - tap.y) * view.scale;
  const [near] = onFloor(state.site.points).filter((point) => pixels(point) < Math.min(SNAP_PX, view.scale / 2));
  return near ?? { x: +tap.x.toFixed(2), y: +tap.y.toFixed(2) };
}

function instruction(survey) {
  const { mode, marks, scans, wanted } = survey ?? { mode: "idle", marks: [] };
  if (mode === "point") return `Stand still: ${scans} of ${counted(wanted, "scan")}`;
  if (mode === "walk") return `Tap at each turn: ${counted(scans, "scan")} placed`;
  const next = $("mode-walk").checked ? "Tap the walk's start." : "Tap where you stand.";
  if (!marks.length) return next;
  return `Saved ${counted(scans, "scan")}. ${next}`;
}

function warning(device) {
  if (!device) return "";
  if (silence(device) > SILENT_S) return `No scan has come for ${Math.round(silence(device))} s. Is the scanner running, and not throttled?`;
  if (device.repeats < STALE_SCANS) return "";
  return "The scans are old or empty, and do not count. Turn on location, and turn off Settings > Developer options > Wi-Fi scan throttling.";
}

/** Among several scanners the user must choose: a guess would label someone else's scans. */
function showDevices() {
  const [names, remembered] = [[...state.devices.keys()], localStorage.getItem("radiomap-device")];
  const wanted = names.length === 1 ? names[0] : names.includes(remembered) ? remembered : "";
  showList($("survey-device"), wanted ? names : ["", ...names], (name) =>
    Object.assign(html("option", { value: name }, name || "Choose"), { selected: name === wanted }));
}

let lastStep;

export const survey = {
  takesTaps: () => Boolean(chosen()),

  async tap(tap) {
    localStorage.setItem("radiomap-device", chosen().name);
    const { x, y, place } = snapped(tap);
    const point = { x, y, floor: state.floor };
    if ($("mode-walk").checked) return act("waypoint", point);
    // A stray touch must not move the label while the surveyor stands still.
    if (chosen().survey?.mode === "point") {
      return toast(`Still scanning at ${coordinates(...chosen().survey.marks[0])}. Stop or Undo first.`);
    }
    if (!$("survey-count").reportValidity()) return;
    const count = $("survey-count").valueAsNumber || 20;
    await act("point", { ...point, count, place: $("survey-place").value.trim() || place || null });
  },

  async refresh() {
    // They take a pass over the whole survey, so they wait for a pause.
    if ((chosen()?.survey?.mode ?? "idle") === "idle") changed({ suggestions: await get("suggestions") });
  },

  render() {
    showDevices();
    const device = chosen();
    $("survey-tools").hidden = !state.devices.size;
    $("survey-key").hidden = !state.info?.scans;
    const { mode = "idle", scans = 0, wanted, can_undo } = device?.survey ?? {};
    if (mode !== "idle" && mode !== lastStep) $(`mode-${mode}`).checked = true;
    if (lastStep === "point" && mode === "idle" && scans === wanted) navigator.vibrate?.(200);
    lastStep = mode;
    $("survey-step").textContent = device ? instruction(device.survey) : "Choose the scanner that you carry.";
    Object.assign($("survey-progress"), { max: wanted ?? 1, value: wanted ? scans : 0 });
    Object.assign($("survey-warning"), { textContent: warning(device), hidden: !warning(device) });
    $("survey-undo").disabled = !can_undo;
    Object.assign($("survey-stop"), { disabled: mode === "idle", textContent: $("mode-walk").checked ? "Finish" : "Stop" });
    for (const field of document.querySelectorAll(".for-point")) field.hidden = $("mode-walk").checked;
  },
};
