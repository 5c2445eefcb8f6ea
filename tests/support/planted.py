"""Tiny models trained to rest on one known word."""

import random

from transformers import TrainingArguments

from rationale_hf import RationaleTrainer
from tests.support import tiny


def arguments(folder, **settings):
    defaults = {"use_cpu": True, "disable_tqdm": True, "save_strategy": "no", "learning_rate": 3e-3}
    return TrainingArguments(str(folder), **defaults | settings)


def reports(count, seed=0):
    """The label is "yes" if the report has a mass."""
    generator, rows = random.Random(seed), []
    for index in range(count):
        sentences = generator.sample(tiny.FILLERS, generator.randint(0 if index % 2 else 1, 4))
        place = generator.randint(0, len(sentences))
        sentences[place:place] = [tiny.CUE] * (index % 2)
        rows.append(
            {"text": " ".join(sentences), "label": ("no", "yes")[index % 2], "evidence": [place] if index % 2 else None}
        )
    return rows


def sentences(count, seed=0):
    """ "Jordan" is a person if the sentence has "doctor", and no entity otherwise."""
    generator, rows = random.Random(seed), []
    for index in range(count):
        words = [
            "Jordan",
            *generator.choices(["visited", "town", "today", "[MASK]", "the", "a"], k=generator.randint(2, 7)),
        ]
        words += ["doctor"] * (index % 2)
        generator.shuffle(words)
        text = " ".join(words)
        entity = {
            "start": text.index("Jordan"),
            "end": text.index("Jordan") + 6,
            "label": "PER",
            "evidence": ["doctor"],
        }
        rows.append({"text": text, "entities": [entity] * (index % 2)})
    return rows


def train(folder, rows, **settings):
    model = tiny.model(spread=0.05, **settings)
    args = arguments(folder, max_steps=150, per_device_train_batch_size=16)
    trainer = RationaleTrainer(model, args, train_dataset=rows, losses=["attention", "plausibility"])
    trainer.train()
    trainer.save_model()
    return folder


def shortcuts(count, reversed_):
    """One sentence gives the label; another, which is easier to spot, goes with it in training only."""
    generator, rows = random.Random(count), []
    for index in range(count):
        label = index % 2
        cue = f"There is a {('scar', 'mass')[label]}."
        shortcut = " ".join([("alpha", "beta")[label != reversed_]] * 6) + "."
        sentences = [cue, shortcut, *generator.sample([tiny.FILLERS[i] for i in (0, 1, 2, 4)], 2)]
        generator.shuffle(sentences)
        rows.append({"sentences": sentences, "label": ("no", "yes")[label], "evidence": [sentences.index(cue)]})
    return rows
