// Imports many people, or syncs with a list: first as a preview that saves nothing, then for real.
import { call, counted, element, notice, say, tick, verdictRow } from "./api.js";

const part = (id) => document.getElementById(id);
const bar = document.querySelector("progress");
const PHOTO = /\.(avif|bmp|gif|hei[cf]|jfif|jpe?g?|pgm|png|pnm|ppm|tiff?|webp)$/i;
const HIDDEN = /(^|\/)(\.|__MACOSX|@eaDir|\$RECYCLE\.BIN)/;
const ROWS_AT_ONCE = 200;
const people = (count) => counted(count, "person", "people");

// What can become of a person, in the order of the list: the tone, then the words before and after saving.
const VERDICTS = {
  unknown: ["bad", "Not known", "Not known"],
  refused: ["warn", "Left out", "Left out"],
  updated: ["good", "To update", "Updated"],
  added: ["good", "Ready", "Added"],
  unchanged: ["plain", "Here already", "Here already"],
};

// The author's answers about the spreadsheet's columns.
const answers = {};

function post(path, form, values, photos = []) {
  const body = new FormData();
  for (const [name, value] of Object.entries({ group: form.elements.group?.value ?? "", ...values })) body.append(name, value);
  for (const photo of photos) body.append("photos", photo, photo.name);
  return call("POST", `/api/imports/${path}`, body);
}

const postSheet = (path, form, values) => post(path, form, { file: form.elements.file.files[0], answers: JSON.stringify(answers), ...values });

// Without an answer from the door itself, a request may have been carried out all the same.
const mayBeSaved = (error) => error.status === undefined || error.status >= 500;

// Each of the three jobs gives what to show: a `title`, `rows`, and `warnings`. A preview may
// add `questions`, a `caution` to be ticked, and the `action` that saves it with its `details`.
async function importSheet(form, preview) {
  const sheet = await postSheet("spreadsheet", form, { add: form.elements.mode.value === "add", preview });
  return { ...importReport(sheet.people, preview), ...sheetNotes(sheet) };
}

// One request a person, so that a folder may be of any size.
async function importFolder(form, preview) {
  const folders = photosByPerson(form.elements.folder.files);
  if (!folders.size) throw new Error("This folder has no subfolders. Choose the one that holds a subfolder for each person.");
  Object.assign(bar, { max: folders.size, value: 0 });
  const outcomes = [];
  for (const name of [...folders.keys()].sort(new Intl.Collator([], { numeric: true }).compare)) {
    const values = { name, consent: form.elements.consent.value, add: form.elements.add.checked, preview };
    const failed = (error) => ({ name, message: error.message, effect: !preview && mayBeSaved(error) ? "unknown" : null });
    const photos = folders.get(name);
    outcomes.push(photos.length ? await post("photos", form, values, photos).catch(failed) : { name, message: "The folder holds no photos" });
    bar.value += 1;
  }
  const warnings = await call("GET", `/api/roster-warnings?more=${preview ? folders.size : 0}`).catch(() => []);
  return { ...importReport(outcomes, preview), warnings };
}

async function syncSheet(form, preview, details) {
  const plan = await postSheet("sync", form, { preview, ...details });
  const problems = plan.problems.map(({ name, row, message }) => [name || "No name", describe(row, [message]), "bad", "Mend"]);
  return {
    title: problems.length ? `${counted(problems.length, "row")} to mend before anything can be saved` : `${plan.saved ? "Saved" : "To save"}: ${plan.summary}`,
    rows: [...problems, ...plan.changes.map(changeRow)],
    caution: plan.caution,
    action: !problems.length && (plan.changes.length ? `Save ${counted(plan.changes.length, "change")}` : "Save"),
    details: { expected: plan.digest, shut_out: plan.shut_out },
    ...sheetNotes(plan),
  };
}

function photosByPerson(files) {
  const folders = new Map();
  for (const file of files) {
    const [, name, ...below] = file.webkitRelativePath.split("/");
    if (!below.length || HIDDEN.test([name, ...below].join("/"))) continue;
    if (!folders.has(name)) folders.set(name, []);
    if (PHOTO.test(file.name)) folders.get(name).push(file);
  }
  return folders;
}

function sheetNotes({ questions, warnings, ignored_columns: ignored }) {
  return { questions, warnings: ignored.length ? [...warnings, `Columns not read: ${ignored.join(", ")}`] : warnings };
}

const describe = (row, words) => [row && `Row ${row}`, ...words].filter(Boolean).join(" · ");

function importReport(outcomes, preview) {
  const verdictOf = ({ effect, present }) => effect ?? (present ? "unchanged" : "refused");
  const [rows, count] = [[], {}];
  for (const [verdict, [tone, before, after]] of Object.entries(VERDICTS)) {
    const theirs = outcomes.filter((outcome) => verdictOf(outcome) === verdict);
    count[verdict] = theirs.length;
    for (const { name, row, enrolled, message, details = [], photos = [], warnings = [] } of theirs) {
      const refused = photos.filter((photo) => photo.reason).map((photo) => `${photo.name}: ${photo.message}`);
      const words = [!enrolled && verdict !== "unchanged" && message, ...details, ...warnings, ...refused];
      rows.push([name || "No name", describe(row, words), tone, preview ? before : after]);
    }
  }
  const others = { updated: preview ? "to update" : "updated", unchanged: "here already", refused: "left out", unknown: "not known" };
  const rest = Object.entries(others).filter(([verdict]) => count[verdict]).map(([verdict, words]) => `${count[verdict]} ${words}`);
  const changing = count.added + count.updated;
  return {
    title: [`${people(count.added)} ${preview ? "ready" : "added"}`, ...rest].join(", "),
    rows,
    action: changing && `Import ${people(changing)}`,
    uncertain: count.unknown > 0,
  };
}

function changeRow({ name, row, change, gives_access: gives, differences }) {
  const words = differences.map(({ what, before, after }) => (before ? `${what}: ${before} → ${after}` : `${what}: ${after}`));
  const verdict = change[0].toUpperCase() + change.slice(1);
  return [name, describe(row, [gives && verdict, ...words]), ...(gives ? ["warn", "Gives access"] : ["plain", verdict])];
}

function questionField({ key, text, choices, blocking }) {
  const options = Object.entries(choices).map(([value, words]) => new Option(words, value));
  const select = Object.assign(element("select", "", new Option("Choose…", ""), ...options), { required: blocking });
  select.onchange = () => (select.value ? (answers[key] = select.value) : delete answers[key]);
  return element("label", "", text, select);
}

// A phone takes seconds to draw thousands of rows, so they come a part at a time.
function showRows(rows) {
  part("outcomes").append(...rows.slice(0, ROWS_AT_ONCE).map((row) => verdictRow(...row)));
  const left = rows.slice(ROWS_AT_ONCE);
  Object.assign(part("more"), { hidden: !left.length, textContent: `Show more (${left.length} left)`, onclick: () => showRows(left) });
}

function onSubmit(form, action) {
  form.onsubmit = (event) => {
    event.preventDefault();
    action();
  };
}

async function run(job, form, preview, details = {}) {
  for (const id of ["choices", "questions", "decide", "finish", "more"]) part(id).hidden = true;
  for (const id of ["outcomes", "notes", "caution"]) part(id).replaceChildren();
  part("preview").hidden = bar.hidden = false;
  bar.removeAttribute("value");
  say(part("tally"), preview ? "Checking…" : "Saving…");
  part("preview").focus();
  const report = await job(form, preview, details).catch((error) => {
    const uncertain = !preview && mayBeSaved(error);
    part("notes").append(notice("bad", error.message));
    return { title: uncertain ? "It is not known what was saved" : "Nothing was saved", uncertain, failed: true };
  });
  bar.hidden = true;
  show(report, preview, (...next) => run(job, form, ...next));
}

function show({ title, rows = [], warnings = [], questions = [], caution, action, details, uncertain, failed }, preview, again) {
  if (preview && questions.length) {
    part("asked").replaceChildren(...questions.map(questionField));
    part("questions").hidden = false;
    onSubmit(part("questions"), () => again(true));
    if (questions.some(({ blocking }) => blocking)) return say(part("tally"), "What does the list mean?");
  }
  say(part("tally"), title);
  if (warnings.length) part("notes").append(notice("warn", warnings.join("\n")));
  showRows(rows);
  if (preview && caution && action) {
    const agreement = tick("sure", "yes", "Shut them out");
    agreement.querySelector("input").required = true;
    part("caution").append(notice("bad", caution), agreement);
  }
  const recheck = !preview && (uncertain || failed);
  Object.assign(part("apply"), { textContent: recheck ? "Check what is left to do" : action, hidden: !(recheck || action) });
  onSubmit(part("decide"), () => (recheck ? again(true) : again(false, details)));
  part(preview || recheck ? "decide" : "finish").hidden = false;
}

const [sheetForm, folderForm] = [part("from-sheet"), part("from-folder")];
onSubmit(sheetForm, () => run(sheetForm.elements.mode.value === "sync" ? syncSheet : importSheet, sheetForm, true));
onSubmit(folderForm, () => run(importFolder, folderForm, true));
