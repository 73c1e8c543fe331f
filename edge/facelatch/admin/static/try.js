// Shows the door's prompts and its decision large, in place of the lights on a real door.
import { keepLive, say } from "./api.js";
import { showCamera } from "./viewer.js";

const DECISION_MS = 4000;
const ARROWS = { turn_left: "back", turn_right: "next" };
const verdict = document.querySelector("#verdict");
let ending;

function show(tone, picture, title, words = "") {
  clearTimeout(ending);
  verdict.className = `verdict ${tone}`;
  for (const icon of verdict.querySelectorAll("[data-picture]")) icon.hidden = icon.dataset.picture !== picture;
  say(verdict.querySelector("h2"), title);
  say(verdict.querySelector("p"), words);
  ending = tone === "plain" ? null : setTimeout(wait, DECISION_MS);
}

const wait = () => show("plain", "face", "Look at the camera");

showCamera(() => {});
keepLive(({ event, reason, person, explanation }) => {
  if (event === "unlocked") show("good", "unlocked", "Unlocked", person ? `Welcome, ${person}` : "");
  else if (event === "would_unlock") show("good", "unlocked", "Would unlock", "A dry run or a test is holding the lock shut");
  else if (reason === "second_factor_needed" && person) show("good", "face", `Accepted as ${person}`, explanation);
  else if (event === "denied") show("bad", "cross", "Refused", explanation);
  else if (event === "prompt" && reason !== "prompt_ended") show("plain", ARROWS[reason] ?? "face", explanation);
  else if (event === "prompt" && !ending) wait();
});
