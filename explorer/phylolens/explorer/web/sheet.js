// A tree beside a scrolling alignment. Only what is in sight is drawn, on one canvas, so the size
// of the family does not matter. It needs nothing but the DOM, so exported pages use it too.

const STYLE = `
.tools { display: flex; flex-wrap: wrap; gap: 4px 6px; align-items: center; font: 12px system-ui, sans-serif;
  color: var(--muted, #5b6878); }
.tools input, .tools button { font: inherit; color: var(--ink, #1c2733); background: none; height: 26px;
  width: auto; box-sizing: border-box; padding: 0 9px; border: 1px solid var(--rule, #d3dae3);
  border-radius: 5px; }
.tools input { width: 170px; }
.key { margin-left: auto; display: flex; flex-wrap: wrap; gap: 0 10px; }
.key i { display: inline-block; width: 11px; height: 11px; margin-right: 4px; vertical-align: -1px; }
.scroller { overflow: auto; margin-top: 6px; }
.scroller canvas { position: sticky; left: 0; top: 0; display: block; }
.readout { font: 12px/22px system-ui, sans-serif; color: var(--muted, #5b6878); height: 22px;
  white-space: nowrap; overflow: hidden; text-overflow: ellipsis; }
`
const INK = "#1c2733", MUTED = "#5b6878", RULE = "#d3dae3", ACCENT = "#0072b2", CHOSEN = "#d55e00"
const SANS = "11px system-ui, sans-serif", MONO = `"DejaVu Sans Mono", Menlo, Consolas, monospace`
const FONT_SIZES = [0.25, 0.5, 1, 2, 4, 7, 9, 12, 15], LEGIBLE = 7, GAP = 45
// From the top: the overview, the ruler, the three tracks, and under the rows the logo.
const OVERVIEW = 36, RULER = 58, TRACKS = [[58, 92], [96, 114], [118, 136]], TOP = 141, LOGO = 84, RIVAL = 44

const add = (parent, tag, properties = {}) =>
  parent.appendChild(Object.assign(document.createElement(tag), properties))
const bytes = (text) => Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0))
const share = (byte) => (byte / 255).toFixed(2)

function unpacked(data) {
  const rows = data.rows.map((row) => row.replace(/\d+/g, (run) => "-".repeat(run)))
  const packed = bytes(data.confidence), confidence = new Uint8Array(rows.length * data.width)
  let next = 0
  rows.forEach((row, r) => {
    for (let c = 0; c < data.width; c++)
      if (row.charCodeAt(c) != GAP) confidence[r * data.width + c] = packed[next++]
  })
  const clades = data.parents.map(() => [Infinity, -Infinity]), spans = clades.map((it) => [...it])
  data.tips.forEach((tip, r) => { clades[tip] = [r, r] })
  const widen = (range, low, high) => { range[0] = Math.min(range[0], low); range[1] = Math.max(range[1], high) }
  data.parents.forEach((parent, node) => {
    if (parent < 0) return
    widen(clades[parent], ...clades[node])
    widen(spans[parent], data.levels[node], data.levels[node])
  })
  const depth = data.depths.reduce((a, b) => Math.max(a, b)) || 1
  return {...data, rows, confidence, clades, spans, depth, strips: data.strips.map(bytes),
    labels: data.tips.map((tip) => data.names[tip])}
}

// `clicked` hears the name of a node of the tree, or of a row.
export function sheetIn(element, clicked = null) {
  add(element, "style", {textContent: STYLE})
  const tools = add(element, "div", {className: "tools"})
  const search = add(tools, "input", {type: "search", placeholder: "Find a name", ariaLabel: "Find a name"})
  for (const [textContent, ariaLabel, step] of [["−", "Zoom out", -1], ["+", "Zoom in", 1]])
    add(tools, "button", {textContent, ariaLabel, title: ariaLabel, onclick: () => zoomBy(step)})
  const hits = add(tools, "span", {role: "status"}), key = add(tools, "span", {className: "key"})
  const scroller = add(element, "div", {className: "scroller", tabIndex: 0})
  const extent = add(scroller, "div")
  const canvas = add(extent, "canvas", {role: "img", ariaLabel: "The tree beside the alignment"})
  const readout = add(element, "div", {className: "readout"}), pen = canvas.getContext("2d")
  let family = null, look = null, ancestor = null, overview = null, pointer = null, found = [], hit = 0
  let zoom = FONT_SIZES.indexOf(12), cell = {}, tree = 0, left = 0, waiting = false
  let marks = null, rival = null, FOOT = LOGO

  function resize() {
    if (!family || !scroller.offsetWidth) return
    const size = FONT_SIZES[zoom], font = `${size}px ${MONO}`, count = family.rows.length
    pen.font = font
    const across = size < LEGIBLE ? 0.6 * size : pen.measureText("M".repeat(100)).width / 100
    const tallest = Math.max(440, window.innerHeight - 285)
    const fitting = (tallest - TOP - FOOT) / count
    cell = {font, size, across, down: Math.max(size * 7 / 6, Math.min(fitting, 14))}
    pen.font = SANS
    const longest = family.labels.reduce((a, b) => b.length > a.length ? b : a)
    tree = Math.min(190, scroller.offsetWidth * 0.18)
    left = Math.round(tree + Math.min(Math.max(pen.measureText(longest).width + 18, 90), tree))
    const height = TOP + count * cell.down + FOOT
    Object.assign(extent.style, {width: `${left + family.width * across}px`, height: `${height}px`,
      minWidth: "100%"})
    scroller.style.maxHeight = `${tallest + 16}px`
    canvas.style.width = canvas.style.height = 0
    for (const [side, length] of [["width", scroller.clientWidth], ["height", scroller.clientHeight]]) {
      canvas[side] = Math.round(length * devicePixelRatio)
      canvas.style[side] = `${length}px`
    }
    overview = null
    draw()
  }

  const room = () => ({across: canvas.clientWidth - left, down: canvas.clientHeight - TOP - FOOT})
  const xOf = (column) => left + column * cell.across - scroller.scrollLeft
  const yOf = (row) => TOP + row * cell.down - scroller.scrollTop
  const xOfNode = (node) => 8 + family.depths[node] / family.depth * (tree - 12)

  function centre(column, row) {
    scroller.scrollTo(column * cell.across - room().across / 2, row * cell.down - room().down / 2)
  }

  function zoomBy(step) {
    const {across, down} = room()
    const middle = [(scroller.scrollLeft + across / 2) / cell.across, (scroller.scrollTop + down / 2) / cell.down]
    zoom = Math.min(Math.max(zoom + step, 0), FONT_SIZES.length - 1)
    resize()
    centre(...middle)
  }

  // The colours of a block of cells, with at most one cell for each pixel.
  function painted([c0, c1], [r0, r1], most) {
    const wide = Math.ceil(Math.min(c1 - c0, most.across)), tall = Math.ceil(Math.min(r1 - r0, most.down))
    const image = new ImageData(Math.max(wide, 1), Math.max(tall, 1)), out = new Uint32Array(image.data.buffer)
    for (let y = 0; y < tall; y++) {
      const r = r0 + Math.floor(y * (r1 - r0) / tall), row = family.rows[r]
      for (let x = 0; x < wide; x++) {
        const c = c0 + Math.floor(x * (c1 - c0) / wide), letter = row.charCodeAt(c)
        if (letter == GAP) continue
        const by = look.colouring
        out[y * wide + x] = look.pixels[by == "residue" ? letter : by == "domain" ? c : family.confidence[r * family.width + c]]
      }
    }
    const copy = Object.assign(document.createElement("canvas"), {width: image.width, height: image.height})
    copy.getContext("2d").putImageData(image, 0, 0)
    return copy
  }

  function box(colour, x, y, wide, tall) {
    pen.fillStyle = colour
    pen.fillRect(x, y, wide, tall)
  }

  function text(words, x, y, colour = MUTED, align = "left", font = SANS) {
    Object.assign(pen, {fillStyle: colour, textAlign: align, font, textBaseline: "middle"})
    pen.fillText(words, x, y)
  }

  function within(x, y, wide, tall, drawing) {
    pen.save()
    pen.beginPath()
    pen.rect(x, y, wide, tall)
    pen.clip()
    drawing()
    pen.restore()
  }

  // Calls `each` with a column, its left edge and its width, in whole pixels, so no seam shows.
  function columnsIn([c0, c1], place, each) {
    for (let c = c0; c < c1; c++) {
      const x = Math.round(place(c)), wide = Math.round(place(c + 1)) - x
      if (wide) each(c, x, wide)
    }
  }

  function drawStack(columns, place, [top, bottom]) {
    const count = look.labels.length
    columnsIn(columns, place, (c, x, wide) => {
      for (let k = 0, total = 0, y = bottom; k < count; k++) {
        total += look.shares[c * count + k]
        const next = k == count - 1 ? top : Math.round(bottom - Math.min(total / 255, 1) * (bottom - top))
        if (next < y) box(look.colours[k], x, next, wide, y - next)
        y = next
      }
    })
  }

  function drawVeil(columns, place, top, tall) {
    columnsIn(columns, place, (c, x, wide) => look.kept[c] || box("#ffffffc8", x, top, wide, tall))
  }

  function drawOverview({across, down}) {
    const all = [0, family.width], count = family.rows.length, tall = OVERVIEW - 6
    const place = (column) => left + column / family.width * across
    overview ??= painted(all, [0, count], {across, down: tall})
    pen.drawImage(overview, left, 0, across, tall)
    drawVeil(all, place, 0, tall)
    drawStack(all, place, [tall, OVERVIEW])
    const x = place(scroller.scrollLeft / cell.across), wide = place(across / cell.across) - left
    Object.assign(pen, {strokeStyle: INK, lineWidth: 1.5})
    pen.strokeRect(x + 1, 1 + scroller.scrollTop / cell.down / count * tall, Math.min(wide, across) - 2,
      Math.max(Math.min(down / cell.down / count, 1) * tall - 2, 1))
  }

  function drawTracks(columns) {
    const every = [10, 20, 50, 100, 200, 500, 1000].find((step) => step * cell.across > 50)
    for (let c = Math.max(Math.ceil(columns[0] / every), 1) * every; c <= columns[1]; c += every) {
      text(c, xOf(c - 0.5), RULER - 10, MUTED, "center")
      box(MUTED, Math.floor(xOf(c - 0.5)), RULER - 4, 1, 3)
    }
    drawStack(columns, xOf, TRACKS[0])
    family.strips.forEach((values, k) => {
      const [top, bottom] = TRACKS[k + 1]
      box("#eef1f5", left, top, xOf(columns[1]) - left, bottom - top)
      columnsIn(columns, xOf, (c, x, wide) =>
        box(k && !look.kept[c] ? "#f0b48c" : MUTED, x, bottom, wide, values[c] / 255 * (top - bottom)))
    })
  }

  function drawRows([c0, c1], [r0, r1]) {
    const wide = (c1 - c0) * cell.across, tall = (r1 - r0) * cell.down
    pen.drawImage(painted([c0, c1], [r0, r1], {across: wide, down: tall}), xOf(c0), yOf(r0), wide, tall)
    for (let r = r0; r < r1 && cell.size >= LEGIBLE; r++)
      text(family.rows[r].slice(c0, c1), xOf(c0), yOf(r + 0.55), INK, "left", cell.font)
    drawVeil([c0, c1], xOf, yOf(r0), tall)
  }

  function drawTree([r0, r1]) {
    const node = ancestor?.node, clade = family.clades[node], step = cell.down < 8 ? Math.ceil(12 / cell.down) : 1
    const font = step > 1 ? SANS : SANS.replace("11", Math.min(11, cell.down - 1))
    const band = (colour, first, last, x = tree) =>
      box(colour, x, yOf(first), left - x - 2, Math.max((last + 1 - first) * cell.down, 2))
    if (family.parents[node] >= 0) band("#d55e0012", ...clade, xOfNode(node))
    for (const r of look.picked) band("#0072b226", r, r)
    found.forEach((r, k) => band(k == hit ? "#ffc933" : "#ffedb3", r, r))
    within(0, 0, left - 4, canvas.clientHeight, () => {
      for (let r = Math.ceil(r0 / step) * step; r < r1; r += step) {
        text(family.labels[r], tree + 3, yOf(r + 0.55), INK, "left", font)
        if (step == 1) box("#e6eaef", xOfNode(family.tips[r]), Math.floor(yOf(r + 0.5)), tree - xOfNode(family.tips[r]), 1)
      }
    })
    family.parents.forEach((parent, n) => {
      const [low, high] = family.spans[n], x = Math.round(xOfNode(n)), y = Math.floor(yOf(family.levels[n] + 0.5))
      if (family.clades[n][1] < r0 || family.clades[n][0] > r1) return
      const start = parent < 0 ? 2 : Math.round(xOfNode(parent)), top = Math.floor(yOf(low + 0.5))
      box(INK, start, y, x - start + 1, 1)
      if (high > low) box(INK, x, top, 1, Math.floor(yOf(high + 0.5)) - top)
    })
    family.levels.forEach((level, n) => {
      const marked = n == node || n == pointer?.node
      if (level < r0 - 1 || level > r1 || family.spans[n][0] == Infinity || (cell.down < 6 && !marked)) return
      pen.fillStyle = n == node ? CHOSEN : ACCENT
      pen.beginPath()
      pen.arc(Math.round(xOfNode(n)) + 0.5, Math.floor(yOf(level + 0.5)) + 0.5, marked ? 5 : 2.5, 0, 7)
      pen.fill()
    })
  }

  // An insertion stands on its branch, and a deletion hangs from it.
  function triangle(colour, x, y, up) {
    pen.fillStyle = colour
    pen.beginPath()
    for (const [across, away] of [[-3.5, 0], [3.5, 0], [0, 6.5]]) pen.lineTo(x + across, up ? y - away : y + 1 + away)
    pen.fill()
  }

  // Events out of sight are pale, and so are all but those of the column under the pointer.
  function drawMarks([c0, c1], [r0, r1]) {
    const [low, high] = pointer?.column >= 0 ? [pointer.column, pointer.column + 1] : [c0, c1]
    for (const strong of [false, true]) marks?.branches.forEach((events, n) => {
      if (!(family.levels[n] >= r0 - 1 && family.levels[n] <= r1)) return
      const start = xOfNode(family.parents[n]), length = xOfNode(n) - start, y = Math.floor(yOf(family.levels[n] + 0.5))
      for (const {inserted, first, last} of events) {
        if ((last >= low && first < high) != strong || (!strong && cell.down < 6)) continue
        const x = start + length * (0.1 + 0.8 * (first + last) / 2 / family.width)
        triangle(marks.colours[inserted] + (strong ? "" : "38"), x, y, inserted)
      }
    })
  }

  function drawRival(columns, top) {
    const [gap, residue] = rival.colours, floor = top + RIVAL - 3
    box("#eef1f5", left, floor - 22, xOf(columns[1]) - left, 22)
    columnsIn(columns, xOf, (c, x, wide) => {
      const ours = ancestor.row[c], theirs = rival.row[c]
      if (ours != theirs) box((ours == "-" || theirs == "-" ? gap : residue) + "80", x, top - 18, wide, 32)
      rival.colours.reduce((y, colour, k) => {
        const tall = Math.ceil(rival.shares[2 * c + k] / 255 * 21)
        box(colour, x, y - tall, wide, tall)
        return y - tall
      }, floor)
    })
    if (cell.size >= LEGIBLE) text(rival.row.slice(...columns), xOf(columns[0]), top + 6, INK, "left", cell.font)
  }

  function eventsOn(node) {
    const events = marks?.branches.get(node) ?? []
    const told = events.slice(0, 5).map(({inserted, first, last, residues}) =>
      `${inserted ? "gained" : "lost"} ${residues} at ${first + 1}${last > first ? `–${last + 1}` : ""}`)
    return told.length ? `  ·  its branch ${told.join(", ")}${events.length > 5 ? ` and ${events.length - 5} more` : ""}` : ""
  }

  const stackAt = (c) => [...ancestor.letters]
    .map((letter, k) => [letter, ancestor.shares[c * ancestor.letters.length + k], ancestor.colours[k]])
    .filter(([, byte]) => byte > 2).sort((a, b) => b[1] - a[1])

  function drawLogo(columns, bottom) {
    const tall = LOGO - 28, font = `bold 40px ${MONO}`, glyphs = {}
    Object.assign(pen, {font, textAlign: "left", textBaseline: "alphabetic"})
    for (const letter of ancestor.letters) glyphs[letter] = pen.measureText(letter)
    columnsIn(columns, xOf, (c, x, wide) => {
      let y = bottom
      for (const [letter, byte, colour] of stackAt(c).reverse()) {
        const size = byte / 255 * tall, {width, actualBoundingBoxAscent: up, actualBoundingBoxDescent: down} = glyphs[letter]
        y -= size
        if (cell.size < LEGIBLE) { box(colour, x, y, wide, size); continue }
        pen.save()
        pen.transform(cell.across / width, 0, 0, 0.96 * size / (up + down), xOf(c), y)
        pen.fillStyle = colour
        pen.fillText(letter, 0, up)
        pen.restore()
      }
    })
    if (cell.size >= LEGIBLE) text(ancestor.row.slice(...columns), xOf(columns[0]), bottom + 11, INK, "left", cell.font)
  }

  function draw() {
    waiting = false
    if (!family || look?.kept.length != family.width || !left) return
    const size = room(), floor = TOP + size.down
    const visible = (scrolled, length, step, count) =>
      [Math.floor(scrolled / step), Math.min(Math.ceil((scrolled + length) / step), count)]
    const columns = visible(scroller.scrollLeft, size.across, cell.across, family.width)
    const rows = visible(scroller.scrollTop, size.down, cell.down, family.rows.length)
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0)
    pen.imageSmoothingEnabled = false
    box("#fff", 0, 0, canvas.width, canvas.height)
    drawOverview(size)
    within(left, 0, size.across, TOP, () => drawTracks(columns))
    within(left, TOP, size.across, size.down, () => {
      drawRows(columns, rows)
      if (pointer?.column >= 0) box("#1c273322", xOf(pointer.column), TOP, cell.across, size.down)
      if (pointer?.row >= 0) box("#1c273322", left, yOf(pointer.row), size.across, cell.down)
    })
    within(0, TOP, left, size.down, () => { drawTree(rows); drawMarks(columns, rows) })
    const label = (words, y, colour) => text(words, left - 8, y, colour, "right")
    label("overview", OVERVIEW / 2)
    label("column", RULER - 10)
    ;[look.title, "conservation", "confidence"].forEach((words, k) => label(words, (TRACKS[k][0] + TRACKS[k][1]) / 2))
    box(RULE, 0, floor + 2, canvas.clientWidth, 1)
    const bar = family.scale / family.depth * (tree - 12)
    box(INK, 8, floor + 12, bar, 1)
    text(`${family.scale} subst. per site`, 14 + bar, floor + 13)
    if (ancestor?.row.length != family.width) return
    within(left, floor, size.across, FOOT, () => drawLogo(columns, floor + LOGO - 21))
    label(`${family.names[ancestor.node]}: probability of each residue`, floor + 38, CHOSEN)
    label("likeliest sequence", floor + LOGO - 10)
    marks?.colours.forEach((colour, inserted) => {
      triangle(colour, 82 - 70 * inserted, floor + 58 - 4 * !inserted + 4 * inserted, inserted)
      text(inserted ? "insertion" : "deletion", 90 - 70 * inserted, floor + 58)
    })
    if (rival?.row.length != family.width) return
    within(left, floor, size.across, FOOT, () => drawRival(columns, floor + LOGO))
    label(`by ${rival.label}`, floor + LOGO + 6)
    label("share of all ancestors that differ", floor + LOGO + 30)
  }

  function redraw() {
    if (!waiting) requestAnimationFrame(draw)
    waiting = true
  }

  function locate({offsetX: x, offsetY: y}) {
    const inRows = y >= TOP && y < TOP + room().down, level = (y - yOf(0)) / cell.down
    const row = inRows && level < family.rows.length ? Math.floor(level) : -1
    const column = Math.floor((x - xOf(0)) / cell.across)
    if (x >= left) return {row, column: y > OVERVIEW && column < family.width ? column : -1}
    if (x > tree + 2 || !inRows) return {row}
    let node = -1, nearest = 12
    family.spans.forEach(([low, high], n) => {
      const off = Math.abs(level - 0.5 - family.levels[n]) * cell.down
      const beside = low <= level - 0.5 && level - 0.5 <= high
      const distance = Math.hypot(x - xOfNode(n), beside ? Math.min(off, 7) : off)
      if (low < Infinity && distance < nearest) [node, nearest] = [n, distance]
    })
    return {node}
  }

  function describe({row = -1, column = -1, node = -1}) {
    if (node >= 0) return `${family.names[node]}: the ancestor of ${family.clades[node][1] - family.clades[node][0] + 1} sequences${eventsOn(node)}`
    if (column < 0 && row >= 0) return family.labels[row] + eventsOn(family.tips[row])
    if (column < 0) return clicked ? "Click a node for its ancestor, or two names for the Pair explorer." : ""
    const parts = [`Column ${column + 1}`], letter = family.rows[row]?.[column]
    if (letter == "-") parts.push(`${family.labels[row]} gap`)
    else if (letter) parts.push(`${family.labels[row]} ${letter}${family.rows[row].slice(0, column + 1).replaceAll("-", "").length}` +
      `, confidence ${share(family.confidence[row * family.width + column])}`)
    parts.push(`column confidence ${share(family.strips[1][column])}`, `conservation ${share(family.strips[0][column])}`)
    const listed = (pairs) => pairs.filter((it) => it[1] > 12).map(([name, byte]) => `${name} ${share(byte)}`).join(", ")
    parts.push(listed(look.labels.map((name, k) => [name, look.shares[column * look.labels.length + k]])))
    if (ancestor) parts.push(`${family.names[ancestor.node]} ${listed(stackAt(column)) || "gap"}`)
    return parts.join("  ·  ")
  }

  let panning = false
  canvas.onpointerdown = (event) => {
    panning = !!family && event.offsetY <= OVERVIEW && event.offsetX >= left
    if (panning) canvas.setPointerCapture(event.pointerId)
    canvas.onpointermove(event)
  }
  canvas.onpointerup = () => { panning = false }
  canvas.onpointermove = canvas.onpointerleave = (event) => {
    if (!family || !look) return
    if (panning) centre((event.offsetX - left) / room().across * family.width, event.offsetY / (OVERVIEW - 6) * family.rows.length)
    pointer = event.type == "pointerleave" || panning ? {} : locate(event)
    const live = clicked && (pointer.node >= 0 || (pointer.row >= 0 && event.offsetX < left))
    canvas.style.cursor = live ? "pointer" : event.offsetY <= OVERVIEW ? "grab" : ""
    readout.textContent = describe(pointer)
    redraw()
  }
  canvas.onclick = (event) => {
    const {node = -1, row = -1} = family && event.offsetX < left ? locate(event) : {}
    if (node >= 0 || row >= 0) clicked?.(node >= 0 ? family.names[node] : family.labels[row])
  }

  function find(step) {
    const plain = (name) => name.toLowerCase().replaceAll("_", " "), wanted = plain(search.value.trim())
    found = wanted && family ? family.labels.flatMap((name, r) => plain(name).includes(wanted) ? [r] : []) : []
    hit = step && found.length ? (hit + step + found.length) % found.length : 0
    hits.textContent = found.length ? `${hit + 1} of ${found.length}: ${family.labels[found[hit]]}` : wanted && "No such name"
    if (found.length) scroller.scrollTop = (found[hit] + 0.5) * cell.down - room().down / 2
    redraw()
  }
  search.oninput = () => find(0)
  search.onkeydown = (event) => { if (event.key == "Enter") find(event.shiftKey ? -1 : 1) }
  scroller.onscroll = redraw
  new ResizeObserver(() => requestAnimationFrame(resize)).observe(tools)

  return {
    family(data) {
      if (!data) return
      family = unpacked(data)
      pointer = {}
      readout.textContent = describe(pointer)
      resize()
      if (data.width != scroller.dataset.width) scroller.scrollTo(0, 0)
      scroller.dataset.width = data.width
      find(0)
    },
    look(data) {
      if (!data) return
      const pixels = new Uint32Array(bytes(data.palette).buffer)
      look = {...data, pixels, shares: bytes(data.shares), kept: bytes(data.kept)}
      overview = null
      key.replaceChildren()
      for (const [words, background] of data.key) {
        const entry = add(key, "span")
        add(entry, "i").style.background = background
        entry.append(words)
      }
      redraw()
    },
    ancestor(data) {
      ancestor = data && {...data, shares: bytes(data.shares)}
      redraw()
    },
    marks(data) {
      marks = data && {colours: data.colours, branches: new Map()}
      data?.indels[0].forEach((node, k) => {
        const [, inserted, first, last, residues] = data.indels.map((values) => values[k])
        if (!marks.branches.has(node)) marks.branches.set(node, [])
        marks.branches.get(node).push({inserted, first, last, residues})
      })
      redraw()
    },
    rival(data) {
      const grows = !data != !rival
      rival = data && {...data, shares: bytes(data.shares)}
      FOOT = LOGO + (rival ? RIVAL : 0)
      grows ? resize() : redraw()
    },
  }
}

export function render({model, el}) {
  const view = sheetIn(el, (name) => model.send_msg(name))
  for (const part of ["family", "look", "ancestor", "marks", "rival"]) {
    const show = () => view[part](JSON.parse(model[part]))
    model.on(part, show)
    show()
  }
}
