// REST, with the token of this tab.

const PATIENCE_MS = 15_000;
let clockOffset = 0;

export const token = {
  get: () => sessionStorage.getItem("token"),
  set: (secret) => sessionStorage.setItem("token", secret),
  clear: () => sessionStorage.removeItem("token"),
};

export class Refusal extends Error {
  constructor(status, detail) {
    super(detail);
    this.status = status;
  }
}

/** The coordinator's time, to the second, so that ages are right in a browser whose clock is not. */
export const now = () => Date.now() + clockOffset;

export const call = async (method, ...segments) => (await send(method, segments)).json();

/** The first items of a listing. */
export const first = async (limit, ...segments) => (await send("GET", segments, { limit })).json();

/** A listing with all its pages. */
export async function list(...segments) {
  const items = [];
  for (let query = { limit: 1000 }; query; ) {
    const response = await send("GET", segments, query);
    items.push(...(await response.json()));
    query = response.headers.get("Link")?.match(/\?([^>]*)>/)?.[1];
  }
  return items;
}

async function send(method, segments, query = {}) {
  const response = await fetch(`api/v1/${segments.map(encodeURIComponent).join("/")}?${new URLSearchParams(query)}`, {
    method,
    headers: { Authorization: `Bearer ${encodeURI(token.get())}` },
    signal: AbortSignal.timeout(PATIENCE_MS),
  });
  const offset = Date.parse(response.headers.get("Date")) - Date.now();
  clockOffset = Math.abs(offset) > 2000 ? offset : 0;
  if (!response.ok) {
    const problem = await response.json().catch(() => ({}));
    throw new Refusal(response.status, problem.detail ?? `HTTP ${response.status}`);
  }
  return response;
}
