"""Which methods hold up on stock checkpoints: film reviews, FEVER claims and entities."""

import corpora
from recipe import Recipe

import rationale_hf

CHEAPEST = ["deeplift", "captum-deeplift"]  # reviews are the longest texts
CHEAP = ["deeplift", "lrp", "attention", "captum-deeplift"]


def main():
    only = {"nargs": "+", "metavar": "TABLE", "help": "fever, movies or entities (default: all)"}
    recipe = Recipe("compare_methods", __doc__, only=only)
    data, selectors = recipe.args.data, ["top-k", "sufficient", "minimal"]
    tables = {
        "fever": (corpora.NLI, corpora.fever, 200, [*CHEAP, "gradient-x-input"], {"select": selectors}),
        "movies": (corpora.SST2, corpora.movies, 200, CHEAPEST, {"select": "top-k", "baselines": ["no-text"]}),
        "entities": (corpora.NER, corpora.entities, 200, [*CHEAP, "gradient-x-input"], {"select": "top-k"}),
    }
    for name in recipe.args.only or tables:
        model, read, count, compared, settings = tables[name]

        def compare(model=model, rows=read(data)[: recipe.size(count, 1)], compared=compared, settings=settings):  # noqa: B008
            return rationale_hf.evaluate_evidence(
                recipe.extractor(model), rows, compared, aopc=model == corpora.NLI, progress=print, **settings
            )

        recipe.stage(name, compare)


if __name__ == "__main__":
    main()
