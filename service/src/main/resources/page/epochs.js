// A job's newest epochs, each with its phases on one time scale.

import { badge, byId, cell, element, number, showRows } from "./dom.js";
import { ago, count, millis } from "./units.js";

export const MOST_EPOCHS = 8;

export function showEpochs(job, epochs) {
  byId("history").hidden = !job;
  byId("history-job").textContent = job?.name ?? "";
  byId("job-cause").textContent = job?.state === "failed" || job?.state === "starting" ? (job.cause ?? "") : "";
  const scale = Math.max(1, ...epochs.map(length));
  showRows(byId("epochs"), epochs.map((epoch) => row(epoch, scale)));
}

/** Replication and the flush both begin when the capture ends. */
function phases(epoch) {
  const { pausing = 0, capturing = 0 } = epoch.millis;
  const starts = { pausing: 0, capturing: pausing, replicating: pausing + capturing, flushing: pausing + capturing };
  return Object.entries(epoch.millis).map(([name, took]) => ({ name, start: starts[name], took }));
}

const length = (epoch) => Math.max(0, ...phases(epoch).map(({ start, took }) => start + took));

function row(epoch, scale) {
  const percent = (time) => `${((100 * time) / scale).toFixed(1)}%`;
  const bars = phases(epoch).map(({ name, start, took }) =>
    element("i", { class: name, title: `${name}: ${millis(took)}`, style: { left: percent(start), width: percent(took) } }),
  );
  const trouble = epoch.cause && (epoch.state !== "dropped" || epoch.damaged);
  return element(
    "tr",
    {},
    cell(count(epoch.epoch)),
    cell(badge(epoch.state), ...["pinned", "damaged", "abandoned"].filter((mark) => epoch[mark]).map(badge)),
    cell(`${ago(epoch.startedAt)}, by ${epoch.trigger}`),
    number(count(epoch.step)),
    number(`${epoch.captured} of ${epoch.ranks}`),
    cell(
      epoch.state === "failed" ? null : element("div", { class: "timeline" }, ...bars),
      trouble ? element("p", { class: "cause" }, epoch.cause) : null,
    ),
    number(epoch.state === "failed" ? "–" : millis(length(epoch))),
  );
}
