"""The Gradio demo, which `rationale-hf demo` and the Space both start."""
