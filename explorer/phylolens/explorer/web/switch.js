export function render({model, el}) {
  const bar = el.appendChild(Object.assign(document.createElement("div"), {className: "switch"}))
  function show() {
    bar.replaceChildren(...model.options.map(([textContent, value]) => Object.assign(
      document.createElement("button"),
      {textContent, type: "button", ariaPressed: value == model.value, onclick: () => { model.value = value }},
    )))
  }
  model.on("value", show)
  show()
}
