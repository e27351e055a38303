// The Signal tab: one AP's level at every surveyed position.
import { get } from "./api.js";
import { $, attempt, coordinates, counted, html, showList, toast } from "./dom.js";
import { changed, onFloor, state } from "./state.js";
import { RAMP } from "./surface.js";

const LISTED_APS = 300;
let aps = [];

const title = (ap) => [ap.ssid, ap.name, ap.band_ghz && `${ap.band_ghz} GHz`].filter(Boolean).join(" · ");

async function showHeat() {
  const [menu, filter] = [$("signal-ap"), $("signal-filter").value.trim().toLowerCase()];
  const wanted = menu.value;
  const listed = aps.filter((ap) => title(ap).toLowerCase().includes(filter)).slice(0, LISTED_APS);
  showList(menu, listed.map((ap) => [ap.name, title(ap)]), ([name, text]) =>
    Object.assign(html("option", { value: name }, text), { selected: name === wanted }));
  const ap = menu.value;
  const heat = ap ? await get("heat", { ap }) : [];
  if (ap === menu.value) changed({ heat });
}

$("signal-ap").onchange = $("signal-filter").onchange = attempt(() => {
  changed({ heat: [] });
  return showHeat();
});
$("signal-ramp").style.background = `linear-gradient(to right, ${RAMP.map((rgb) => `rgb(${rgb})`)})`;

export const signal = {
  takesTaps: () => onFloor(state.heat).length > 0,

  tap({ x, y }) {
    const metres = (level) => Math.hypot(level.x - x, level.y - y);
    const near = onFloor(state.heat).reduce((best, level) => (metres(level) < metres(best) ? level : best));
    const level = near.rss_dbm === null ? "never heard" : `${Math.round(near.rss_dbm)} dBm, in ${Math.round(100 * near.share_heard)}% of scans`;
    toast(`At ${coordinates(near.x, near.y)}: ${level}`);
  },

  async refresh() {
    aps = (await get("aps")).filter((ap) => ap.readings && !ap.excluded && !ap.merged_into);
    aps.sort((a, b) => b.readings - a.readings);
    await showHeat();
  },

  render() {
    const heard = onFloor(state.heat).filter((level) => level.rss_dbm !== null).length;
    $("signal-tools").hidden = !aps.length;
    $("signal-search").hidden = aps.length < 20;
    $("signal-about").style.visibility = aps.length && !state.heat.length ? "hidden" : "";
    $("signal-about").textContent = aps.length
      ? `Heard at ${heard.toLocaleString("en")} of ${counted(onFloor(state.heat).length, "position")} on this floor. Tap one for its level.`
      : "Survey some points, and each access point's signal will show here.";
  },
};
