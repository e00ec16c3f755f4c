"""The part of the plugin that runs where vLLM takes requests."""

from typing import Any

from vllm.exceptions import VLLMValidationError
from vllm.sampling_params import check_json_nesting

from sgc._vllm import relay


def install(processor: Any) -> None:
    """Stops an `InputProcessor` from refusing or rewriting requests for another backend."""
    validate_params = processor._validate_params

    def validate(params: Any, *args: Any, **kwargs: Any) -> Any:
        if (constraint := getattr(params, "structured_outputs", None)) is not None:
            # These two bound what crosses to the engine's process, so they come before it.
            check_json_nesting(constraint.json)
            check_json_nesting(constraint.structural_tag, structural_tag=True)
            if constraint.json_object is False:
                raise VLLMValidationError("structured_outputs.json_object can only be true")
        return validate_params(params, *args, **kwargs)

    processor.structured_outputs_config = None
    processor._validate_params = validate
    relay.fetch_for(processor)
