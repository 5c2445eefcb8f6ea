"""How well a biomedical tagger does when a full-sized encoder is trained until it stops improving."""

import random

from recipe import Recipe, Watch, named, task_figures

from rationale_hf import read_dataset

CORPORA = {
    "BC5CDR": ("triggerner_bc5cdr/{}.txt", "dev"),
    "NCBI-disease": ("ncbi_disease/conll/{}.tsv", "devel"),
}


def main():
    epochs = {"type": int, "default": 3}
    only = {"choices": CORPORA, "help": "train on this corpus alone"}
    recipe = Recipe("taggers", __doc__, model="MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli", epochs=epochs, only=only)
    args = recipe.args
    for name in [args.only] if args.only else list(CORPORA)[: recipe.size(None, 1)]:
        pattern, development = CORPORA[name]
        train, dev, test = (list(read_dataset(args.data / pattern.format(s))) for s in ("train", development, "test"))
        watch = Watch(recipe, name, random.Random(args.seed).sample(dev, recipe.size(400, 2)))
        schedule = {"max_steps": 1} if args.smoke else {"num_train_epochs": args.epochs}
        schedule["train_sampling_strategy"] = "group_by_length"  # else half of a batch is padding
        folder = recipe.train(
            name, args.model, named(train, name), rate=6e-5, head_rate=1e-3, arguments=schedule, callbacks=[watch],
            loading={"dtype": "float32"},
        )  # fmt: skip
        recipe.stage(name, lambda folder=folder, test=test: task_figures(recipe.extractor(folder), test))


if __name__ == "__main__":
    main()
