const byId = (id) => document.getElementById(id);
const all = (selector) => [...document.querySelectorAll(selector)];

// GET, or POST where there is a body.
function request(path, body, signal) {
  const post = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  return fetch(path, { ...(body && post), signal });
}

// Gives the JSON answer, or throws the server's words.
async function ask(path, body) {
  const response = await request(path, body).catch(() => {
    throw new Error("typica does not answer, so this was not saved. Is it still running?");
  });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

// One request at a time, so that quick keys keep their order. A failure drops those that waited,
// since they were meant for later items.
let turn = Promise.resolve(), failures = 0;
function inTurn(work) {
  const before = failures;
  turn = turn.then(async () => {
    if (failures === before) complain(await work().then(() => null, (error) => (failures++, error)));
  });
}

// `html` must come from `blocks_html`, which has escaped it.
function show(element, html) {
  element.innerHTML = html;
  enliven(element);
}

function complain(error) {
  byId("trouble").textContent = error?.message ?? "";
  byId("trouble").hidden = !error;
}
