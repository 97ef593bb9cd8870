// Signing in, the refresh, and what the buttons do.

import { Refusal, call, first, list, token } from "./api.js";
import { byId, element } from "./dom.js";
import { MOST_EPOCHS, showEpochs } from "./epochs.js";
import { byUrgency, isAtRisk, isLive, showJobs } from "./jobs.js";
import { showNodes } from "./nodes.js";
import { showPlane } from "./plane.js";
import { bytes, count } from "./units.js";

const REFRESH_MS = 1000;
const chosen = {};
let wake = () => {};

async function refresh() {
  const caller = await call("GET", "caller");
  const seesNodes = caller.kind !== "tenant";
  const [jobs, nodes] = await Promise.all([list("jobs").then(byUrgency), seesNodes ? list("nodes") : []]);
  const job = jobs.find(({ name }) => name === chosen.job) ?? jobs[0];
  const node = nodes.find(({ name }) => name === chosen.node) ?? nodes.find(({ state }) => state !== "down");
  const [epochs, plane] = await Promise.all([
    job ? first(MOST_EPOCHS, "jobs", job.name, "checkpoints") : [],
    node && call("GET", "nodes", node.name),
  ]);
  byId("caller").textContent = caller.name === caller.kind ? caller.name : `${caller.name} (${caller.kind})`;
  byId("cluster").hidden = !seesNodes;
  showSummary(jobs, seesNodes ? nodes : null);
  showJobs(jobs, job, caller.kind !== "read-only");
  showEpochs(job, epochs);
  showNodes(nodes, node);
  showPlane(plane);
}

function showSummary(jobs, nodes) {
  const tile = (title, text, alarming = false) =>
    element("div", { class: alarming ? "card alarming" : "card" }, element("dt", {}, title), element("dd", {}, text));
  const atRisk = jobs.filter(isAtRisk).length;
  const up = nodes?.filter(({ state }) => state !== "down");
  byId("summary").replaceChildren(
    tile("Jobs running", count(jobs.filter(isLive).length)),
    tile("Jobs at risk", count(atRisk), atRisk > 0),
    tile("State that is safe", bytes(jobs.reduce((sum, job) => sum + (job.lastCommitted?.bytes ?? 0), 0))),
    ...(nodes ? [tile("Nodes up", `${count(up.length)} of ${count(nodes.length)}`, up.length < nodes.length)] : []),
  );
}

async function cycle() {
  try {
    if (token.get() && !document.hidden) {
      await refresh();
      byId("trouble").textContent = "";
    }
  } catch (error) {
    const refused = error instanceof Refusal;
    byId("trouble").textContent = refused ? error.message : "The coordinator does not answer. What is shown is out of date.";
    if (refused && [401, 403].includes(error.status)) {
      token.clear();
    }
  }
  byId("sign-in").hidden = !!token.get();
  byId("sign-out").hidden = document.querySelector("main").hidden = !token.get();
}

function confirmed(question) {
  const dialog = byId("confirm");
  byId("question").textContent = question;
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((answer) => (dialog.onclose = () => answer(dialog.returnValue === "yes")));
}

async function act(job, action) {
  if (action === "restarts" && !(await confirmed(`${job} rolls back to its newest checkpoint, and its work since then is lost.`))) {
    return;
  }
  byId("notice").textContent = await call("POST", "jobs", job, action).then(
    ({ epoch }) => (epoch ? `Began epoch ${epoch} of ${job}.` : `${job} rolls back.`),
    (error) => `Not done: ${error.message}`,
  );
}

byId("jobs").onclick = async ({ target }) => {
  chosen.job = target.closest("tr").dataset.job;
  if (target.dataset.action) {
    await act(chosen.job, target.dataset.action);
  }
  wake();
};
byId("nodes").onclick = ({ target }) => {
  chosen.node = target.closest("tr").dataset.node;
  wake();
};
byId("sign-in").onsubmit = (event) => {
  event.preventDefault();
  token.set(byId("token").value.trim());
  byId("token").value = "";
  wake();
};
byId("sign-out").onclick = () => {
  token.clear();
  location.reload();
};
byId("job-filter").oninput = byId("node-filter").oninput = document.onvisibilitychange = () => wake();

for (;;) {
  const woken = new Promise((resolve) => (wake = resolve));
  await cycle();
  await Promise.race([woken, new Promise((resolve) => setTimeout(resolve, REFRESH_MS))]);
}
