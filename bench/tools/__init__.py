"""Conformance and speed of tool calling. From the project's root: `python -m bench.tools -h`.

It needs `sgc`, `jinja2`, `jsonschema`, `pyyaml` and `transformers`. The comparisons also need the
package that they compare with: `xgrammar`, `llguidance`, `vllm` or `sglang`.
"""
