"""The commands and the Python that give the recovery page's numbers."""

from sparsephase.app.pages import common
from sparsephase.app.pages.recipes import command_line, theory_imports
from sparsephase.app.tasks.boundaries import PRIOR
from sparsephase.app.ui.page import State
from sparsephase.theory import L1, Ensemble, Penalty


def commands(state: State, penalty: Penalty, ensemble: Ensemble) -> list[str]:
    compared = common.beside_lasso([penalty]).values()
    lines = [common.boundary_command(one, ensemble) for one in reversed(compared)]
    if ensemble.noise:
        each = (common.flat(one, ensemble, regression=False) for one in reversed(compared))
        lines = [*(command_line("least-error", settings) for settings in each), *lines]
    if state["prior"] != PRIOR.default:
        names = ("prior", "shape", "tau", "rho", "signal_var", "signal")
        lines.append(command_line("boundary", {name: state[name] for name in names}))
    return lines


def python(penalty: Penalty, ensemble: Ensemble) -> str:
    imports = ("L1",) * (type(penalty) is not L1) + ("alpha_amp", "alpha_c", "fpr")
    rho, signal = ensemble.rho, f"{ensemble.signal_var}, {ensemble.signal!r}"
    steps = [
        f'print("stable above", alpha_c({rho}, penalty, {signal}))',
        f'print("AMP reaches", alpha_amp({rho}, penalty, {signal}))',
        f'print("FPR", fpr({ensemble.alpha}, {rho}, penalty, {signal}))',
    ]
    if ensemble.noise:
        imports += ("Ensemble", "least_error")
        steps += [
            f"best = least_error(penalty, {ensemble!r})",
            'print("least error", best.eps_x, "at lam", best.lam)',
        ]
    compared = list(reversed(common.beside_lasso([penalty]).values()))
    loop = "\n    ".join([f"for penalty in {compared!r}:", "print(penalty)", *steps])
    return theory_imports(penalty, *imports) + loop
