"""The scores of language models and question answerers, by plain transformers calls."""

import torch


@torch.no_grad()
def chances(model, message, labels):
    """Each label's share, from one full pass for each."""
    words, totals = model.tokenizer, []
    for label in labels:
        if model.config.is_encoder_decoder:
            answer = torch.tensor([words.encode(label, add_special_tokens=False)])
            ids = torch.tensor([words.encode(message)])
            logits = model(input_ids=ids, labels=answer).logits[0]
        else:
            if words.chat_template:
                ids = words.apply_chat_template([{"role": "user", "content": message}], add_generation_prompt=True)
                ids = ids["input_ids"]
            else:
                ids, label = words.encode(message), " " + label
            answer = torch.tensor([words.encode(label, add_special_tokens=False)])
            logits = model(torch.cat([torch.tensor([ids]), answer], 1)).logits[0, len(ids) - 1 : -1]
        totals.append(logits.log_softmax(-1).gather(1, answer.T).sum())
    return dict(zip(labels, torch.stack(totals).softmax(0).tolist(), strict=True))


@torch.no_grad()
def span_chance(model, question, text, words):
    """Of the start and the end of these words, among the text's tokens and the first."""
    if words not in text:
        return 0.0
    encoded = model.tokenizer(question, text, return_tensors="pt")
    output = model(**encoded)
    barred = torch.tensor([i > 0 and part != 1 for i, part in enumerate(encoded.sequence_ids())])
    starts, ends = (x[0].masked_fill(barred, -torch.inf).softmax(0) for x in (output.start_logits, output.end_logits))
    first, last = (encoded.char_to_token(text.index(words) + shift, sequence_index=1) for shift in (0, len(words) - 1))
    return float(starts[first] * ends[last])


def three_texts(prediction):
    """What each of a prediction's `scores` was read on."""
    kept = {unit["index"] for unit in prediction["evidence"]}
    return {
        "evidence_only": " ".join(unit["text"] for unit in prediction["evidence"]),
        "without_evidence": " ".join(unit["text"] for unit in prediction["units"] if unit["index"] not in kept),
        "empty": "",
    }
