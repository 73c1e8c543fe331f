import { pause, refresh, revealAnswer, verdictRow, whileShown } from "./api.js";

const VERDICTS = { added: ["good", "Added"], known: ["plain", "Known"], erased: ["bad", "Erased"] };

// The button that joins sends the very code and choice that were previewed.
function offerJoining(preview) {
  const joining = document.querySelector("#joining");
  preview.addEventListener("input", () => (joining.hidden = true));
  preview.addEventListener("answered", ({ detail }) => {
    joining.elements.code.value = preview.elements.code.value;
    joining.elements.discard.checked = preview.elements.discard.checked;
    const rows = detail.people.map(({ name, message, outcome }) => verdictRow(name, message, ...VERDICTS[outcome]));
    joining.querySelector("ul").replaceChildren(...rows);
    joining.querySelector("button").textContent = `Join as ${detail.door}`;
    joining.hidden = false;
  });
}

async function keepDoorsLive() {
  const offline = document.querySelector("#offline");
  for (;;) {
    await pause(1);
    await whileShown();
    offline.hidden = await refresh().then(() => true, () => false);
  }
}

const preview = document.querySelector("#preview");
if (preview) offerJoining(preview);
else keepDoorsLive();
if (document.querySelector("#code")) revealAnswer("code", "code");
