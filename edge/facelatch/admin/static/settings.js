import { counted, notice, revealAnswer, tick } from "./api.js";

revealAnswer("new-token", "token");

for (const again of document.querySelectorAll("[data-repeats]")) {
  const first = again.form.elements[again.dataset.repeats];
  again.form.addEventListener("input", () => again.setCustomValidity(again.value === first.value ? "" : "The two differ."));
}

// A restore takes two steps with one form: a look at the plan, then the restore itself.
const restore = document.querySelector("#restore-form");
const people = (names) => counted(names.length, "person", "people");

function step(path, button, ...shown) {
  restore.dataset.api = `POST /api/${path}`;
  restore.querySelector("button").textContent = button;
  document.querySelector("#plan").replaceChildren(...shown);
}

restore.elements.file.addEventListener("change", () => step("restore-plan", "Look inside"));
restore.addEventListener("answered", (event) => {
  event.preventDefault();
  const answer = event.detail;
  if (answer.people) {
    restore.reset();
    return step("restore-plan", "Look inside", notice("good", [`Restored ${people(answer.people)}.`, ...answer.notes].join("\n")));
  }
  const erased = Object.entries(answer.removed).map(([key, name]) => tick("bring_back", key, `Bring back ${name}, who was erased`));
  step("restore", "Restore", notice("plain", `To add: ${people(answer.new)}. Already here and left unchanged: ${people(answer.present)}.`), ...erased);
});
