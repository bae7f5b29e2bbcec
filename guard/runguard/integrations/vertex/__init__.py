"""Vertex AI playbooks: the sessions of Dialogflow CX, v3 and v3beta1.

The platform runs a whole turn before it answers. So turns are judged together, and a stop refuses the next one.
"""

from runguard.integrations.vertex.clients import guarded, reset

__all__ = ["guarded", "reset"]
