"""Inside, Outside and traceback for any grammar in normal form, over any set of cells."""

import math

from ..arrays import Floats, Integers
from ..compute.jit import inline, kernel
from ..compute.lanes import WIDTH, Lanes, Span, align_stack, as_lanes
from ..compute.spans import spans_of
from .layout import (
    ABSENT,
    DEAD,
    EMPTY,
    FREE,
    HIGHEST_POWER,
    LOWEST_POWER,
    SHAPE_FIELDS,
    Cells,
    Inside,
    Outside,
    Program,
    Text,
)

_ALIVE = DEAD // 2
_NEGLIGIBLE = 1e-20  # a cell's posterior; a billion of them move no printed digit


@inline
def _join(one: Lanes, other: Lanes, best: bool) -> Lanes:
    return max(one, other) if best else one + other


@inline
def _power(chart: Inside, exponent: int) -> float:
    return chart.powers[min(max(exponent, LOWEST_POWER), HIGHEST_POWER) - LOWEST_POWER]


@inline
def _clear(floats: Span, count: int) -> None:
    vectors = as_lanes(floats)
    for vector in range(count // WIDTH):
        vectors[vector] = 0.0


@inline
def _multiply(
    matrix: Span, stride: int, column: Span, rows: int, out: Span, size: int, best: bool
) -> None:
    """`out[:size]` is `column[:rows]` times a matrix with `stride` entries to a row."""
    vectors, result, step = as_lanes(matrix), as_lanes(out), stride // WIDTH
    for vector in range(size // WIDTH):
        even = odd = vectors[0] * 0.0
        for row in range(0, rows, 2):
            even = _join(even, column[row] * vectors[row * step + vector], best)
            odd = _join(odd, column[row + 1] * vectors[(row + 1) * step + vector], best)
        result[vector] = _join(even, odd, best)


@inline
def _may_pair(partners: Span, first: int, past: int, count: int) -> bool:
    for depth in range(count):
        if partners[first + depth] != FREE and partners[first + depth] != past - 1 - depth:
            return False
    return True


@inline
def _find_inner(grammar: Program, text: Text, cells: Cells, chart: Inside, cell: int) -> int:
    """For each shape, the cell that its letters enclose and their word. Gives the top exponent."""
    start, end, top = cells.start[cell], cells.end[cell], DEAD
    i, j, k, m = cells.start_x[start], cells.end_x[end], cells.start_y[start], cells.end_y[end]
    span, stride = text.span, text.columns + 1
    for shape in range(grammar.shapes):
        reach = grammar.reach[SHAPE_FIELDS * shape :]
        a, b, c, d = i + reach[0], j - reach[1], k + reach[2], m - reach[3]
        inner = ABSENT
        if a <= b and c <= d:
            inner = EMPTY
            if a < b or c < d:
                column = cells.column[cells.end_at[b * stride + d]]
                inner = cells.index[column + cells.start_at[a * stride + c]]
            if chart.exponent[inner] < _ALIVE or (
                reach[4]
                and not (
                    _may_pair(text.partners[0:], i, j, reach[0])
                    and _may_pair(text.partners[span:], k, m, reach[2])
                )
            ):
                inner = ABSENT
            words = text.words[4 * span * shape :]
            chart.word[shape] = (
                words[i] + words[span + b] + words[2 * span + k] + words[3 * span + d]
            )
        chart.inner[shape] = inner
        top = max(top, chart.exponent[inner])
    return top


@inline
def _find_splits(cells: Cells, chart: Inside, cell: int) -> tuple[int, int]:
    """List the slots at which a fork can cut the cell. Gives their number and top exponent."""
    index, count, top = cells.index[cells.column[cells.end[cell]] :], 0, DEAD
    for slot in range(cells.first_slot[cells.start[cell]], cells.slot[cell]):
        exponent = chart.slot_exponent[slot] + chart.exponent[index[cells.slot_end[slot]]]
        chart.splits[count], chart.split_exponent[count] = slot, exponent
        count += exponent > _ALIVE
        top = max(top, exponent)
    return count, top


@inline
def _value(grammar: Program, cells: Cells, chart: Inside, cell: int, symbol: int) -> float:
    held = symbol < grammar.stored[cells.wide[cell]]
    return chart.values[cells.offset[cell] + symbol] if held else 0.0


@inline
def _offer_as_right(grammar: Program, cells: Cells, chart: Inside, cell: int) -> None:
    rights = chart.rights[cells.start[cell] * grammar.forks[1] :]
    for fork in range(grammar.forks[1]):
        rights[fork] = _value(grammar, cells, chart, cell, grammar.fork_right[fork])


@inline
def _offer_as_left(grammar: Program, cells: Cells, chart: Inside, cell: int) -> None:
    slot, values, total = cells.slot[cell], chart.values[cells.offset[cell] :], 0.0
    lefts = chart.lefts[cells.slot_offset[slot] * WIDTH :]
    for fork in range(grammar.forks[cells.wide[cell]]):
        lefts[fork] = grammar.fork_weight[fork] * values[grammar.fork_left[fork]]
        total += lefts[fork]
    if total > 0:
        chart.slot_exponent[slot] = chart.exponent[cell]


@inline
def _normalise(values: Span, count: int) -> int:
    """Bring the largest value near 1, if it has strayed far. Gives the exponent taken out."""
    first = second = 0.0
    for symbol in range(0, count, 2):
        first, second = max(first, values[symbol]), max(second, values[symbol + 1])
    largest = max(first, second)
    if 1e-24 < largest < 1e24:
        return 0
    if largest < 1e-300:
        return DEAD
    exponent = math.frexp(largest)[1]
    factor = math.ldexp(1.0, -exponent)
    for symbol in range(count):
        values[symbol] *= factor
    return exponent


@kernel
def inside(
    program: Program, coded: Text, envelope: Cells, table: Inside, first: int, past: int, best: bool
) -> None:
    """Fill the cells from `first` up to `past`. With `best`, sums are maxima."""
    align_stack()
    grammar, text = spans_of(program), spans_of(coded)
    cells, chart = spans_of(envelope), spans_of(table)
    heads, forks = chart.heads, grammar.forks[1]
    sums, lefts, rights = as_lanes(chart.sums), as_lanes(chart.lefts), as_lanes(chart.rights)
    for cell in range(first, past):
        wide, top = cells.wide[cell], _find_inner(grammar, text, cells, chart, cell)
        splits, split_top = _find_splits(cells, chart, cell) if forks else (0, DEAD)
        top = max(top, split_top)
        if top < _ALIVE:
            continue
        _clear(heads, grammar.heads[1])
        for shape in range(grammar.shapes):
            inner = chart.inner[shape]
            if inner == ABSENT:
                continue
            scale, emitted = (
                _power(chart, chart.exponent[inner] - top),
                text.tables[chart.word[shape] :],
            )
            for rule in range(grammar.first_rule[shape], grammar.last_rule[2 * shape + wide]):
                weight = scale * grammar.weight[rule] * emitted[text.table_start[rule]]
                term = weight * _value(grammar, cells, chart, inner, grammar.child[rule])
                heads[grammar.head[rule]] = _join(heads[grammar.head[rule]], term, best)
        if splits:
            _clear(chart.sums, forks)
            narrow = sums[0]
            for split in range(splits):
                slot, scale = chart.splits[split], _power(chart, chart.split_exponent[split] - top)
                left = lefts[cells.slot_offset[slot] :]
                right = rights[cells.slot_end[slot] * (forks // WIDTH) :]
                narrow = _join(narrow, scale * left[0] * right[0], best)
                for vector in range(1, cells.slot_offset[slot + 1] - cells.slot_offset[slot]):
                    sums[vector] = _join(sums[vector], scale * left[vector] * right[vector], best)
            sums[0] = narrow
            for fork in range(forks):
                head = grammar.fork_head[fork]
                heads[head] = _join(heads[head], chart.sums[fork], best)

        values, stored = chart.values[cells.offset[cell] :], grammar.stored[wide]
        _multiply(
            grammar.closure, grammar.stored[1], heads, grammar.heads[wide], values, stored, best
        )
        chart.exponent[cell] = max(top + _normalise(values, stored), DEAD)
        if forks and chart.exponent[cell] > _ALIVE:
            _offer_as_right(grammar, cells, chart, cell)
            if cells.leads[cell]:
                _offer_as_left(grammar, cells, chart, cell)


@inline
def _collect_from_forks(grammar: Program, cells: Cells, slopes: Outside, cell: int) -> None:
    """Add what the cell's values did as the children of larger cells."""
    mine, wide = slopes.values[cells.offset[cell] :], cells.wide[cell]
    lefts = slopes.lefts[cells.slot_offset[cells.slot[cell]] * WIDTH :]
    rights = slopes.rights[cells.start[cell] * grammar.forks[1] :]
    for fork in range(grammar.forks[wide] * cells.leads[cell]):
        mine[grammar.fork_left[fork]] += grammar.fork_weight[fork] * lefts[fork]
    for fork in range(grammar.forks[1]):
        if grammar.fork_right[fork] < grammar.stored[wide]:
            mine[grammar.fork_right[fork]] += rights[fork]


@inline
def _through_forks(
    grammar: Program, cells: Cells, chart: Inside, slopes: Outside, cell: int
) -> None:
    forks = grammar.forks[1]
    sums, wanted = as_lanes(chart.sums), as_lanes(slopes.sums)
    _clear(chart.sums, forks)
    for fork in range(forks):
        slopes.sums[fork] = slopes.heads[grammar.fork_head[fork]]
    for split in range(_find_splits(cells, chart, cell)[0]):
        slot = chart.splits[split]
        scale = _power(chart, chart.split_exponent[split] - chart.exponent[cell])
        at_left, at_right = cells.slot_offset[slot], cells.slot_end[slot] * (forks // WIDTH)
        left, right = as_lanes(chart.lefts)[at_left:], as_lanes(chart.rights)[at_right:]
        by_left, by_right = as_lanes(slopes.lefts)[at_left:], as_lanes(slopes.rights)[at_right:]
        for vector in range(cells.slot_offset[slot + 1] - at_left):
            scaled = scale * left[vector]
            sums[vector] += scaled * right[vector]
            by_left[vector] += scale * wanted[vector] * right[vector]
            by_right[vector] += scaled * wanted[vector]
    for fork in range(forks):
        chart.heads[grammar.fork_head[fork]] += chart.sums[fork]
        slopes.fork_counts[fork] += slopes.sums[fork] * chart.sums[fork]
    at_left = cells.slot_offset[cells.slot[cell]] * WIDTH
    for fork in range(grammar.forks[cells.wide[cell]] * cells.leads[cell]):
        slope = slopes.lefts[at_left + fork] + slopes.sums[fork] * grammar.fork_skip[fork]
        slopes.lead_posterior[cell] += slope * chart.lefts[at_left + fork]


@inline
def _mark(labels: Span, sites: int, first: int, count: int, share: float) -> None:
    for position in range(first, first + count):
        labels[position * sites] += share


@inline
def _through_emissions(
    grammar: Program, text: Text, cells: Cells, chart: Inside, slopes: Outside, cell: int
) -> None:
    _find_inner(grammar, text, cells, chart, cell)
    start, end, sites = cells.start[cell], cells.end[cell], grammar.sites
    i, j, k, m = cells.start_x[start], cells.end_x[end], cells.start_y[start], cells.end_y[end]
    for shape in range(grammar.shapes):
        inner, reach, total = chart.inner[shape], grammar.reach[SHAPE_FIELDS * shape :], 0.0
        if inner == ABSENT:
            continue
        scale = _power(chart, chart.exponent[inner] - chart.exponent[cell])
        for rule in range(
            grammar.first_rule[shape], grammar.last_rule[2 * shape + cells.wide[cell]]
        ):
            value = _value(grammar, cells, chart, inner, grammar.child[rule])
            if value == 0:
                continue
            entry, head = chart.word[shape] + text.table_start[rule], grammar.head[rule]
            weight = scale * grammar.weight[rule] * text.tables[entry]
            chart.heads[head] += weight * value
            slopes.values[cells.offset[inner] + grammar.child[rule]] += slopes.heads[head] * weight
            share = slopes.heads[head] * weight * value
            slopes.emission_counts[rule] += share
            slopes.table_counts[entry] += share
            total += share
            in_x, in_y = slopes.sites_x[grammar.site[rule] :], slopes.sites_y[grammar.site[rule] :]
            _mark(in_x, sites, i, reach[0], share)
            _mark(in_x, sites, j - reach[1], reach[1], share)
            _mark(in_y, sites, k, reach[2], share)
            _mark(in_y, sites, m - reach[3], reach[3], share)
        for depth in range(min(reach[0], reach[2])):
            slopes.matches[(i + depth) * text.columns + k + depth] += total
        for depth in range(1, min(reach[1], reach[3]) + 1):
            slopes.matches[(j - depth) * text.columns + m - depth] += total
        for depth in range(min(reach[0], reach[4])):
            slopes.pairs_x[(i + depth) * text.rows + j - 1 - depth] += total
        for depth in range(min(reach[2], reach[4])):
            slopes.pairs_y[(k + depth) * text.columns + m - 1 - depth] += total


@kernel
def outside(
    program: Program, coded: Text, envelope: Cells, table: Inside, derivatives: Outside,
    first: int, past: int, counting: bool,
) -> None:  # fmt: skip
    """Inside's derivative, from the cell before `past` down to `first`."""
    align_stack()
    grammar, text, cells = spans_of(program), spans_of(coded), spans_of(envelope)
    chart, slopes = spans_of(table), spans_of(derivatives)
    forks, stride = grammar.forks[1], grammar.stored[1]
    for cell in range(past - 1, first - 1, -1):
        if forks and cells.end[cell + 1] != cells.end[cell]:
            other = cell
            while cells.end[other] == cells.end[cell]:
                _offer_as_right(grammar, cells, chart, other)
                _clear(slopes.rights[cells.start[other] * forks :], forks)
                other -= 1
        if chart.exponent[cell] < _ALIVE:
            continue
        if forks:
            _collect_from_forks(grammar, cells, slopes, cell)
        wide, posterior = cells.wide[cell], 0.0
        mine, values = slopes.values[cells.offset[cell] :], chart.values[cells.offset[cell] :]
        stored, heads = grammar.stored[wide], grammar.heads[wide]
        for symbol in range(stored):
            posterior += mine[symbol] * values[symbol]
        slopes.cell_posterior[cell] = posterior
        if posterior < _NEGLIGIBLE:
            continue

        _clear(chart.heads, grammar.heads[1])
        _clear(slopes.heads, grammar.heads[1])
        _multiply(grammar.transposed, grammar.heads[1], mine, stored, slopes.heads, heads, False)
        _through_emissions(grammar, text, cells, chart, slopes, cell)
        if forks:
            _through_forks(grammar, cells, chart, slopes, cell)
        for head in range(heads if counting else 0):
            row = as_lanes(slopes.closure[head * stride :])
            for vector in range(stored // WIDTH):
                row[vector] += chart.heads[head] * as_lanes(mine)[vector]


@inline
def _takes(share: float, state: Span, best: bool) -> bool:
    """Whether to prefer this option. `state` is the largest share so far, or what a draw has left."""
    if best:
        taken, state[0] = share > state[0], max(share, state[0])
    else:
        taken, state[0] = share > 0 and state[0] >= 0, state[0] - share
    return taken


@kernel
def trace(
    program: Program, coded: Text, envelope: Cells, table: Inside,
    draws: Floats, steps: Integers, best: bool,
) -> int:  # fmt: skip
    """Follow the best parse, or the one that uniform `draws` pick, and count its steps.

    A step is a stored nonterminal, its cell, its rule (forks count down from -1) and the steps
    of its two children, or 0. The caller fills in the first nonterminal and cell.
    """
    grammar, text = spans_of(program), spans_of(coded)
    cells, chart = spans_of(envelope), spans_of(table)
    at, count, state = 0, 1, chart.sums
    while at < count:
        symbol, cell = steps[at, 0], steps[at, 1]
        state[0] = 0.0 if best else draws[at] * _value(grammar, cells, chart, cell, symbol)
        closure = grammar.transposed[symbol * grammar.heads[1] :]
        chosen = left = right = left_symbol = right_symbol = 0
        _find_inner(grammar, text, cells, chart, cell)
        for shape in range(grammar.shapes):
            inner = chart.inner[shape]
            scale = _power(chart, chart.exponent[inner] - chart.exponent[cell])
            for rule in range(grammar.first_rule[shape], grammar.last_rule[2 * shape + 1]):
                if inner != ABSENT:
                    share = closure[grammar.head[rule]] * scale * grammar.weight[rule]
                    share *= text.tables[chart.word[shape] + text.table_start[rule]]
                    share *= _value(grammar, cells, chart, inner, grammar.child[rule])
                    if _takes(share, state, best):
                        chosen, left, left_symbol = rule, inner, grammar.child[rule]
        for split in range(_find_splits(cells, chart, cell)[0] if grammar.forks[1] else 0):
            middle = cells.slot_end[chart.splits[split]]
            before = cells.index[cells.column[middle] + cells.start[cell]]
            after = cells.index[cells.column[cells.end[cell]] + middle]
            scale = _power(chart, chart.split_exponent[split] - chart.exponent[cell])
            for fork in range(grammar.forks[1]):
                share = closure[grammar.fork_head[fork]] * scale * grammar.fork_weight[fork]
                share *= _value(grammar, cells, chart, before, grammar.fork_left[fork])
                share *= _value(grammar, cells, chart, after, grammar.fork_right[fork])
                if _takes(share, state, best):
                    chosen, left, right = -1 - fork, before, after
                    left_symbol, right_symbol = grammar.fork_left[fork], grammar.fork_right[fork]
        steps[at, 2] = chosen
        if left > EMPTY:
            steps[count, 0], steps[count, 1], steps[at, 3] = left_symbol, left, count
            count += 1
        if right > EMPTY:
            steps[count, 0], steps[count, 1], steps[at, 4] = right_symbol, right, count
            count += 1
        at += 1
    return count
