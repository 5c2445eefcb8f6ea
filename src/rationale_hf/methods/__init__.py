"""Ways to score a claim's units. Pass one by name, or as an object with its own settings."""

from rationale_hf.methods.base import Attribution, Method
from rationale_hf.methods.bridge import Captum, CaptumDeepLift, Lime, Shap
from rationale_hf.methods.erasure import Limsse, Occlusion, Omission
from rationale_hf.methods.gradient import Gradient, GradientXInput, IntegratedGradients, SmoothGrad
from rationale_hf.methods.propagation import DeepLift, Lrp
from rationale_hf.methods.readouts import Attention, Learned, Random, TextRank

__all__ = [
    "Attention",
    "Attribution",
    "Captum",
    "CaptumDeepLift",
    "DeepLift",
    "Gradient",
    "GradientXInput",
    "IntegratedGradients",
    "Learned",
    "Lime",
    "Limsse",
    "Lrp",
    "Method",
    "Occlusion",
    "Omission",
    "Random",
    "Shap",
    "SmoothGrad",
    "TextRank",
]

BY_NAME: dict[str, type[Method]] = {
    method.name: method
    for method in (
        DeepLift,
        Gradient,
        GradientXInput,
        SmoothGrad,
        IntegratedGradients,
        Lrp,
        Attention,
        Occlusion,
        Omission,
        Limsse,
        Lime,
        Shap,
        TextRank,
        CaptumDeepLift,
        Learned,
        Random,
    )
}
