// Builds and updates elements. Strings only ever become text nodes and attribute values, never markup.

const SVG = new Set(["svg", "polyline", "polygon"]);

export const byId = (id) => document.getElementById(id);

/** `style` is an object, as the page's content security policy allows no style attribute. */
export function element(tag, { style = {}, ...attributes } = {}, ...children) {
  const made = SVG.has(tag) ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  Object.entries(attributes)
    .filter(([, value]) => value !== false)
    .forEach(([name, value]) => made.setAttribute(name, value));
  Object.assign(made.style, style);
  made.append(...children.filter((child) => child !== null));
  return made;
}

export const cell = (...children) => element("td", {}, ...children);
export const number = (...children) => element("td", { class: "number" }, ...children);
export const badge = (state) => element("span", { class: `badge ${state}` }, state);

/** Replaces only the cells that differ, so that a refresh takes away no focus, selection or click. */
export function showRows(body, rows) {
  rows.forEach((row, index) => {
    const old = body.children[index];
    if (!old) {
      body.append(row);
    } else if (!old.cloneNode().isEqualNode(row.cloneNode())) {
      old.replaceWith(row);
    } else {
      [...row.children].forEach((its, column) => its.isEqualNode(old.children[column]) || old.children[column].replaceWith(its));
    }
  });
  [...body.children].slice(rows.length).forEach((row) => row.remove());
}

/** The first items whose names match a filter box, with a word on the rest. */
export function shortlist(items, kind, most) {
  const wanted = byId(`${kind}-filter`).value.trim().toLowerCase();
  const matching = items.filter((item) => item.name.toLowerCase().includes(wanted));
  byId(`${kind}s-rest`).textContent =
    matching.length === 0 ? `No ${kind}s.` : matching.length > most ? `And ${matching.length - most} more: filter to see them.` : "";
  return matching.slice(0, most);
}
