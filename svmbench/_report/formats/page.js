// Sorts the rows of each group. In either direction, a cell without a number comes last in a
// column of numbers, so that a time-out never ranks as fast.
const names = new Intl.Collator(undefined, { numeric: true });

function compare(a, b, direction) {
  const [x, y] = [a.dataset.value, b.dataset.value];
  if (x !== undefined && y !== undefined) return direction * (x - y);
  if (x !== undefined || y !== undefined) return x === undefined ? 1 : -1;
  return direction * names.compare(a.textContent, b.textContent);
}

for (const header of document.querySelectorAll("thead th")) {
  header.addEventListener("click", () => {
    const column = header.cellIndex;
    const direction = header.ariaSort === "ascending" ? -1 : 1;
    for (const other of header.parentElement.cells) other.removeAttribute("aria-sort");
    header.ariaSort = direction > 0 ? "ascending" : "descending";
    for (const group of header.closest("table").tBodies) {
      const rows = [...group.rows].filter((row) => !row.classList.contains("group"));
      group.append(...rows.sort((a, b) => compare(a.cells[column], b.cells[column], direction)));
    }
  });
}
