import { counted, element, keepLive, notice, revealAnswer, tick } from "./api.js";

for (const again of document.querySelectorAll("[data-repeats]")) {
  const first = again.form.elements[again.dataset.repeats];
  again.form.addEventListener("input", () => again.setCustomValidity(again.value === first.value ? "" : "The two differ."));
}

// A simulated lock has "Face" ticked by default, and saving other ways in would save that too.
document.forms["rules-form"]?.addEventListener("submit", ({ target: form }) => {
  const ways = [...form.querySelectorAll("[type=checkbox][name='entry[]']")];
  const savesFace = ways.some((way) => way.checked !== way.defaultChecked) && form.querySelector("[value=face]").checked;
  form.dataset.confirm = savesFace ? `Let a face alone open the door, with a real lock too? ${form.querySelector("[value=face] + span small").textContent}` : "";
});

function setUpTokens(form) {
  revealAnswer("new-token", "token");
  form.addEventListener("answered", ({ detail }) => {
    const address = document.querySelector("#picture-address");
    address.hidden = form.elements.kind.value !== "picture";
    address.querySelector("code").textContent = `${location.origin}/api/camera.jpg?token=${detail.token}`;
  });
}

const people = (names) => counted(names.length, "person", "people");

// A heading that unfolds to the names, which may be thousands.
function namesList(title, names) {
  const folded = element("details", "names", element("summary", "", `${title}: ${people(names)}`), element("p", "soft", names.join(", ")));
  return names.length ? [Object.assign(folded, { open: names.length <= 20 })] : [];
}

function describePlan(plan) {
  return [
    notice("plain", `This backup was made on ${plan.made_in_words}.`),
    ...namesList("To add", plan.new),
    ...namesList("Already here, and left as they are", plan.present),
    ...plan.clashes.map((clash) => notice("warn", clash)),
    ...Object.entries(plan.removed).map(([key, name]) => tick("bring_back", key, `Bring back ${name}, who was erased`)),
  ];
}

// A restore takes two steps with one form: a look at the plan, then the restore itself.
function setUpRestore(form) {
  function step(path, button, ...shown) {
    form.dataset.api = `POST /api/${path}`;
    form.querySelector("button").textContent = button;
    document.querySelector("#plan").replaceChildren(...shown);
  }
  form.elements.file.addEventListener("change", () => step("restore-plan", "Look inside"));
  form.addEventListener("answered", (event) => {
    event.preventDefault();
    const answer = event.detail;
    if (!answer.people) return step("restore", "Restore", ...describePlan(answer));
    form.reset();
    step("restore-plan", "Look inside", notice("good", [`Restored ${people(answer.people)}.`, ...answer.notes].join("\n")));
  });
}

// A door keeper's page has neither form.
if (document.forms["token-form"]) {
  setUpTokens(document.forms["token-form"]);
  setUpRestore(document.forms["restore-form"]);
  keepLive();
}
