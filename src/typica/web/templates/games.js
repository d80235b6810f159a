const tabs = [...byId("games").children];
let state;

const next = (view) => inTurn(async () => draw(await view()));

function element(tag, text, className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

function play(action) {
  const game = state.game;
  next(() => (state.game === game ? ask("move", { game, turn: state.turn, action }) : state));
}

function moveButton(move, action) {
  const button = element("button", move, "act choice");
  if (action < 9) button.append(element("kbd", action + 1));
  button.onclick = () => play(action);
  return button;
}

function draw(view) {
  if (view.game !== state?.game) byId("moves").replaceChildren(...view.moves.map(moveButton));
  state = view;
  const over = view.turn >= view.cycles;
  const ending = view.finished.every(Boolean) ? "You have finished every game. Thank you." : "This game is finished. Choose another above.";
  tabs.forEach((tab, place) => {
    tab.setAttribute("aria-pressed", place === view.game);
    tab.classList.toggle("finished", view.finished[place]);
  });
  for (const button of byId("moves").children) button.disabled = over;
  byId("title").textContent = view.title;
  byId("rules").textContent = view.rules;
  byId("sight").textContent = over ? ending : view.sight;
  byId("progress").value = view.turn / view.cycles;
  const half = view.turn < Math.floor(view.cycles / 2) ? "practice" : "scored";
  byId("place").textContent = over ? `All ${view.cycles} moves made` : `Move ${view.turn + 1} of ${view.cycles} (${half})`;
  byId("total").textContent = `Total ${view.total}`;
  byId("log").replaceChildren(...view.log.map((cells) => {
    const row = element("tr", "");
    row.append(...cells.map((cell) => element("td", cell)));
    return row;
  }));
}

tabs.forEach((tab, place) => (tab.onclick = () => next(() => ask(`game?place=${place}`))));
document.addEventListener("keydown", (event) => {
  if (!state || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  const arrow = event.key.startsWith("Arrow") ? state.moves.indexOf(event.key.slice(5).toLowerCase()) : -1;
  const button = byId("moves").children[/^[1-9]$/.test(event.key) ? event.key - 1 : arrow];
  if (!button) return;
  event.preventDefault();
  button.click();
});
next(() => ask("game"));
