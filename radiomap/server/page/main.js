// Starting the page, and passing the server's events to it.
import { address, get, listen, token } from "./api.js";
import { $, attempt, counted, html, showList, toast } from "./dom.js";
import { drawMap } from "./layers.js";
import { live } from "./live.js";
import { plan } from "./plan.js";
import { signal } from "./signal.js";
import { changed, floors, loadImage, loadSite, renderers, state, updateDevice } from "./state.js";
import { survey } from "./survey.js";
import { train } from "./train.js";
import { view } from "./view.js";

const TABS = { plan, survey, signal, train, live };
const tabButtons = document.querySelectorAll("[data-tab]");
let [isStale, isRefreshing, shownTab, neededScanner] = [false, false, null, null];

/** One refresh at a time, with a rest that grows with its cost, however fast scans arrive. */
const refresh = attempt(async () => {
  isStale = true;
  if (isRefreshing) return;
  isRefreshing = true;
  try {
    while (isStale) {
      isStale = false;
      const started = performance.now();
      await loadSite();
      await TABS[state.tab]?.refresh?.();
      await new Promise((resume) => setTimeout(resume, 300 + 3 * (performance.now() - started)));
    }
  } finally {
    isRefreshing = false;
  }
});

async function catchUp() {
  const [{ model, training }, devices] = await Promise.all([get("status"), get("devices"), loadSite()]);
  for (const device of state.devices.values()) device.survey = null; // A restarted server has forgotten them.
  devices.forEach(updateDevice);
  changed({ model, training, tab: state.tab ?? (model ? "live" : floors().length ? "survey" : "plan") });
}

async function handle(event) {
  switch (event.type) {
    case "open":
      changed({ isOnline: true });
      return catchUp();
    case "closed":
      changed({ isOnline: false });
      return get("status").catch(() => {}); // A refused token looks like any other failure of a websocket.
    case "position":
      return updateDevice(event);
    case "survey":
      updateDevice(event);
      return refresh();
    case "training":
      return changed({ training: event });
    case "model":
      changed({ model: (await get("status")).model });
      return refresh();
    case "data":
      return refresh();
  }
}

function showTab() {
  if (shownTab !== state.tab) {
    TABS[shownTab]?.leave?.();
    shownTab = state.tab;
    $("panels").scrollTop = 0;
    attempt(() => TABS[shownTab].refresh?.())();
  }
  for (const button of tabButtons) {
    button.setAttribute("aria-selected", button.dataset.tab === state.tab);
    $(`${button.dataset.tab}-panel`).hidden = button.dataset.tab !== state.tab;
  }
  TABS[state.tab]?.render();
  $("map").classList.toggle("tappable", Boolean(TABS[state.tab]?.takesTaps?.()));
}

function floorButton([floor, isShown]) {
  const onclick = () => {
    changed({ floor });
    return loadImage();
  };
  const name = floor === null ? "No floor" : `Floor ${floor}`;
  return html("button", { onclick, "aria-pressed": isShown, "aria-label": name, title: name }, floor ?? "–");
}

let floorsOf, knownFloors;

function showFrame() {
  const { info, isOnline, tab, draft } = state;
  Object.assign($("link"), { textContent: isOnline ? "live" : "offline", className: isOnline ? "badge good" : "badge" });
  $("summary").textContent = info?.scans ? `${counted(info.reference_points, "point")} · ${counted(info.scans, "scan")}` : "";
  if (floorsOf !== state.site) [floorsOf, knownFloors] = [state.site, floors()];
  $("floors").hidden = Boolean(draft) || knownFloors.length < 2;
  showList($("floors"), knownFloors.map((floor) => [floor, floor === state.floor]), floorButton);
  const needsScanner = !state.devices.size;
  $("connect").hidden = !(tab === "survey" || tab === "live" || (tab === "plan" && needsScanner && !draft));
  if (neededScanner !== needsScanner) $("connect").open = neededScanner = needsScanner;
  $("panels").classList.toggle("explaining", needsScanner && !$("connect").hidden && $("connect").open && !info?.scans);
}

function showCommands() {
  const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;
  const curl = `curl -sS -H ${quoted(`Authorization: Bearer ${token}`)} --data-binary @- ${quoted(`${address}/api/locate/raw?device=phone`)}`;
  const commands = {
    collect: `radiomap collect --server ${quoted(`${address}/#token=${encodeURIComponent(token)}`)}`,
    termux: `while sleep 1; do termux-wifi-scaninfo | ${curl}; echo; done`,
    address,
    family: token,
  };
  for (const [name, text] of Object.entries(commands)) {
    const button = $(`connect-${name}`);
    button.textContent = text;
    button.onclick = () => {
      // The clipboard API needs HTTPS, which a home network lacks.
      getSelection().selectAllChildren(button);
      if (document.execCommand("copy")) toast("Copied.");
    };
  }
  $("connect-local").hidden = !["localhost", "127.0.0.1", "[::1]"].includes(location.hostname);
}

for (const button of tabButtons) button.onclick = () => changed({ tab: button.dataset.tab });
view.onTap = attempt((point) => TABS[state.tab]?.takesTaps?.() && TABS[state.tab].tap(point));
renderers.push(showTab, showFrame, drawMap);
setInterval(changed, 1000); // for the time since each device's last scan
showCommands();
listen(attempt(handle));
