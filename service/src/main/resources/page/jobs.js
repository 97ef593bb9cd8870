// The table of jobs, those at risk first.

import { badge, byId, cell, element, number, shortlist, showRows } from "./dom.js";
import { ago, bytes, count, seconds, secondsSince } from "./units.js";

const MOST_SHOWN = 50;

export const isLive = (job) => job.unsavedSince !== undefined;

/** By the rule of the alert BelayCheckpointTooOld. */
export const isAtRisk = (job) =>
  isLive(job) && secondsSince(job.unsavedSince) > (job.interval ? Math.max(3 * seconds(job.interval), 600) : 4 * 3600);

const urgency = (job) => (isAtRisk(job) ? 3 : isLive(job) ? 2 : job.state === "failed" ? 1 : 0);

export const byUrgency = (jobs) => jobs.toSorted((one, other) => urgency(other) - urgency(one));

export function showJobs(jobs, chosen, mayAct) {
  showRows(byId("jobs"), shortlist(jobs, "job", MOST_SHOWN).map((job) => row(job, job === chosen, mayAct)));
}

function row(job, chosen, mayAct) {
  const safe = job.lastCommitted;
  const action = (name, label, possible) => element("button", { "data-action": name, disabled: !possible }, label);
  return element(
    "tr",
    { "data-job": job.name, "aria-current": chosen },
    cell(element("button", { class: "name" }, job.name)),
    cell(badge(job.state), isAtRisk(job) ? element("span", { class: "badge failed" }, "at risk") : null),
    number(isLive(job) ? `${job.attached} of ${job.ranks}` : count(job.ranks)),
    number(element("strong", {}, safe ? ago(safe.startedAt) : "none")),
    number(job.lastDurable ? ago(job.lastDurable.startedAt) : "none"),
    number(count(safe?.step)),
    number(safe ? bytes(safe.bytes) : "–"),
    number(
      ...(mayAct ? [action("checkpoints", "Checkpoint", isLive(job)), action("restarts", "Restart", isLive(job) && safe !== undefined)] : []),
    ),
  );
}
