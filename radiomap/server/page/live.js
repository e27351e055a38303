// The Live tab: where each device is.
import { $, attempt, coordinates, html, showList } from "./dom.js";
import { changed, loadImage, silence, state } from "./state.js";
import { centre } from "./view.js";

const LISTED = 100;
const UNPLACED = { "no-model": "scanning", outside: "outside the surveyed area", "no-known-aps": "hears no known access point" };
let followed = null;

function whereabouts(device) {
  const { status, x, y, floor, place, radius } = device.position;
  const seconds = silence(device);
  const parts = [
    UNPLACED[status],
    place,
    x !== null && `${coordinates(x, y)} ± ${radius.toFixed(1)} m`,
    floor !== null && `floor ${floor}`,
    seconds > 10 && (seconds < 120 ? `${Math.round(seconds)} s ago` : `${Math.round(seconds / 60)} min ago`),
  ];
  return parts.filter(Boolean).join(" · ");
}

function deviceRow([name, colour, isPlaced, isFollowed]) {
  const onclick = () => {
    followed = isFollowed ? null : name;
    changed();
  };
  const button = isPlaced && html("button", { onclick, class: isFollowed ? "primary" : "", "aria-pressed": isFollowed }, "Follow");
  return html("li", {}, html("i", { color: colour }), html("div", {}, html("b", {}, name), html("small")), button);
}

let followedTo;

function follow() {
  const device = state.devices.get(followed);
  if (!device || device.position.x === null) return;
  if (device.position.floor !== state.floor) {
    changed({ floor: device.position.floor });
    attempt(loadImage)();
  }
  const { x, y } = device.shown ?? device.position;
  if (followedTo !== `${x},${y}`) centre({ x, y });
  followedTo = `${x},${y}`;
}

export const live = {
  render() {
    const devices = [...state.devices.values()].slice(0, LISTED);
    const rows = devices.map(({ name, colour, position }) => [name, colour, position.x !== null, name === followed]);
    showList($("devices"), rows, deviceRow);
    $("devices").querySelectorAll("small").forEach((detail, row) => (detail.textContent = whereabouts(devices[row])));
    $("live-about").className = state.model ? "note" : "lead";
    $("live-about").textContent = state.model
      ? `Located by ${state.model}. A circle holds the true position nine times in ten.`
      : "Survey and train first. Then each scanner shows here as a dot.";
    follow();
  },
};
