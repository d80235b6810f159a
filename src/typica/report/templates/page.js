const inOrder = new Intl.Collator(undefined, { numeric: true }).compare;

for (const listing of document.querySelectorAll(".listing")) {
  const table = listing.querySelector("table");
  const groups = [...table.tBodies];
  const headings = [...table.tHead.rows[0].cells];

  headings.forEach((heading, column) => heading.addEventListener("click", () => {
    const rising = heading.getAttribute("aria-sort") !== "ascending";
    headings.forEach((other) => other.removeAttribute("aria-sort"));
    heading.setAttribute("aria-sort", rising ? "ascending" : "descending");
    const compare = (left, right) => {
      const [a, b] = [left, right].map((group) => group.rows[0].cells[column]);
      return a.dataset.value ? a.dataset.value - b.dataset.value : inOrder(a.textContent, b.textContent);
    };
    table.append(...groups.sort((a, b) => (rising ? compare(a, b) : compare(b, a))));
  }));

  listing.querySelector(":scope > .tools input")?.addEventListener("input", ({ target }) => {
    const words = target.value.toLowerCase().split(/\s+/);
    for (const group of groups) {
      const text = [...group.rows[0].cells].map((cell) => cell.textContent).join(" ").toLowerCase();
      group.hidden = !words.every((word) => text.includes(word));
    }
    const shown = groups.filter((group) => !group.hidden).length;
    target.nextElementSibling.value = target.value ? `${shown} of ${groups.length}` : "";
  });
}

for (const group of document.querySelectorAll(".opens")) {
  const row = group.rows[0];
  const toggle = () => row.setAttribute("aria-expanded", group.classList.toggle("open"));
  row.addEventListener("click", toggle);
  row.addEventListener("keydown", ({ key }) => key === "Enter" && toggle());
}

for (const slides of document.querySelectorAll(".slides")) {
  slides.querySelector("input").addEventListener("input", ({ target }) => {
    slides.querySelectorAll("figure").forEach((figure, i) => { figure.hidden = i !== +target.value; });
  });
}
