"""What requests about a penalty and an ensemble share, and how they are stored."""

import inspect
import math
from collections.abc import Callable, Collection
from dataclasses import fields, replace
from functools import lru_cache, partial, wraps
from typing import Any, ClassVar, ParamSpec

import numpy as np

from sparsephase.app import plugins
from sparsephase.app.fields import InputError, Parameter, refusing
from sparsephase.app.parameters import (
    ALPHA,
    LOSS,
    MATRIX,
    NOISE,
    OF_ENSEMBLE,
    OF_MATRIX,
    PENALTY,
    SEED,
    SIGNAL,
    SIGNAL_VAR,
    TRIALS,
    describe,
    ensemble_from,
    penalty_numbers,
)
from sparsephase.app.requests import (
    KINDS,
    Arrays,
    Batch,
    Calculation,
    Experiment,
    Job,
    Kind,
    Reader,
    Request,
    Row,
)
from sparsephase.solvers.experiments import recovery, regression
from sparsephase.solvers.experiments.series import Cost, Series, joint_version
from sparsephase.solvers.experiments.studies import Grid, Read, Study
from sparsephase.solvers.experiments.trials import AUTOMATIC
from sparsephase.solvers.fitting.outcome import usual_penalty
from sparsephase.theory import MATRICES, PENALTIES, SIGNALS, Ensemble, Penalty
from sparsephase.theory.sweeps import varied

P = ParamSpec("P")

MOST_POINTS = 10_000
#: What every simulation takes, after its own parameters.
RUN = (TRIALS, SEED, SIGNAL_VAR, SIGNAL, *OF_MATRIX)
_OF_PENALTY = [field.name for field in fields(Penalty)]
_DEFAULTS: Row = {field.name: field.default for field in (*fields(Penalty), *fields(Ensemble))}
_NOT_REGISTERED = (
    "Workers and the store do not know the {} “{}”. Use it in this process, with "
    "sparsephase.solvers.simulate_recovery and the like, or put it in a plugin."
)


_REGISTRIES: dict[str, tuple[Parameter, Row]] = {
    "penalty": (PENALTY, PENALTIES),
    "signal": (SIGNAL, SIGNALS),
    "matrix": (MATRIX, MATRICES),
}
_OF_MODEL = ("signal", "matrix")
_OF_FAMILIES = {parameter.name for parameter in OF_MATRIX} - {MATRIX.name}


def _encode(choice: str, thing: Any) -> str:
    """The name in keys of a penalty's class, a signal or a matrix. A plugin's has its digest."""
    if _REGISTRIES[choice][1].get(thing.name) != thing:
        raise InputError(_NOT_REGISTERED.format(choice, thing.name))
    entry = plugins.ENTRIES.get((choice, thing.name))
    digest = entry.digest if entry else choice in _OF_MODEL and thing.fingerprint
    return f"{thing.name}@{digest}" if digest else thing.name


def _registered(choice: str, given: Any) -> Any:
    """From the thing itself, its name, or its name in keys."""
    (parameter, known), found = _REGISTRIES[choice], given
    if isinstance(given, str):
        name, digest = given.partition("@")[::2]
        if digest and (name not in known or _encode(choice, known[name]) != given):
            raise InputError(f"This needs the plugin with the {choice} “{name}”, as it was then.")
        found = known[parameter.parse(name)]
    _encode(choice, found)
    return found


def _each(change: Callable[[Any], Any], given: Any) -> Any:
    return tuple(map(change, given)) if isinstance(given, tuple) else change(given)


def _plain(value: Any) -> Any:
    if isinstance(value, (np.ndarray, np.generic)):
        value = value.tolist()
    if not isinstance(value, (list, tuple, range)):
        return value
    # A grid has hundreds of numbers, and every view asks for several.
    return tuple(value) if set(map(type, value)) == {float} else tuple(map(_plain, value))


def penalty_fields(penalty: Penalty) -> Row:
    """A penalty as plain settings, which a request takes as keywords."""
    same = penalty if penalty.has_a() else replace(penalty, a=type(penalty).a)
    return {"penalty": _encode("penalty", type(penalty))} | {
        k: getattr(same, k) for k in _OF_PENALTY
    }


def flatten(values: Row, ignored: Collection[str] = ()) -> Row:
    """Plain settings. The other values override the fields of "penalty" and "ensemble"."""
    rest, flat = dict(values), Row()
    if isinstance(rest.get("penalty"), Penalty):
        flat |= penalty_fields(rest.pop("penalty"))
    if ensemble := rest.pop("ensemble", None):
        flat |= {k: float(v) if isinstance(v, int) else v for k, v in vars(ensemble).items()}
    flat = {name: _plain(value) for name, value in (flat | rest).items() if name not in ignored}
    for name in flat.keys() & _OF_MODEL:
        flat[name] = _each(partial(_encode, name), _each(partial(_registered, name), flat[name]))
    if isinstance(flat.get("matrix"), str):  # another matrix's parameter must not change a key
        own = _registered("matrix", flat["matrix"]).parameter
        others = (name for name in _OF_FAMILIES if not (own and own.name == name))
        flat |= {k: float(_DEFAULTS[k]) for k in others if isinstance(flat.get(k), int | float)}
    return flat


def unflatten(settings: Row, names: Collection[str]) -> Row:
    """What ``flatten`` took, for something that has these names."""
    values = {name: _plain(value) for name, value in settings.items()}

    def taken(among: Collection[str]) -> Row:
        return {name: values.pop(name) for name in among if name in values and name not in names}

    for name in values.keys() & _OF_MODEL:
        values[name] = _registered(name, values[name]).name
    if "penalty" in names:
        values["penalty"] = _registered("penalty", values["penalty"])(**taken(_OF_PENALTY))
    if "ensemble" in names:
        values["ensemble"] = ensemble_from(taken(OF_ENSEMBLE))
    return values


class Call(Calculation):
    """A function of theory, and its arguments."""

    spelt_out = frozenset()

    def __init__(self, function: Callable[..., Arrays], kind: str, settings: Row) -> None:
        self._function, self._settings = function, settings
        self.kind, self.version = kind, KINDS[kind].version

    def settings(self) -> Row:
        return self._settings

    def defaults(self) -> Row:
        return _DEFAULTS

    def compute(self) -> Arrays:
        names = inspect.signature(self._function).parameters
        return self._function(**unflatten(self._settings, names))


def calculation(
    kind: str, *versions: int, ignores: Collection[str] = ()
) -> Callable[[Callable[P, Arrays]], Callable[P, Call]]:
    """Makes a function give its request in place of its result.

    ``ignores`` names fields of its penalty or ensemble that it sets by itself. They reach neither
    the function nor the key.
    """

    def declare(function: Callable[P, Arrays]) -> Callable[P, Call]:
        KINDS[kind] = Kind(joint_version(*versions), partial(Call, function, kind))
        signature = inspect.signature(function)

        @wraps(function)
        def request(*args: P.args, **kwargs: P.kwargs) -> Call:
            return Call(function, kind, flatten(signature.bind(*args, **kwargs).arguments, ignores))

        return request

    return declare


_SERIES_KINDS: dict[type[Series], str] = {
    recovery.RecoveryTrials: "recovery.RecoveryTrials",
    recovery.FprTrials: "recovery.FprTrials",
    regression.RegressionTrials: "regression.RegressionTrials",
    regression.MinimaTrials: "regression.MinimaTrials",
    regression.LeastErrorTrials: "tuned.LeastErrorTrials",
    regression.BestPointTrials: "tuned.BestPointTrials",
}


class Trials(Experiment):
    """A series of ``solvers.experiments``, to be stored."""

    def __init__(self, series: Series) -> None:
        self.series, self.kind, self.version = series, _SERIES_KINDS[type(series)], series.version

    def settings(self) -> Row:
        return flatten({f.name: getattr(self.series, f.name) for f in fields(self.series)})

    def defaults(self) -> Row:
        return _DEFAULTS | {field.name: field.default for field in fields(self.series)}

    def run(self, trial: int) -> Arrays:
        return self.series.run(trial)

    def cost(self) -> Cost:
        return self.series.cost()


def _read_trials(kind: type[Series], settings: Row) -> Trials:
    return Trials(kind(**unflatten(settings, [field.name for field in fields(kind)])))


KINDS.update({k: Kind(s.version, partial(_read_trials, s)) for s, k in _SERIES_KINDS.items()})
_trials = lru_cache(4096)(Trials)  # a page asks for every key at every frame


def listed(parameter: Parameter, *default: Any) -> Parameter:
    """The parameter with a list as its default."""
    return replace(parameter, default=default)


class Setting(Request):
    """A penalty, an ensemble, and keywords that set its ``options`` or override their fields."""

    #: With their defaults. The command has an option for each.
    takes: ClassVar[tuple[Parameter, ...]]
    #: Whether the penalty's parameters are those of regression, or of noiseless recovery.
    regression: ClassVar[bool] = False
    #: The fields that it ranges over by itself.
    spans: ClassVar[tuple[str, ...]] = ()

    def __init__(self, penalty: Any = None, ensemble: Ensemble | None = None, **given: Any) -> None:
        takes = {parameter.name: parameter for parameter in self.takes}
        numbers = {number.name for number in penalty_numbers(regression=self.regression)}
        if unknown := given.keys() - ({*takes, *OF_ENSEMBLE, *numbers} - {*self.spans}):
            raise InputError(f"{type(self).__name__} takes no {min(unknown)}.")
        values = {name: parameter.default for name, parameter in takes.items()}
        if isinstance(penalty, Penalty) and "lam" in takes:
            values["lam"] = penalty.lam
        values |= vars(ensemble) if ensemble else {}
        values |= {k: v for k, v in (given | {"penalty": penalty}).items() if v is not None}
        chosen = _plain(values.pop("penalty")) or tuple(PENALTIES)  # an empty list means all
        #: The experiment's own options, and every list.
        self.options: Row = {}
        for name, value in values.items():
            one = not isinstance(takes.get(name, NOISE).default, tuple) or np.ndim(value)
            self.options[name] = _each(self._parser(name, takes), _plain(value if one else [value]))

        def single(names: Collection[str]) -> Row:
            alone = [name for name in names if not isinstance(self.options.get(name, ()), tuple)]
            return {name: self.options.pop(name) for name in alone}

        with refusing():
            # Beside a list of matrices their parameters stay options, so that none is lost.
            apart = _OF_FAMILIES if isinstance(self.options.get("matrix"), tuple) else set()
            model, changes = single({*OF_ENSEMBLE} - apart), single(numbers)
            self.ensemble = ensemble_from({k: model[k] for k in model.keys() - {*self.spans}})
            self.penalty = _each(partial(self._penalty, changes), chosen)
            self.check()

    @staticmethod
    def _parser(name: str, takes: dict[str, Parameter]) -> Callable[[Any], Any]:
        if name in _OF_MODEL:
            return lambda given: _registered(name, given).name
        if name == LOSS.name:
            return lambda given: LOSS.parse(getattr(given, "name", given))
        if name in takes and name not in (*OF_ENSEMBLE, *_OF_PENALTY):
            return takes[name].parse
        return replace(ALPHA, name=name, low=0, high=math.inf).parse  # no slider binds it

    def _penalty(self, changes: Row, given: Any) -> Penalty:
        if not isinstance(given, Penalty) and self.ensemble.is_logistic and self.regression:
            return usual_penalty(_registered("penalty", given), self.ensemble.loss, **changes)
        if not isinstance(given, Penalty):
            return _registered("penalty", given).of(regression=self.regression, **changes)
        _registered("penalty", type(given))
        return varied(given, changes, regression=self.regression)

    def check(self) -> None:
        """Raise now the ValueError that running it would."""

    def settings(self) -> Row:
        if not isinstance(self.penalty, tuple):
            values = {"penalty": self.penalty}
        else:
            each = [flatten({"penalty": penalty}, self.spans) for penalty in self.penalty]
            if any(one | {"penalty": ""} != each[0] | {"penalty": ""} for one in each):
                raise InputError("The penalties of one stored job must share their parameters.")
            values = each[0] | {"penalty": [one["penalty"] for one in each]}
        return flatten(values | {"ensemble": self.ensemble} | self.options, self.spans)

    def defaults(self) -> Row:
        return _DEFAULTS | {parameter.name: parameter.default for parameter in self.takes}

    def stated(self) -> Row:
        """The keywords, and the command's options, that make it again."""
        first = self.penalty[0] if isinstance(self.penalty, tuple) else self.penalty
        values = {"penalty": _each(lambda penalty: penalty.name, self.penalty)}
        values |= first.settings(regression=self.regression)
        model = self.ensemble.settings()
        values |= {p.name: model[p.name] for p in self.takes if p.name in model}
        return {k: v for k, v in (values | self.options).items() if k not in self.spans}

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{k}={v!r}' for k, v in self.stated().items())})"


class Simulation(Setting, Job):
    """A study of ``solvers.experiments``, on workers and through the store."""

    series: ClassVar[type[Series]]
    design: ClassVar[Callable[..., Study]] = Grid
    #: For ``title``, with settings in braces.
    heading: ClassVar[str]
    #: The most combinations of its lists.
    most: ClassVar[int] = MOST_POINTS

    def check(self) -> None:
        lists = {name: v for name, v in self.options.items() if isinstance(v, tuple)}
        count = math.prod(map(len, lists.values()))
        if not 0 < count <= self.most:
            raise ValueError(
                f"{' × '.join(lists)} must make from 1 to {self.most:,} points, not {count:,}"
            )
        self.study = type(self).design(self.series, self.penalty, self.ensemble, **self.options)

    def title(self, heading: str = "") -> str:
        def text(given: Any) -> str:
            ends = dict.fromkeys([min(given), max(given)] if isinstance(given, tuple) else [given])
            return "–".join(x.upper() if isinstance(x, str) else f"{x:g}" for x in ends)

        values = self.stated()
        first = self.penalty[0] if isinstance(self.penalty, tuple) else self.penalty
        label = describe(first, (*self.spans, *self.options), regression=self.regression)
        if isinstance(self.penalty, tuple):
            label = label.replace(first.label, ", ".join(p.label for p in self.penalty), 1)
        heading = heading or self.heading
        if self.ensemble.is_logistic:
            heading = heading.replace("σ² = {noise}", "logistic loss")
        title = heading.format_map({k: text(v) for k, v in values.items()} | {"penalty": label})
        for choice, noun in (SIGNAL, " signal"), (MATRIX, ""):
            if (name := values[choice.name]) != choice.default:
                title += f", {choice.options.get(name, 'more than one')}{noun}"
        if own := self.ensemble.family.parameter:
            title += f" {own.symbol} = {text(values[own.name])}"
        if "{solver}" not in heading and values.get("solver", AUTOMATIC) != AUTOMATIC:
            title += f", by {text(values['solver'])}"
        return title

    def plan(self, read: Reader) -> list[Batch]:
        return [Batch(_trials(s), count) for s, count in self.study.plan(reading(read)).items()]

    def rows(self, read: Reader) -> list[Row]:
        return self.study.rows(reading(read))

    def expected_trials(self) -> int | None:
        return self.study.expected_trials()


def reading(read: Reader) -> Read:
    return lambda series, count: read(Batch(_trials(series), count))
