import { keepLive, say } from "./api.js";
import { showCamera } from "./viewer.js";

let prompt = "";
let visitBeforeTest = null;

function describe({ live_score: live, relief }) {
  const depth = relief === null ? "" : `The latest face showed a depth of ${relief.toFixed(2)}; a picture shows almost none. `;
  return live === null ? depth : `${depth}By its texture alone, the face scored ${Math.round(100 * live)} of 100 for being live.`;
}

showCamera((picture) => {
  for (const badge of document.querySelector(".hints").children) {
    const hint = picture?.hints[badge.id];
    badge.className = `badge ${hint ? (hint.good ? "good" : "warn") : "plain"}`;
    say(badge, hint?.words ?? badge.id[0].toUpperCase() + badge.id.slice(1));
  }
  const figures = document.querySelector("#figures");
  if (!figures) visitBeforeTest = picture?.visit?.number;
  else if (picture?.visit && picture.visit.number !== visitBeforeTest) {
    say(figures, describe(picture.visit));
    figures.hidden = !figures.textContent;
  }
  return picture?.enrolment?.prompt ?? (picture?.face && prompt);
});

// The door's own prompts take the place of the advice.
keepLive(({ event, reason, explanation }) => {
  prompt = event === "prompt" && reason !== "prompt_ended" ? explanation : "";
});

// The prompts for setting up two cameras are under the picture.
document.querySelector("#pair").addEventListener("submit", () => scrollTo(0, 0));
