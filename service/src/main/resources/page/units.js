// Numbers as people read them.

import { now } from "./api.js";

const SECONDS = { d: 86400, h: 3600, m: 60, s: 1, ms: 0.001 };

export const count = (value) => (value === undefined ? "–" : Math.round(value).toLocaleString("en"));

export function bytes(value) {
  const power = Math.min(Math.floor(Math.log2(Math.max(value, 1)) / 10), 5);
  const scaled = value / 1024 ** power;
  return `${scaled.toFixed(power > 0 && scaled < 10 ? 1 : 0)} ${["B", "KiB", "MiB", "GiB", "TiB", "PiB"][power]}`;
}

export const millis = (value) => (value < 1000 ? `${value} ms` : `${(value / 1000).toFixed(1)} s`);

export const secondsSince = (instant) => Math.max(0, (now() - Date.parse(instant)) / 1000);

export function ago(instant) {
  const seconds = secondsSince(instant);
  const unit = ["d", "h", "m"].find((name) => seconds >= 2 * SECONDS[name]) ?? "s";
  return `${Math.floor(seconds / SECONDS[unit])} ${unit === "m" ? "min" : unit} ago`;
}

/** Of a duration such as 1h30m. */
export const seconds = (duration) =>
  [...duration.matchAll(/(\d+)(ms|[dhms])/g)].reduce((sum, [, amount, unit]) => sum + amount * SECONDS[unit], 0);
