for (const choice of document.querySelectorAll("#filters select")) {
  choice.addEventListener("change", () => choice.form.requestSubmit());
}

document.querySelector("#everyone")?.addEventListener("change", ({ target }) => {
  for (const box of document.getElementsByName("people[]")) box.checked = target.checked;
});
