// Charts of one node's windows, queues and traffic, from the samples that this page has taken.

import { byId, element } from "./dom.js";
import { bytes, count } from "./units.js";

const SAMPLES = 60;
const HEIGHT = 40;

const queue = (title, name, unit = count) => ({
  title,
  value: ({ queues }) => queues[name].depth,
  text: unit,
  note: ({ queues }) => `peak ${unit(queues[name].highWater)}`,
});

const rate = (title, name, unit = count) => ({
  title,
  value: (sample, before) => (1000 * Math.max(0, sample.counters[name] - before.counters[name])) / (sample.at - before.at || 1),
  text: (value) => `${unit(value)}/s`,
  note: ({ counters }) => `${unit(counters[name])} in all`,
});

const CHARTS = [
  rate("Datagrams sent", "datagrams_sent"),
  rate("Reads", "read_bytes", bytes),
  rate("Retransmits", "retransmits"),
  queue("Send window", "send_window"),
  queue("Extension window", "extension_window"),
  queue("Unacked queue", "unacked_queue"),
  queue("Receive window", "receive_window"),
  queue("Paused queue", "paused_queue", bytes),
  queue("Read queue", "read_queue"),
];

let sampled;
let samples = [];

export function showPlane(node) {
  const plane = node?.dataPlane;
  samples = plane && node.name === sampled ? samples.slice(1 - SAMPLES) : [];
  sampled = node?.name;
  byId("plane-node").textContent = sampled ?? "no node";
  byId("plane-fabric").textContent = plane ? `${node.fabric}, round trip ${count(plane.total.roundTripMicros)} µs` : "no answer";
  if (plane) {
    samples.push({ ...plane.total, at: performance.now() });
  }
  byId("charts").replaceChildren(...(plane ? CHARTS.map(draw) : []));
}

function draw(chart) {
  const values = samples.map((sample, index) => chart.value(sample, samples[index - 1] ?? sample));
  const top = Math.max(1, ...values);
  const width = Math.max(1, values.length - 1);
  const line = values.map((value, index) => `${index},${HEIGHT - (0.95 * HEIGHT * value) / top}`).join(" ");
  return element(
    "figure",
    {},
    element("figcaption", {}, chart.title, element("strong", {}, chart.text(values.at(-1)))),
    element(
      "svg",
      { viewBox: `0 0 ${width} ${HEIGHT}`, preserveAspectRatio: "none", "aria-hidden": "true" },
      element("polygon", { points: `0,${HEIGHT} ${line} ${values.length - 1},${HEIGHT}` }),
      element("polyline", { points: line }),
    ),
    element("span", { class: "hint" }, chart.note(samples.at(-1))),
  );
}
