"""A stock classifier, subclassed so that it can explain itself and carry an evidence head."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, wraps
from typing import Any

import transformers
from torch import Tensor, nn
from transformers.utils import ModelOutput

from rationale_hf.calls.options import options_of
from rationale_hf.models.flows import flow_for
from rationale_hf.models.folder import push, save
from rationale_hf.models.settings import settings_of, update_settings
from rationale_hf.probe import Runner
from rationale_hf.tasks import is_tagger

_PREFIX = "Evidence"
_PAIR_WIDTH = 64


@dataclass
class EvidenceOutput(ModelOutput):
    logits: Tensor | None = None
    evidence_logits: Tensor | None = None


class LabelEvidence(nn.Module):
    """(batch, positions, labels): a score shared by all labels (UNIREX), plus one per label (Pruthi et al., 2020)."""

    def __init__(self, config: Any) -> None:
        super().__init__()
        self.scores = nn.Linear(config.hidden_size, 1 + config.num_labels)

    def forward(self, states: Tensor) -> Tensor:
        scores = self.scores(states)
        return scores[..., :1] + scores[..., 1:]


class EntityEvidence(nn.Module):
    """(batch, entity's position, positions): a score for each token, plus one for the pair."""

    def __init__(self, config: Any) -> None:
        super().__init__()
        self.entity = nn.Linear(config.hidden_size, _PAIR_WIDTH)
        self.context = nn.Linear(config.hidden_size, 1 + _PAIR_WIDTH)

    def forward(self, states: Tensor) -> Tensor:
        context = self.context(states).mT
        return context[:, :1] + self.entity(states) @ context[:, 1:] * _PAIR_WIDTH**-0.5


class EvidenceMixin:
    config: Any
    base_model: Any
    post_init: Callable[[], None]
    tokenizer: Any = None
    selector: Any = None  # a FRESH model's; kept out of the module tree, and so out of the weights file

    def __init__(self, config: Any, *args: Any, **kwargs: Any) -> None:
        super().__init__(config, *args, **kwargs)  # type: ignore[call-arg]
        if settings_of(config).get("evidence_head"):
            self.evidence_head = (EntityEvidence if is_tagger(self) else LabelEvidence)(config)
            self.post_init()

    def explain(self, inputs: Any, *, tokenizer: Any = None, **options: Any) -> Any:
        """Takes and returns what the pipeline does."""
        tokenizer = self.tokenizer if tokenizer is None else tokenizer
        if tokenizer is None:
            raise ValueError("This model came without a tokenizer. Pass `tokenizer=`.")
        return flow_for(Runner(self, tokenizer), options_of(self.config).updated(options))(inputs)

    def save_pretrained(self, save_directory: Any, **kwargs: Any) -> None:
        """Save the weights, the evidence settings, the tokenizer and a model card."""
        save(self, self.tokenizer, save_directory, **kwargs)

    def push_to_hub(self, repo_id: str, **kwargs: Any) -> Any:
        """Upload what `save_pretrained` writes."""
        return push(self, self.tokenizer, repo_id, **kwargs)


@cache
def head_class(stock: Any, suffix: str = "") -> Any:
    """`suffix` names the task, for a checkpoint's own class whose name does not."""
    if issubclass(stock, EvidenceMixin):
        return stock

    @wraps(stock.forward)  # Trainer and the exporters read the stock signature
    def forward(self: Any, *args: Any, output_evidence: bool = False, **kwargs: Any) -> Any:
        if not output_evidence:
            return stock.forward(self, *args, **kwargs)
        states = []
        encoder = self.base_model.encoder if self.config.is_encoder_decoder else self.base_model
        with encoder.register_forward_hook(lambda _, __, output: states.append(output[0])):
            logits = stock.forward(self, *args, **kwargs).logits
        return EvidenceOutput(logits=logits, evidence_logits=self.evidence_head(states[0]))

    # With `_auto_class`, transformers would save this module as if it were the checkpoint's own code.
    members = {"forward": forward, "__module__": __name__, "_auto_class": None}
    return type(_PREFIX + stock.__name__.removesuffix(suffix) + suffix, (EvidenceMixin, stock), members)


def adopt(model: Any, tokenizer: Any, evidence_head: bool = False) -> None:
    """Make a stock classifier one of ours, in place."""
    head = EntityEvidence if is_tagger(model) else LabelEvidence
    model.__class__ = head_class(model.__class__)
    model.tokenizer = tokenizer
    if evidence_head and not hasattr(model, "evidence_head"):
        new: Any = head(model.config)  # drawn on the CPU, so that a seed gives the same weights on any device
        for layer in new.children():
            nn.init.normal_(layer.weight, std=0.02)
            nn.init.zeros_(layer.bias)
        model.evidence_head = new.to(model.device, model.dtype)
        update_settings(model.config, evidence_head=True)


def __getattr__(name: str) -> Any:
    """Lets pickle find the generated classes."""
    if name.startswith(_PREFIX) and name.endswith("Classification"):
        return head_class(getattr(transformers, name.removeprefix(_PREFIX)))
    raise AttributeError(name)
