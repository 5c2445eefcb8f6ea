"""The pipeline that a command's flags ask for."""

import os
from argparse import Namespace
from typing import Any

import torch
from accelerate import PartialState
from transformers import logging, pipeline

from rationale_hf.commands.shared import process_count
from rationale_hf.pipeline import DEFAULT_MODEL, TASK, EvidenceExtractionPipeline
from rationale_hf.probe import FlairTagger, Server
from rationale_hf.probe.nothing import NoModel

_KEY = "RATIONALE_HF_API_KEY"


def load_pipeline(args: Namespace, options: dict[str, Any]) -> Any:
    logging.disable_progress_bar()
    logging.set_verbosity_error()
    device = args.device
    if process_count() > 1:
        device = PartialState(cpu=device == "cpu" or not torch.accelerator.is_available()).device
    if options.get("reader") == "rules" and "findings" in options:
        return EvidenceExtractionPipeline(NoModel(), **options)
    if args.flair and args.server:
        raise ValueError("Give --flair or --server, not both.")
    if args.flair:
        if not args.model:
            raise ValueError("--flair needs the tagger's file or name in --model.")
        return EvidenceExtractionPipeline(FlairTagger(args.model, args.flair), **options)
    if args.server:
        return EvidenceExtractionPipeline(Server(args.server, args.model, api_key=os.environ.get(_KEY)), **options)
    if (args.model or "").startswith(("http://", "https://")):
        raise ValueError("--model takes a name or a folder. To send the texts to a server, give --server URL.")
    extractor = pipeline(
        TASK,
        model=args.model or DEFAULT_MODEL,
        dtype=args.dtype,
        device=device,
        trust_remote_code=args.trust_remote_code,
        **options,
    )
    if device is not None and extractor.model.device != torch.device(device):
        # In a process group `pipeline()` ignores the device, so move the model and build it again.
        extractor = pipeline(
            TASK, model=extractor.model.to(device), tokenizer=extractor.tokenizer, device=device, **options
        )
    return extractor
