"""What the vLLM and SGLang adapters share. Nothing here imports a host.

A `Service` gives each request its grammar, and an `Output` follows the request through it.
"""

from sgc._serving.output import Output
from sgc._serving.service import Answer, Service

__all__ = ["Answer", "Output", "Service"]
