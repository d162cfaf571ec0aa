import json
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from phylolens.core import InputError, grammar, io
from phylolens.core.grammar.rules import Rule, RuleSet
from tests.core.grammar.oracle import probability, tiny

BARE = grammar.links(0.5, 1)
TKF91 = BARE.emit("link")


def test_tkf91_has_the_textbook_rules():
    assert list(map(str, TKF91.rules)) == [
        "sequence → link  (0.5)",
        "sequence → ε  (0.5)",
        "link → x sequence  (1)",
    ]
    assert TKF91.log_likelihood("ACG") == pytest.approx(math.log(0.5**4 / 4**3))
    assert BARE.nullability["sequence"] == pytest.approx(1) and not BARE.sites


def test_nullability_is_the_least_root_of_its_quadratic():
    # η = (1 − κ) + κ p η², with κ = 1/2 and p = 0.6.
    found = TKF91.recurse("link", "sequence", 0.6).nullability["sequence"]
    assert found == pytest.approx((1 - math.sqrt(1 - 4 * 0.3 * 0.5)) / (2 * 0.3), 1e-13)


def test_a_mixture_commutes_with_emission():
    shares = {"a": 0.3, "b": 0.7}
    assert TKF91.mix("link", shares) == BARE.mix("link", shares).emit("a").emit("b")


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (lambda: BARE.mix("link", {"a": 0.5, "b": 0.7}), "improper.*must sum to 1, not 1.2"),
        (lambda: TKF91.recurse("link", "sequence", 1.5), "improper"),
        (lambda: TKF91.fragments("link", 1.2), "improper"),
        (lambda: RuleSet((Rule("S", (), 0.4),), BARE.alphabet, {}, None), "improper.*'S'"),
        (lambda: BARE.fragments("link", 0.5), "fragments must follow emission"),
        (lambda: BARE.recurse("link", "sequence", 0.1), "nesting must follow emission"),
        (lambda: TKF91.evolve(1).fragments("link", 0.5), "evolution must be the last"),
        (lambda: TKF91.emit("link"), "'link' already emits"),
        (lambda: TKF91.concatenate("link", ["a", "b"]), "only a bare part"),
        (lambda: BARE.emit("link", side="paired"), "chain over pairs"),
        (lambda: BARE.emit("lnk"), "no part 'lnk'"),
        (lambda: BARE.mix("sequence", {"a": 1}), "outermost list"),
        (lambda: BARE.mix("link", {"<b>": 1}), "a part's name"),
        (lambda: grammar.links(1, 1), "never terminates.*λ = 1 must be below"),
        (lambda: TKF91.fragments("link", 1), "never terminates"),
        (
            lambda: grammar.links(0.9, 1).emit("link").recurse("link", "sequence", 0.2),
            "never terminates: each 'sequence' leads to 1.8 more",
        ),
        (
            lambda: grammar.with_values(grammar.load("tkfstack"), {"loop_branch_weight": 0.9}),
            "never terminates: each 'helix'",
        ),
    ],
)
def test_a_mistake_is_named(build, cause):
    with pytest.raises(InputError, match=cause):
        build()


@given(st.data())
def test_any_accepted_elaborations_give_a_proper_grammar_that_saves_and_parses(data):
    model = grammar.links(0.3, 1)
    for number in range(9):
        part, other = (data.draw(st.sampled_from(list(model.parts))) for _ in range(2))
        a, b, flag = f"a{number}", f"b{number}", data.draw(st.booleans())
        steps = [
            {"step": "emit", "side": "right" if flag else "left"},
            {"step": "emit", "chain": "base_pair", "side": "paired"},
            {"step": "fragments", "extension": 0.3},
            {"step": "mix", "components": {a: 0.4, b: 0.6}},
            {"step": "concatenate", "pieces": [a, b], "closed": flag},
            {"step": "nest", "link": a, "insertion_rate": 0.4, "deletion_rate": 1, "closed": flag},
            {
                "step": "recurse",
                "into": other,
                "probability": 0.3,
                "side": "right" if flag else "left",
            },
        ]
        try:
            model = model.elaborated([data.draw(st.sampled_from(steps)) | {"part": part}])
        except InputError:
            continue
    assert grammar.from_document(json.loads(json.dumps(grammar.to_document(model)))) == model
    pair = model.evolve(0.6)
    assert math.exp(pair.log_likelihood("GAC", "GT")) == pytest.approx(
        probability(pair, "GAC", "GT"), 1e-8, 0
    )
    assert math.exp(model.log_likelihood("GC")) == pytest.approx(
        probability(pair, "GC", any_y=True), 1e-8, 0
    )


@pytest.mark.parametrize("name", grammar.RECIPES)
def test_a_bundled_recipe_saves_with_its_changes_and_unwinds_step_by_step(name, tmp_path):
    model = grammar.with_values(grammar.load(name), {"indel_scale": 2})
    grammar.save(model, tmp_path / "recipe.json")
    assert grammar.load(tmp_path / "recipe.json") == model != grammar.load(name)
    for count in range(1, len(model.steps)):
        assert len(grammar.first_steps(model, count).steps) == count


def test_every_named_parameter_takes_the_value_given():
    model = tiny("mixdom")
    for name, parameter in grammar.parameters(model).items():
        changed = grammar.with_values(model, {name: 0.9 * parameter.value})
        assert grammar.parameters(changed)[name].value == pytest.approx(0.9 * parameter.value)


@given(st.data())
def test_a_damaged_recipe_gives_only_input_errors(data):
    document = json.loads(json.dumps(grammar.to_document(tiny("l-tkf").fragments("domain", 0.1))))
    holder, key = document, data.draw(st.sampled_from(["steps", "values", "chains", "alphabet"]))
    while isinstance(holder[key], (dict, list)) and holder[key] and data.draw(st.integers(0, 4)):
        holder = holder[key]
        key = data.draw(
            st.sampled_from(list(holder) if isinstance(holder, dict) else range(len(holder)))
        )
    holder[key] = data.draw(
        st.sampled_from([None, -1, 1e999, "x", [], [[]], {}, {"a": []}, True, 0])
    )
    try:
        model = grammar.load(io.Upload("recipe.json", json.dumps(document).encode()))
    except InputError as error:
        assert str(error).startswith("recipe.json: ")
    else:
        assert model.evolve(1).log_likelihood("A", "A") <= 0
