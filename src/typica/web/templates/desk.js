const [choices, fields] = [all("[data-choice]"), all("#controls input")];
let card;

function draw(next) {
  card = next;
  show(byId("card"), card.html);
  const judged = Object.values(card.tally).reduce((sum, count) => sum + count, 0);
  byId("progress").value = judged / (card.count || 1);
  byId("place").textContent = card.item === null ? `${judged} of ${card.count} judged` : `${card.position + 1} of ${card.count}`;
  byId("tally").textContent = choices.map((button) => `${button.firstChild.data}: ${card.tally[button.dataset.choice] ?? 0}`).join(" · ");
  for (const button of choices) {
    button.disabled = card.item === null;
    button.setAttribute("aria-pressed", button.dataset.choice === card.choice);
  }
  for (const field of fields) field.value = card.fields[field.name] ?? "";
  scrollTo(0, 0);
}

for (const button of choices) button.addEventListener("click", () => inTurn(async () => {
  if (card.item === null) return;
  const given = fields.filter((field) => field.value).map((field) => [field.name, field.type === "number" ? +field.value : field.value]);
  draw(await ask("verdict", { item: card.item, choice: button.dataset.choice, fields: Object.fromEntries(given) }));
  show(byId("outcome"), "");
}));

for (const button of all("[data-step]")) button.addEventListener("click", () => inTurn(async () => {
  draw(await ask(`card?position=${card.position + +button.dataset.step}`));
}));

byId("undo")?.addEventListener("click", () => inTurn(async () => draw(await ask("undo", {}))));

for (const button of all("[data-action]")) button.addEventListener("click", () => inTurn(async () => {
  button.disabled = true;
  byId("outcome").textContent = "Working…";
  let html = "";
  try {
    ({ html } = await ask(`actions/${button.dataset.action}`, {}));
  } finally {
    show(byId("outcome"), html);
    button.disabled = false;
  }
}));

document.addEventListener("keydown", (event) => {
  if (event.target.matches("input, textarea")) {
    if (["Enter", "Escape"].includes(event.key)) event.target.blur();
    return;
  }
  const key = event.key.toLowerCase();
  const button = all("[data-key]").find((candidate) => candidate.dataset.key === key);
  const chord = event.altKey || ((event.ctrlKey || event.metaKey) && key !== "z");
  if (!button || chord) return;
  event.preventDefault();
  if (!event.repeat || button.dataset.step) button.click();  // A held key must not judge unseen items.
});

inTurn(async () => draw(await ask("card")));
