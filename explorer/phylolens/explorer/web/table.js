const NUMBER = /^[−+-]?([\d.,]+(e[−+-]?\d+)?%?|∞)$|^[–—]?$/

export function render({model, el}) {
  const box = el.appendChild(Object.assign(document.createElement("div"), {className: "table"}))
  const table = box.appendChild(document.createElement("table"))
  table.onclick = ({target}) => {
    const row = target.closest("tbody tr")
    if (row && model.clickable) model.send_msg(row.sectionRowIndex)
  }
  function show() {
    const {columns = [], rows = [], marked = []} = JSON.parse(model.content)
    const numeric = columns.map((_, k) => rows.every((row) => NUMBER.test(row[k])))
    const line = (tag, texts, className = "") => {
      const row = Object.assign(document.createElement("tr"), {className})
      row.append(...texts.map((textContent, k) => Object.assign(
        document.createElement(tag), {textContent, className: numeric[k] ? "number" : ""})))
      return row
    }
    table.replaceChildren()
    table.createTHead().append(line("th", columns))
    table.createTBody().append(...rows.map((row, k) => line("td", row, marked.includes(k) ? "marked" : "")))
    table.className = model.clickable ? "clickable" : ""
    table.ariaLabel = model.label
    box.style.maxHeight = `${model.tallest}px`
  }
  model.on("content", show)
  show()
}
