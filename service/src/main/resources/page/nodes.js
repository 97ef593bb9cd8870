// The table of nodes, those that are not up first.

import { badge, byId, cell, element, number, shortlist, showRows } from "./dom.js";
import { bytes, count } from "./units.js";

const MOST_SHOWN = 12;

export function showNodes(nodes, chosen) {
  const inOrder = nodes.toSorted((one, other) => (one.state === "up") - (other.state === "up"));
  showRows(byId("nodes"), shortlist(inOrder, "node", MOST_SHOWN).map((node) => row(node, node === chosen)));
}

function row(node, chosen) {
  const { usedBytes, limitBytes } = node.pool;
  const used = element("i", { style: { width: `${((100 * usedBytes) / limitBytes).toFixed(1)}%` } });
  return element(
    "tr",
    { "data-node": node.name, "aria-current": chosen },
    cell(element("button", { class: "name" }, node.name)),
    cell(badge(node.state)),
    cell(node.domain),
    number(count(node.ranks)),
    cell(element("div", { class: "gauge" }, used), element("span", { class: "hint" }, `${bytes(usedBytes)} of ${bytes(limitBytes)}`)),
  );
}
