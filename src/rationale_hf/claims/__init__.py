"""The flow for labels, entities and answers, and placing the evidence that someone supplied."""
