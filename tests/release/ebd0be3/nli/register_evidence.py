"""Registers the "evidence-extraction" pipeline when this model is loaded with trust_remote_code=True."""

from transformers import AutoConfig


class Loader:
    @classmethod
    def register_for_auto_class(cls, *args, **kwargs):
        pass

    @classmethod
    def from_pretrained(cls, path, **kwargs):
        return AutoConfig.from_pretrained(path, **{**kwargs, "trust_remote_code": False})
