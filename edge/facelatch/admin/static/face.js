// Enrols a face, at the door's camera or from photos.
import { call, counted, element, notice, refresh, verdictRow } from "./api.js";
import { showCamera } from "./viewer.js";

const [terms, sitting, outcome, finish, choices] = ["terms", "sitting", "outcome", "finish", "choices"].map((id) => document.getElementById(id));

function photoList(photos) {
  const rows = photos.map(({ name, reason, message, kept }) =>
    verdictRow(name, reason ? message : "", ...(reason ? ["warn", "Refused"] : kept ? ["good", "Used"] : ["plain", "Not used"])),
  );
  return element("div", "card", element("ul", "rows", ...rows));
}

function onSubmit(id, request, listPhotos) {
  const form = document.getElementById(id);
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (form.ariaBusy === "true" || !terms.reportValidity()) return;
    form.ariaBusy = "true";
    outcome.replaceChildren();
    const result = await request(form, new FormData(terms)).catch((error) => error);
    const saved = !(result instanceof Error);
    outcome.append(
      saved ? notice("good", `Saved. The door knows ${counted(result.person.looks, "look")} of ${result.person.name}.`) : notice("bad", result.message),
      ...(result.warnings ?? []).map((warning) => notice("warn", warning)),
    );
    if (result.reason === "already_enrolled") document.querySelector("#twin").hidden = false;
    if (listPhotos && result.photos?.length) outcome.append(photoList(result.photos));
    [form.ariaBusy, sitting.hidden, choices.hidden, finish.hidden] = ["false", true, saved, !saved];
    outcome.focus();
    refresh().catch(() => {});
  });
}

onSubmit("from-photos", (form, fields) => {
  for (const photo of form.elements.photos.files) fields.append("photos", photo);
  return call("POST", form.dataset.path, fields);
}, true);

onSubmit("at-door", (form, fields) => {
  const bar = Object.assign(sitting.querySelector("progress"), { value: 0 });
  [sitting.hidden, choices.hidden] = [false, true];
  scrollTo(0, 0);
  showCamera((picture) => {
    if (picture?.enrolment) Object.assign(bar, { max: picture.enrolment.need, value: picture.enrolment.have });
    return picture?.enrolment?.prompt;
  }, () => !sitting.hidden);
  return call("POST", form.dataset.path, Object.fromEntries(fields));
}, false);
