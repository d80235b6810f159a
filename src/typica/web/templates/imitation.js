const judging = Boolean(byId("decision"));
const panes = all("[data-side]"), boxes = all("#chats input");
const drafts = [...boxes, ...all("#confidence, #reason")];
const POLL_MS = 600, PATIENCE_MS = 10000;
let view, endsAt, refusal = null, busy = false;

// What was typed or chosen but has not reached the server outlives a reload.
const kept = { values: {}, ...JSON.parse(sessionStorage.getItem(location.pathname) ?? "{}") };
function keep() {
  kept.values = Object.fromEntries(drafts.map((field) => [field.id, field.value]));
  sessionStorage.setItem(location.pathname, JSON.stringify(kept));
}
for (const field of drafts) {
  field.value = kept.values[field.id] ?? field.value;
  field.addEventListener("input", () => { keep(); draw(); });
}

// One request at a time, so that an older view never replaces a newer one. A move stays in
// `kept.outbox` until the server has answered; the server ignores it if it comes twice.
async function exchange() {
  if (busy) return;
  busy = true;
  const move = kept.outbox;
  try {
    const response = await request(move?.path ?? "view", move?.body, AbortSignal.timeout(PATIENCE_MS));
    if (response.status >= 500) throw new Error();
    if (response.ok) take(await response.json(), move);
    else refusal = new Error(await response.text());
    if (move) kept.outbox = null;
    complain(refusal);
  } catch {
    complain(new Error("No connection. Nothing is lost, and this page keeps trying."));
    busy = false;
    return;
  }
  busy = false;
  keep();
  draw();
  if (kept.outbox) exchange();
}

function take(next, move) {
  if (move?.path === "say") for (const box of boxes) box.value = "";
  if (next.game !== kept.game) {
    for (const field of drafts) field.value = field.defaultValue;
    Object.assign(kept, { game: next.game, choice: null, early: false });
  }
  if (next.phase !== view?.phase) refusal = null;
  // Waiting is not stored, so after a restart of the server the page joins again.
  if (next.phase === "ready" && view?.phase === "waiting" && next.game === view.game) setTimeout(send, 0, "join", {});
  const end = Date.now() + 1000 * next.seconds;
  if (!(Math.abs(end - endsAt) < 1500)) endsAt = end;
  view = next;
}

function send(path, body) {
  if (kept.outbox) return;
  [kept.outbox, refusal] = [{ path, body }, null];
  keep();
  draw();
  exchange();
}

const firstChat = () => Object.values(view.chats)[0];
const unanswered = () => firstChat().at(-1)?.[1] === null;
const myTurn = () => view?.phase === "chat" && judging !== unanswered() && !kept.outbox;

function put(id, text) {
  if (byId(id).textContent !== text) byId(id).textContent = text;
}

function draw() {
  if (!view) return;
  const playing = Boolean(view.chats), entering = playing && byId("table").hidden;
  byId("lobby").hidden = playing;
  byId("table").hidden = !playing;
  const count = judging && view.phase !== "done" ? `, game ${view.verdicts + 1} of ${view.of}` : "";
  put("place", `You are ${view.seat}${count}.`);
  tick();
  if (!playing) return drawLobby();
  for (const pane of panes) drawChat(pane.querySelector(".log"), view.chats[pane.dataset.side]);
  const chatting = view.phase === "chat";
  byId("sending").hidden = !chatting;
  for (const box of boxes) Object.assign(box, { hidden: !chatting, readOnly: Boolean(kept.outbox) });
  byId("send").disabled = !myTurn();
  put("status", kept.outbox ? "Sending…" : myTurn() ? "Your turn." : judging ? "Waiting for the answer…" : "Waiting for the judge…");
  if (entering) boxes[0].focus();
  if (!judging) return;
  byId("early").disabled = !firstChat().some(([, answer]) => answer !== null);
  byId("decision").hidden = chatting && !kept.early;
  byId("decide").disabled = !kept.choice || Boolean(kept.outbox);
  put("sureness", byId("confidence").value);
  for (const button of all("[data-choice]")) button.setAttribute("aria-pressed", button.dataset.choice === kept.choice);
}

function drawLobby() {
  const again = view.void ? "That game was broken off and does not count." : view.game ? "That game is over." : "Welcome.";
  put("headline", { ready: again, waiting: "Waiting for the others…", done: "The trial is over for you. Thank you." }[view.phase]);
  byId("rules").hidden = view.phase === "done";
  byId("join").hidden = view.phase !== "ready";
  const right = view.right?.filter(Boolean).length;
  put("tally", view.right ? `You were right in ${right} of ${view.right.length}.` : "");
}

function drawChat(log, chat) {
  if (log.dataset.game !== String(view.game)) log.replaceChildren();
  log.dataset.game = view.game;
  const lines = chat.flat().filter((text) => text !== null);
  for (let place = log.children.length; place < lines.length; place++) {
    const own = (place % 2 === 0) === judging;
    log.append(Object.assign(document.createElement("p"), { textContent: lines[place], className: own ? "own" : "", dir: "auto" }));
    log.scrollTop = log.scrollHeight;
  }
}

function tick() {
  const left = view?.phase === "chat" ? Math.max(0, Math.round((endsAt - Date.now()) / 1000)) : 0;
  put("clock", view?.chats ? `${Math.floor(left / 60)}:${String(left % 60).padStart(2, "0")}` : "");
  byId("clock").className = left <= 30 ? "late" : "";
}

function say() {
  const typed = boxes.map((box) => box.value.trim()), first = typed.find(Boolean);
  if (!myTurn() || !first) return;
  const texts = Object.fromEntries(panes.map((pane, place) => [pane.dataset.side, typed[place] || first]));
  send("say", { game: view.game, turn: firstChat().length - (judging ? 0 : 1), texts });
}

byId("join").addEventListener("click", () => send("join", {}));
byId("send").addEventListener("click", say);
for (const box of boxes) box.addEventListener("keydown", (event) => event.key === "Enter" && !event.isComposing && say());
if (judging) {
  const set = (change) => { Object.assign(kept, change); keep(); draw(); };
  byId("early").addEventListener("click", () => { set({ early: true }); byId("decision").scrollIntoView(); });
  for (const button of all("[data-choice]")) button.addEventListener("click", () => set({ choice: button.dataset.choice }));
  byId("decide").addEventListener("click", () => send("verdict", {
    game: view.game, choice: kept.choice, confidence: +byId("confidence").value, reason: byId("reason").value,
  }));
}

setInterval(() => view?.phase !== "done" && exchange(), POLL_MS);
setInterval(tick, 250);
exchange();
