// Sends every <form data-api="METHOD /path"> to the JSON API.
//   data-confirm  a question to ask first       data-done  words to show afterwards
//   data-then     a page to go to, with {fields} of the answer filled in
//   data-reset    clear the form afterwards     data-body  fields to send besides the form's own, as JSON
//   data-changes  send only the fields that were changed
//   data-version  the version that the form shows; the server refuses it once that is out of date
// A page's own script may listen on the form for "answered".
import { clearProblem, followBanner, refresh, send, settle, showProblem, toast } from "./api.js";

function values(form) {
  const body = {};
  for (const field of form.elements) {
    if (!field.name || field.disabled) continue;
    if (field.name.endsWith("[]")) body[field.name.slice(0, -2)] = new FormData(form).getAll(field.name);
    else if (field.type === "checkbox") body[field.name] = field.checked;
    else if (field.type !== "radio" || field.checked) body[field.name] = field.value || null;
  }
  for (const time of form.querySelectorAll("[data-time-of]")) {
    const day = time.dataset.timeOf;
    if (time.value && !body[day]) throw new Error("Give the day as well as the time, or empty both.");
    if (time.value) body[day] += `T${time.value}`;
  }
  for (const box of form.querySelectorAll("[data-clears]:checked")) body[box.dataset.clears] = null;
  return body;
}

function changedValues(form) {
  const untouched = form.cloneNode(true);
  untouched.reset();
  const before = values(untouched);
  return Object.fromEntries(Object.entries(values(form)).filter(([name, value]) => JSON.stringify(value) !== JSON.stringify(before[name])));
}

function requestBody(form) {
  if (form.enctype === "multipart/form-data") return new FormData(form);
  return { ...JSON.parse(form.dataset.body ?? "{}"), ...("changes" in form.dataset ? changedValues(form) : values(form)) };
}

function confirmed(question, button) {
  const dialog = document.querySelector("#confirm");
  dialog.querySelector("p").textContent = question;
  const yes = dialog.querySelector("[value=yes]");
  yes.textContent = button.textContent.trim();
  yes.className = button.classList.contains("danger") ? "danger" : "primary";
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue === "yes")));
}

async function save(response, name) {
  const href = URL.createObjectURL(await response.blob());
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

async function submit(form) {
  const [method, path] = form.dataset.api.split(" ");
  const response = await send(method, path, method === "GET" ? undefined : requestBody(form), undefined, form.dataset.version);
  delete form.dataset.edited;
  const file = response.headers.get("Content-Disposition")?.match(/filename="(.+)"/);
  if (file) await save(response, file[1]);
  const answer = file || response.status === 204 ? {} : await response.json();
  const answered = new CustomEvent("answered", { detail: answer, bubbles: true, cancelable: true });
  if (!(form.isConnected ? form : document).dispatchEvent(answered)) return;
  const { then, done } = form.dataset;
  if (then) {
    if (done) sessionStorage.setItem("toast", done);
    return location.assign(then.replace(/\{(\w+)\}/g, (_, field) => answer[field]));
  }
  for (const secret of form.querySelectorAll("[type=password]")) secret.value = "";
  if ("reset" in form.dataset) form.reset();
  await refresh();
  if ("live" in form.dataset) form.reset(); // To what was saved.
  if (done) toast(done);
}

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (!form.dataset.api) return;
  event.preventDefault();
  if (form.ariaBusy === "true") return;
  if (form.dataset.confirm && !(await confirmed(form.dataset.confirm, event.submitter))) return;
  clearProblem();
  form.ariaBusy = "true";
  try {
    await submit(form);
  } catch (error) {
    const around = form.closest(".rows, .buttons");
    if (error.status === 412) delete form.dataset.edited;
    // First, so that the error stands beside how things are now.
    if (!error.offline) await refresh().catch(() => {});
    showProblem(error, [around, form, document.querySelector("main > header")].find((place) => place?.isConnected));
  } finally {
    form.ariaBusy = "false";
  }
});

document.addEventListener("input", ({ target }) => {
  if (target.form) target.form.dataset.edited = "";
  clearProblem();
});
document.addEventListener("click", ({ target }) => target.closest("button") && settle(), true);
settle(performance.now()); // The tap before may have been on the page before.

if (document.querySelector("#banner")) followBanner();

const carried = sessionStorage.getItem("toast");
sessionStorage.removeItem("toast");
if (carried) toast(carried);
