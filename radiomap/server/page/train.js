// The Train tab: training, the models, and the sessions that they learn from.
import { get, post, request } from "./api.js";
import { $, attempt, counted, html, showList } from "./dom.js";
import { changed, state } from "./state.js";

const LISTED = 50;
let [models, imports] = [[], []];

$("train-start").onclick = attempt(async () => changed({ training: await post("training") }));
$("train-cancel").onclick = attempt(() => request("DELETE", "training"));

const row = (title, detail, action) => html("li", {}, html("div", {}, title, html("small", {}, detail)), action);

function modelRow({ name, method, snapshot, active, validation: { mean_m, place_hit } }) {
  const figures = [
    mean_m !== undefined && `mean error ${mean_m.toFixed(1)} m`,
    place_hit !== undefined && `${Math.round(100 * place_hit)}% right places`,
  ];
  const action = active
    ? html("span", { class: "badge good" }, "active")
    : html("button", { onclick: () => post(`models/${name}/use`), "aria-label": `Use ${name}` }, "Use");
  return row(`${name} · ${method} · ${snapshot}`, `Held out: ${figures.filter(Boolean).join(", ")}`, action);
}

function importRow({ id, file, scans, retracted }) {
  const onclick = () => post(`imports/${id}/${retracted ? "restore" : "retract"}`);
  const detail = `${counted(scans, "scan")}${retracted ? ", retracted" : ""}`;
  return row(file, detail, html("button", { onclick }, retracted ? "Restore" : "Retract"));
}

export const train = {
  async refresh() {
    [models, imports] = await Promise.all([get("models"), get("imports")]);
    changed();
  },

  render() {
    const [{ status, message, done, total }, info] = [state.training, state.info];
    const isRunning = status === "running";
    const ready = info?.scans
      ? [counted(info.scans, "scan"), counted(info.reference_points, "point"), counted(info.trajectories, "walk")].join(", ")
      : "Survey some points first.";
    Object.assign($("train-step"), { textContent: message || ready, className: status === "failed" ? "warning" : "lead" });
    Object.assign($("train-progress"), { hidden: !isRunning, max: total || 1, value: done ?? 0 });
    $("train-start").disabled = isRunning || !info?.scans;
    $("train-cancel").hidden = !isRunning;
    $("imports-box").hidden = !imports.length;
    showList($("models"), models.slice(-LISTED).reverse(), modelRow);
    showList($("imports"), imports.filter((each) => each.scans).slice(-LISTED).reverse(), importRow);
  },
};
