// Talking to the JSON API, and showing what came of it. Text is only ever set as text.

export async function send(method, path, body, signal, version) {
  const headers = { "X-CSRF-Token": document.querySelector("meta[name=csrf]").content };
  if (version) headers["If-Match"] = `"${version}"`;
  if (body && !(body instanceof FormData)) {
    headers["Content-Type"] = "application/json";
    body = JSON.stringify(body);
  }
  const response = await fetch(path, { method, headers, body, signal }).catch(() => {
    throw Object.assign(new Error("The door cannot be reached. Check the connection and try again."), { offline: true });
  });
  if (response.ok) return response;
  if (response.status === 401 && location.pathname !== "/login") location.assign("/login");
  const problem = await response.json().catch(() => ({ message: response.statusText }));
  throw Object.assign(new Error(problem.message), problem, { status: response.status });
}

export const call = async (...request) => (await send(...request)).json();

// For live things: a connection that has died unnoticed must not leave them on the screen.
export const poll = (path) => send("GET", path, undefined, AbortSignal.timeout(10_000));

export const pause = (seconds) => new Promise((resolve) => setTimeout(resolve, seconds * 1000));

// A hidden page asks for nothing, and catches up when it is shown again.
export async function whileShown() {
  while (document.hidden) await new Promise((resolve) => document.addEventListener("visibilitychange", resolve, { once: true }));
}

export function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

export const notice = (tone, text) => element("p", `notice ${tone}`, text);

// A line of a list: a name, some words about it, and a coloured verdict.
export function verdictRow(name, words, tone, verdict) {
  const text = element("div", "", element("b", "", name), element("small", "", words));
  return element("li", "row", text, element("span", `badge ${tone}`, verdict));
}

export function tick(name, value, words) {
  const box = Object.assign(element("input", ""), { type: "checkbox", name, value });
  return element("label", "tick", box, element("span", "", words));
}

export const counted = (number, one, many = `${one}s`) => `${number} ${number === 1 ? one : many}`;

export function toast(text) {
  const words = element("p", "", text);
  document.querySelector("#toast").replaceChildren(words);
  setTimeout(() => words.remove(), 4000);
}

// Screen readers announce every change, so unchanged text is left alone.
export function say(target, text) {
  if (target.textContent !== text) target.textContent = text;
}

// The error on show, and the card that it is about. It goes when it may no longer hold.
let problem = null;

export function clearProblem() {
  problem?.notice.remove();
  problem = null;
}

export function showProblem(error, after) {
  clearProblem();
  problem = { notice: notice("bad", error.message), card: after.closest(".card, main"), offline: error.offline };
  after.after(Object.assign(problem.notice, { id: "problem", role: "alert" }));
  problem.notice.scrollIntoView({ block: "nearest" });
}

const DOUBLE_TAP_MS = 500;
let settling;

// Buttons take no taps for a moment after a tap or a change, since another may by then be under the finger.
export function settle(millisecondsAgo = 0) {
  document.body.classList.add("settling");
  clearTimeout(settling);
  settling = setTimeout(() => document.body.classList.remove("settling"), DOUBLE_TAP_MS - millisecondsAgo);
}

const served = new Map([...document.querySelectorAll("[data-live]")].map((part) => [part.id, part.innerHTML]));
let [asked, shown] = [0, 0];

const parse = (html) => new DOMParser().parseFromString(html, "text/html");

function update(part, fresh) {
  const changed = served.get(part.id) !== fresh.innerHTML;
  // A form that is being filled in keeps its old version, so that saving it is refused.
  if (changed && "edited" in part.dataset) return;
  if (fresh.dataset.version) part.dataset.version = fresh.dataset.version;
  if (!changed) return;
  served.set(part.id, fresh.innerHTML);
  if (problem?.card.contains(part)) clearProblem();
  const focused = part.contains(document.activeElement) && document.activeElement;
  part.replaceChildren(...fresh.childNodes);
  if (part.querySelector("button")) settle();
  if (focused) (document.getElementById(focused.id) ?? part.querySelector("button, a"))?.focus();
}

// Fetch this page again, and swap in those of its live parts that have changed.
export async function refresh() {
  const turn = ++asked;
  const response = await poll(location.href);
  if (response.redirected) return location.assign(response.url);
  const page = parse(await response.text());
  if (turn < shown) return;
  shown = turn;
  if (problem?.offline) clearProblem();
  for (const fresh of page.querySelectorAll("[data-live]")) {
    const part = document.getElementById(fresh.id);
    if (part) update(part, fresh);
  }
}

const BANNER_SECONDS = 3;

// Every page says so while the door is held unlocked, even one that was opened before.
export async function followBanner() {
  for (;;) {
    await pause(BANNER_SECONDS);
    await whileShown();
    const html = await poll("/banner").then((response) => response.text(), () => "");
    const fresh = parse(html).querySelector("#banner");
    if (fresh) update(document.querySelector("#banner"), fresh);
  }
}

// Refresh at each of the door's events, which also go to `hear`, and every few seconds.
export async function keepLive(hear = () => {}) {
  const offline = document.querySelector("#offline");
  for (let after = null; ; ) {
    try {
      await whileShown();
      const batch = await (await poll(after === null ? "/api/events" : `/api/events?after=${after}&wait=3`)).json();
      after = batch.next;
      batch.events.forEach(hear);
      // A prompt must be answered within a second or so, and changes nothing else on a page.
      if (batch.events.length && batch.events.every(({ event }) => event === "prompt")) continue;
      await refresh();
      // The door writes its log a moment after it acts.
      if (batch.events.length) pause(0.5).then(refresh).catch(() => {});
      offline.hidden = true;
    } catch (error) {
      if (error.status === 404) return location.reload();
      offline.hidden = false;
      await pause(2);
    }
  }
}

// Show one field of a form's answer in a place made by the `secret` macro.
export function revealAnswer(placeId, field) {
  const place = document.getElementById(placeId);
  document.addEventListener("submit", () => (place.hidden = true));
  document.addEventListener("answered", ({ detail }) => {
    if (!detail[field]) return;
    place.querySelector("code").textContent = detail[field];
    place.hidden = false;
    place.focus();
  });
}
