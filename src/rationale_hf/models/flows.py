"""Choose the flow that explains a model's answers."""

from rationale_hf.calls.options import Options
from rationale_hf.claims.explainer import Explainer
from rationale_hf.claims.flow import Flow
from rationale_hf.findings.flow import FindingsFlow
from rationale_hf.probe import Scorer


def flow_for(runner: Scorer, options: Options) -> Flow:
    return (FindingsFlow if options.findings else Explainer)(runner, options)
