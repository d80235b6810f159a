const byId = (id) => document.getElementById(id);

// GET, or POST where there is a body. Gives the JSON answer, or throws the server's words.
async function ask(path, body) {
  const post = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(path, body === undefined ? {} : post).catch(() => {
    throw new Error("typica does not answer, so this was not saved. Is it still running?");
  });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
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
